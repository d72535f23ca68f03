//go:build e2e

// Package neighbours runs outside programs against Capstan, the files that it ships and the simulator.
// Run it with make test-neighbours. See docs/outside-programs.md.
package neighbours

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/netns"
)

var (
	sandbox *harness.Sandbox
	// start runs for the first test that needs a sandbox.
	start = sync.OnceValue(func() (err error) {
		sandbox, err = harness.Start(filepath.Join(harness.Root(), ".sandbox", "neighbours"), "--gateway-api=false")
		return err
	})
)

func TestMain(m *testing.M) {
	netns.Enter()
	code := m.Run()
	if sandbox != nil {
		sandbox.Stop()
		if faults := sandbox.FaultsInManagerLog(); len(faults) > 0 {
			fmt.Fprintf(os.Stderr, "FAIL: the manager's log shows:\n%s", strings.Join(faults, ""))
			code = 1
		}
	}
	os.Exit(code)
}

func newWorld(t *testing.T, prefix string) *harness.World {
	t.Helper()
	t.Parallel()
	require.NoError(t, start())
	return sandbox.World(t, prefix)
}

// install links programs into bin/, so that a run fetches or builds only what its tests need.
func install(t *testing.T, names ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", append([]string{"run", "./test/tools", "install"}, names...)...)
	command.Dir = harness.Root()
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// crdInstallation keeps two tests from linking the same directory at once.
var crdInstallation sync.Mutex

// installCRDs puts directories of CRDs in the running sandbox.
func installCRDs(t *testing.T, names ...string) {
	t.Helper()
	crdInstallation.Lock()
	defer crdInstallation.Unlock()
	install(t, names...)
	for _, name := range names {
		_, err := sandbox.Run("", "kubectl", "apply", "--server-side", "-f", harness.Bin(name)+"/")
		require.NoError(t, err)
	}
	_, err := sandbox.Run("", "kubectl", "wait", "--for=condition=Established", "crd", "--all")
	require.NoError(t, err)
}

// run runs a program of bin/ with no environment but the one given, and returns all that it printed.
func run(t *testing.T, env []string, program string, args ...string) (string, error) {
	command := exec.CommandContext(t.Context(), harness.Bin(program), args...)
	command.Env = append([]string{"HOME=" + t.TempDir()}, env...)
	output, err := command.CombinedOutput()
	return string(output), err
}

// file puts text in a new file, and returns its path.
func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
