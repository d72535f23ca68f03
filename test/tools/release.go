package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
)

// release is an official download: a bare program or a .tar.gz that holds it.
// It is verified against the SHA-256 file published beside it. That catches a damaged
// or swapped download, but not a release whose checksum file was replaced too.
type release struct{ url, checksumsURL string }

func (r release) fetch(ctx context.Context, destination string) error {
	checksums, err := get(ctx, r.checksumsURL)
	if err != nil {
		return err
	}
	asset := path.Base(r.url)
	want, ok := checksumOf(string(checksums), asset)
	if !ok {
		return fmt.Errorf("%s lists no checksum for %s", r.checksumsURL, asset)
	}
	content, err := get(ctx, r.url)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(content)
	if got := hex.EncodeToString(sum[:]); !strings.EqualFold(got, want) {
		return fmt.Errorf("%s has SHA-256 %s, but %s says %s", r.url, got, r.checksumsURL, want)
	}
	if strings.HasSuffix(asset, ".tar.gz") {
		if content, err = extract(content, path.Base(destination)); err != nil {
			return fmt.Errorf("unpacking %s: %w", asset, err)
		}
	}
	if err := writeFile(destination, content); err != nil {
		return err
	}
	return os.Chmod(destination, 0o700)
}

// checksumOf reads sha256sum's format, or a file that holds one bare digest.
func checksumOf(checksums, asset string) (string, bool) {
	if fields := strings.Fields(checksums); len(fields) == 1 {
		return fields[0], true
	}
	for line := range strings.Lines(checksums) {
		fields := strings.Fields(line)
		if len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == asset {
			return fields[0], true
		}
	}
	return "", false
}

// extract returns the regular file called name, in whichever directory of the archive it is.
func extract(archive []byte, name string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("it holds no file named %s", name)
		}
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == name {
			return io.ReadAll(files)
		}
	}
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, err
	}
	const advice = "put the program on PATH, or install micromamba to take it from conda-forge"
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s; %s", url, response.Status, advice)
	}
	return io.ReadAll(response.Body)
}
