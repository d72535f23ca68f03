//go:build e2e

package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/hack/release/repository"
	"github.com/capstan-provider/capstan/test/harness"
)

// build is a version of the provider, with the binary that stands in for its image.
type build struct {
	repository.Release
	manager string
}

func newBuild(source, version, manager string) build {
	return build{manager: manager, Release: repository.Release{
		Source: source, Kustomize: harness.Bin("kustomize"), Version: version, Image: "registry.test/capstan:" + version,
	}}
}

// provider is Capstan in a sandbox of its own, installed from a repository.
type provider struct {
	sandbox            *harness.Sandbox
	repository         string
	released, checkout build
}

// installRelease leaves the checkout out of the repository, so that clusters can only come from the released flavors.
func installRelease(t *testing.T) *provider {
	t.Helper()
	dir := os.Getenv("RELEASED_DIR")
	require.NotEmpty(t, dir, "run this test with make test-upgrade, which builds the release")
	next, err := repository.DevelopmentVersion(harness.Root())
	require.NoError(t, err)
	p := &provider{
		repository: t.TempDir(),
		released:   newBuild(dir, os.Getenv("RELEASED_VERSION"), filepath.Join(dir, "manager")),
		checkout:   newBuild(harness.Root(), next, harness.Bin("manager")),
	}
	require.NoError(t, p.released.Write(t.Context(), p.repository))
	p.sandbox, err = harness.Start(filepath.Join(harness.Root(), ".sandbox", "upgrade"),
		"--gateway-api=false", "--release", repository.Dir(p.repository, p.released.Version),
		"--image", p.released.Image+"="+p.released.manager, "--image", p.checkout.Image+"="+p.checkout.manager)
	require.NoError(t, err)
	t.Cleanup(p.sandbox.Stop)
	return p
}

// upgrade returns once the released manager is dead and the checkout's runs.
func (p *provider) upgrade(w *harness.World) {
	releasedBanner := fmt.Sprintf("version=%q", p.released.Version)
	before := w.ManagerStatus()
	require.Equal(w.T, p.released.manager, before.Binary)
	require.Contains(w.T, lastBanner(w), releasedBanner)

	require.NoError(w.T, p.checkout.Write(w.Ctx, p.repository))
	w.Clusterctl("upgrade", "apply", "--infrastructure", "capstan:"+p.checkout.Version, "--wait-providers")

	after := w.ManagerStatus()
	require.Equal(w.T, p.checkout.Image, after.Image)
	require.Equal(w.T, p.checkout.manager, after.Binary)
	require.NotZero(w.T, after.PID)
	require.NotContains(w.T, lastBanner(w), releasedBanner)
	require.ErrorIs(w.T, syscall.Kill(before.PID, 0), syscall.ESRCH, "the released manager must be gone")
}

// lastBanner is the line in which the manager that started last gave its version.
func lastBanner(w *harness.World) (banner string) {
	for line := range strings.Lines(w.ManagerLog()) {
		if strings.Contains(line, "Starting Capstan") {
			banner = line
		}
	}
	return banner
}
