//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capstan-provider/capstan/test/harness"
)

// TestSandbox is not parallel, so it has the manager to itself.
func TestSandbox(t *testing.T) {
	w := sandbox.World(t, "sandbox")
	control := func(command string) error {
		_, err := w.Run("", "sandbox", command, "--dir", w.Dir)
		return err
	}

	step(t, w, "concurrent restarts leave one new manager", func(t *testing.T, w *harness.World) {
		before, results := w.ManagerStatus(), make(chan error)
		for range 2 {
			go func() { results <- control("restart-manager") }()
		}
		require.NoError(t, <-results)
		require.NoError(t, <-results)
		after := w.ManagerStatus()
		require.ErrorIs(t, syscall.Kill(before.PID, 0), syscall.ESRCH)
		require.NotZero(t, after.PID)
		require.Equal(t, before.Crashes, after.Crashes)
	})

	step(t, w, "the manager can be stopped and started", func(t *testing.T, w *harness.World) {
		require.NoError(t, control("stop-manager"))
		stopped := w.ManagerStatus()
		require.NoError(t, control("start-manager"))
		require.Zero(t, stopped.PID)
		require.Contains(t, w.Metrics(), `leader_election_master_status{name="capstan-leader-election"} 1`)
	})

	step(t, w, "the manager has only its ServiceAccount's rights", func(t *testing.T, w *harness.World) {
		_, err := w.TryKubectl("", "--kubeconfig", w.Env["MANAGER_KUBECONFIG"], "get", "clusterroles")
		require.ErrorContains(t, err, `"system:serviceaccount:capstan-system:capstan-manager" cannot list`)
	})

	step(t, w, "starting it broke no watch of Cluster API's kinds", func(t *testing.T, w *harness.World) {
		log, err := os.ReadFile(filepath.Join(w.Dir, "logs", "kube-apiserver.log"))
		require.NoError(t, err)
		// The protection policies make the API server itself watch Clusters before any controller runs. That may break once.
		others := strings.Replace(string(log), "Terminating all watchers from cacher clusters.cluster.x-k8s.io", "", 1)
		require.Empty(t, regexp.MustCompile(`Terminating all watchers from cacher \w+\.cluster\.x-k8s\.io`).FindAllString(others, -1))
	})

	step(t, w, "metrics need a token", func(t *testing.T, w *harness.World) {
		admin, err := clientcmd.BuildConfigFromFlags("", w.Env["KUBECONFIG"])
		require.NoError(t, err)
		for config, want := range map[*rest.Config]int{admin: http.StatusOK, rest.AnonymousClientConfig(admin): http.StatusUnauthorized} {
			scraper, err := rest.HTTPClientFor(config)
			require.NoError(t, err)
			response, err := scraper.Get(w.Env["MANAGER_DIAGNOSTICS_URL"] + "/metrics")
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Equal(t, want, response.StatusCode)
		}
	})
}
