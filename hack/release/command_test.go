package main

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/hack/release/repository"
)

// An empty program stands in for the command, whose dependencies take minutes to compile for each platform.
func TestTheCommandIsBuiltForEachPlatformWithItsChecksum(t *testing.T) {
	source, out := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(source, fstest.MapFS{
		"go.mod": {Data: []byte("module stand.in\n")}, "cmd/capstan/main.go": {Data: []byte("package main\nfunc main() {}\n")},
	}))
	files, err := commandFiles([]string{"darwin/arm64", "windows/amd64"})
	require.NoError(t, err)
	require.NoError(t, writeCommands(t.Context(), repository.Release{Source: source, Version: "v0.1.0"}, out, files))

	for name, system := range map[string]string{"capstan-darwin-arm64": "darwin", "capstan-windows-amd64.exe": "windows"} {
		built, err := buildinfo.ReadFile(filepath.Join(out, name))
		require.NoError(t, err)
		require.Contains(t, built.Settings, debug.BuildSetting{Key: "GOOS", Value: system})
	}
	verify := exec.CommandContext(t.Context(), "sha256sum", "--check", "SHA256SUMS")
	verify.Dir = out
	require.NoError(t, verify.Run())
}
