package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// machine is a computer with an empty PATH and cache, and a local server for releases.
type machine struct {
	t         *testing.T
	in        *installer
	path, bin string
	files     map[string][]byte
	downloads atomic.Int32
}

func newMachine(t *testing.T, asset string) *machine {
	m := &machine{t: t, path: t.TempDir(), bin: t.TempDir(), files: map[string][]byte{}}
	t.Setenv("PATH", m.path)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, ok := m.files[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		if r.URL.Path == "/"+asset {
			m.downloads.Add(1)
		}
		_, _ = w.Write(content)
	}))
	t.Cleanup(server.Close)
	m.in = &installer{cache: cache{dir: t.TempDir()}, log: io.Discard, catalog: map[string]source{
		"widget": program{
			version: "1.2.3", below: "1.3.0", condaPackage: "widgets",
			release: release{url: server.URL + "/" + asset, checksumsURL: server.URL + "/sums"},
		},
	}}
	return m
}

func (m *machine) publishBare() {
	m.files["/widget"] = []byte("released")
	m.files["/sums"] = fmt.Appendf(nil, "%x", sha256.Sum256([]byte("released")))
}

func (m *machine) putOnPath(name, script string) {
	require.NoError(m.t, os.WriteFile(filepath.Join(m.path, name), []byte("#!/bin/sh\n"+script), 0o700))
}

func (m *machine) install() error { return m.in.install(m.t.Context(), "widget", m.bin) }

func (m *machine) installed() string {
	require.NoError(m.t, m.install())
	content, err := os.ReadFile(filepath.Join(m.bin, "widget"))
	require.NoError(m.t, err)
	return string(content)
}

func TestPathIsUsedOnlyInASuitableVersion(t *testing.T) {
	for printed, suits := range map[string]bool{"v1.2.3": true, "Version: 1.2.10": true, "1.2.2": false, "1.3.0": false, "devel": false} {
		t.Run(printed, func(t *testing.T) {
			m := newMachine(t, "widget")
			m.publishBare()
			m.putOnPath("widget", "echo "+printed)
			require.Equal(t, suits, m.installed() != "released")
		})
	}
}

func TestBinOnPathDoesNotLinkToItself(t *testing.T) {
	m := newMachine(t, "widget")
	m.putOnPath("widget", "echo 1.2.3")
	first := m.installed()
	t.Setenv("PATH", m.bin)
	require.Equal(t, first, m.installed())
}

func TestCondaForgeComesBeforeTheRelease(t *testing.T) {
	m := newMachine(t, "widget")
	m.publishBare()
	m.putOnPath("micromamba", `/bin/mkdir -p "$5/bin" && echo "$6 $7 $8 $9" > "$5/bin/widget"`)
	require.Equal(t, "--override-channels --channel conda-forge widgets==1.2.3\n", m.installed())
	require.Zero(t, m.downloads.Load())
}

func TestTheReleaseStandsInWhenCondaForgeLacksThePackage(t *testing.T) {
	m := newMachine(t, "widget")
	m.publishBare()
	m.putOnPath("micromamba", "exit 1")
	require.Equal(t, "released", m.installed())
}

func TestAnArchiveIsVerifiedAndUnpacked(t *testing.T) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, name := range []string{"widget-1.2.3/widgetctl", "widget-1.2.3/widget"} {
		require.NoError(t, files.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))}))
		_, err := files.Write([]byte(name))
		require.NoError(t, err)
	}
	require.NoError(t, files.Close())
	require.NoError(t, zipped.Close())

	m := newMachine(t, "widget.tar.gz")
	m.files["/widget.tar.gz"] = archive.Bytes()
	m.files["/sums"] = fmt.Appendf(nil, "0000  other.tar.gz\n%x  widget.tar.gz\n", sha256.Sum256(archive.Bytes()))
	require.Equal(t, "widget-1.2.3/widget", m.installed())
	info, err := os.Stat(filepath.Join(m.bin, "widget"))
	require.NoError(t, err)
	require.NotZero(t, info.Mode()&0o100)
}

func TestAnUnverifiedDownloadIsNeitherInstalledNorCached(t *testing.T) {
	for message, damage := range map[string]func(files map[string][]byte){
		"has SHA-256":       func(files map[string][]byte) { files["/widget"] = []byte("truncat") },
		"lists no checksum": func(files map[string][]byte) { files["/sums"] = []byte("0000  other\n") },
		"404 Not Found":     func(files map[string][]byte) { delete(files, "/sums") },
	} {
		t.Run(message, func(t *testing.T) {
			m := newMachine(t, "widget")
			m.publishBare()
			damage(m.files)
			require.ErrorContains(t, m.install(), message)
			require.NoFileExists(t, filepath.Join(m.bin, "widget"))
			m.publishBare()
			require.Equal(t, "released", m.installed())
		})
	}
}

func TestConcurrentCheckoutsDownloadOnce(t *testing.T) {
	m := newMachine(t, "widget")
	m.publishBare()
	var checkouts errgroup.Group
	for range 8 {
		bin := t.TempDir()
		checkouts.Go(func() error { return m.in.install(t.Context(), "widget", bin) })
	}
	require.NoError(t, checkouts.Wait())
	require.EqualValues(t, 1, m.downloads.Load())
}

func TestAnUnknownNameListsTheKnownOnes(t *testing.T) {
	err := run(t.Context(), []string{"install", "kubctl"})
	require.ErrorContains(t, err, `no tool named "kubctl"`)
	require.ErrorContains(t, err, "kubectl")
}
