package main

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	// user is numeric so that a kubelet can verify runAsNonRoot.
	user             = "65532:65532"
	rootsFile        = "etc/ssl/certs/ca-certificates.crt"
	referenceKey     = "org.opencontainers.image.ref.name"
	fullReferenceKey = "io.containerd.image.name"
	sourceURL        = "https://github.com/capstan-provider/capstan"
)

// writeImage replaces dir with an OCI layout that holds one multi-architecture image.
// Nothing in it is timestamped, so the same binaries give the same digest.
func writeImage(dir string, tag name.Tag, binaries []binary) error {
	var index v1.ImageIndex = empty.Index
	for _, manager := range binaries {
		image, err := newImage(manager, tag.TagStr())
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: manager.architecture}},
		})
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	return path.AppendIndex(index, layout.WithAnnotations(map[string]string{referenceKey: tag.TagStr(), fullReferenceKey: tag.String()}))
}

func newImage(manager binary, version string) (v1.Image, error) {
	files, err := fileSystem(manager)
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(
		func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: manager.architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User: user, Entrypoint: []string{"/manager"}, WorkingDir: "/",
			Labels: map[string]string{
				"org.opencontainers.image.source":   sourceURL,
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// fileSystem is the whole image, as a tar archive: the manager, CA roots and /tmp.
func fileSystem(manager binary) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, file := range []struct {
		name    string
		kind    byte
		mode    int64
		content []byte
	}{
		{"etc/", tar.TypeDir, 0o755, nil},
		{"etc/ssl/", tar.TypeDir, 0o755, nil},
		{"etc/ssl/certs/", tar.TypeDir, 0o755, nil},
		{rootsFile, tar.TypeReg, 0o644, certificateRoots()},
		{"tmp/", tar.TypeDir, 0o1777, nil},
		{"manager", tar.TypeReg, 0o755, manager.content},
	} {
		header := &tar.Header{Name: file.name, Typeflag: file.kind, Mode: file.mode, Size: int64(len(file.content))}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(file.content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

// certificateRoots are Mozilla's, at the version in go.mod. The build machine's own may include a
// corporate proxy's. A PEM file cannot express partial trust, so roots that have it are left out.
func certificateRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}

// push uploads the image in dir, with the credentials of Docker's configuration file.
func push(ctx context.Context, dir string, tag name.Tag) error {
	images, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return fmt.Errorf("there is no image in %s: run `make release` with this version first: %w", dir, err)
	}
	manifest, err := images.IndexManifest()
	if err != nil {
		return err
	}
	if len(manifest.Manifests) != 1 || manifest.Manifests[0].Annotations[fullReferenceKey] != tag.String() {
		return fmt.Errorf("the release in %s does not name the image %s: run `make release` with this registry first", dir, tag)
	}
	digest := manifest.Manifests[0].Digest
	index, err := images.ImageIndex(digest)
	if err != nil {
		return err
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w", tag, err)
	}
	fmt.Printf("Pushed %s@%s\n", tag, digest)
	return nil
}
