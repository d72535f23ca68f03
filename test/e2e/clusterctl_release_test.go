//go:build e2e

package e2e

import (
	"archive/tar"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/hack/release/repository"
	"github.com/capstan-provider/capstan/test/harness"
)

const (
	firstRelease    = "v0.1.0"
	nextRelease     = "v0.1.1"
	releaseRegistry = "registry.test/platform"
)

func releaseImage(version string) string { return releaseRegistry + "/capstan:" + version }

func runIn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s: %s", command, output)
}

// cloneCheckout clones the checkout as it is now, with its uncommitted changes, from a local git URL.
func cloneCheckout(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	origin := filepath.Join(dir, "origin.git")
	runIn(t, dir, "git", "init", "--bare", origin)
	git := []string{
		"--git-dir", origin, "--work-tree", harness.Root(),
		"-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false",
	}
	runIn(t, harness.Root(), "git", append(git, "add", "--all")...)
	runIn(t, harness.Root(), "git", append(git, "commit", "--no-verify", "--message", "Snapshot")...)
	runIn(t, dir, "git", "clone", "file://"+origin, "clone")
	return filepath.Join(dir, "clone")
}

// makeReleases runs make release for two builds in a clone that it then removes. It returns the repository,
// and the arguments with which a sandbox installs the first release and runs the binaries inside the images.
// The binaries are for this machine, since compiling for two more platforms takes many minutes.
func makeReleases(t *testing.T) (root string, sandboxArgs []string) {
	t.Helper()
	root, clone := t.TempDir(), cloneCheckout(t)
	next := filepath.Join(t.TempDir(), "manager")
	runIn(t, harness.Root(), "go", "build", "-ldflags=-s -w -X main.version="+nextRelease, "-o", next, ".")
	for version, manager := range map[string]string{firstRelease: harness.Bin("manager"), nextRelease: next} {
		runIn(t, clone, "make", "release", "VERSION="+version, "REGISTRY="+releaseRegistry, "RELEASE_DIR="+root, "RELEASE_MANAGER="+manager, "PLATFORMS=")
		sandboxArgs = append(sandboxArgs, "--image", releaseImage(version)+"="+managerInImage(t, filepath.Join(root, "image", version)))
	}
	require.NoError(t, os.RemoveAll(clone))
	return root, append(sandboxArgs, "--release", repository.Dir(root, firstRelease))
}

// managerInImage unpacks the entry point of the image in an OCI layout.
func managerInImage(t *testing.T, dir string) string {
	t.Helper()
	images, err := layout.ImageIndexFromPath(dir)
	require.NoError(t, err)
	tags, err := images.IndexManifest()
	require.NoError(t, err)
	index, err := images.ImageIndex(tags.Manifests[0].Digest)
	require.NoError(t, err)
	platforms, err := index.IndexManifest()
	require.NoError(t, err)
	image, err := index.Image(platforms.Manifests[0].Digest)
	require.NoError(t, err)
	config, err := image.ConfigFile()
	require.NoError(t, err)

	contents := mutate.Extract(image)
	defer contents.Close()
	for files := tar.NewReader(contents); ; {
		header, err := files.Next()
		require.NoError(t, err, "looking for %s", config.Config.Entrypoint)
		if "/"+header.Name == config.Config.Entrypoint[0] {
			manager, err := io.ReadAll(files)
			require.NoError(t, err)
			path := filepath.Join(t.TempDir(), "manager")
			require.NoError(t, os.WriteFile(path, manager, header.FileInfo().Mode()))
			return path
		}
	}
}
