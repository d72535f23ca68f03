package main

import (
	"archive/tar"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/require"
)

var twoManagers = []binary{{"amd64", []byte("for amd64")}, {"arm64", []byte("for arm64")}}

func localTag(t *testing.T) name.Tag {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	tag, err := name.NewTag(strings.TrimPrefix(server.URL, "http://") + "/team/capstan:v0.1.0")
	require.NoError(t, err)
	return tag
}

func filesOf(t *testing.T, image v1.Image) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	archive := tar.NewReader(mutate.Extract(image))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		require.NotZero(t, header.Mode&0o004, "%s must be readable by the non-root user", header.Name)
		files[header.Name], err = io.ReadAll(archive)
		require.NoError(t, err)
	}
}

func TestEachArchitecturePullsANonRootImageWithItsManagerAndAzuresRoot(t *testing.T) {
	dir, tag := t.TempDir(), localTag(t)
	require.NoError(t, writeImage(dir, tag, twoManagers))
	require.NoError(t, push(t.Context(), dir, tag))

	for _, manager := range twoManagers {
		image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: manager.architecture}))
		require.NoError(t, err)
		config, err := image.ConfigFile()
		require.NoError(t, err)
		require.Equal(t, manager.architecture, config.Architecture)
		require.Equal(t, "65532:65532", config.Config.User)
		require.Equal(t, []string{"/manager"}, config.Config.Entrypoint)

		files := filesOf(t, image)
		require.Equal(t, manager.content, files["manager"])
		var roots []string
		for block, rest := pem.Decode(files[rootsFile]); block != nil; block, rest = pem.Decode(rest) {
			root, err := x509.ParseCertificate(block.Bytes)
			require.NoError(t, err)
			roots = append(roots, root.Subject.CommonName)
		}
		require.Subset(t, roots, []string{"DigiCert Global Root G2", "Microsoft RSA Root Certificate Authority 2017"})
	}
}

func TestTheSameBinariesGiveTheSameImage(t *testing.T) {
	tag := localTag(t)
	index := func() string {
		dir := t.TempDir()
		require.NoError(t, writeImage(dir, tag, twoManagers))
		content, err := os.ReadFile(filepath.Join(dir, "index.json"))
		require.NoError(t, err)
		return string(content)
	}
	first := index()
	require.Equal(t, first, index())
}

func TestAnImageIsPushedOnlyWhereItsComponentsPoint(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, writeImage(dir, localTag(t), twoManagers))
	require.ErrorContains(t, push(t.Context(), dir, localTag(t)), "with this registry first")
}

func TestBadInputIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	for message, args := range map[string][]string{
		"not of the form v1.2.3":     {"-version", "0.1.0"},
		`"v0.1" is not of the form`:  {"-version", "v0.1"},
		"no release series v9.9":     {"-version", "v9.9.0"},
		"optional lower-case path":   {"-registry", "registry.test/Team"},
		`the registry "" is not`:     {"-registry", ""},
		`"x86" is not one of`:        {"-architectures", "amd64,x86"},
		"no architecture was named":  {"-architectures", " "},
		`"plan9/amd64" is not linux`: {"-platforms", "linux/amd64 plan9/amd64"},
		"is not a Linux program for": {"-manager", "main.go"},
	} {
		t.Run(message, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "out")
			good := []string{"-source", "../..", "-out", out, "-version", "v0.1.0", "-registry", "registry.test/team"}
			require.ErrorContains(t, run(t.Context(), append(good, args...)), message)
			require.NoDirExists(t, out)
		})
	}
}
