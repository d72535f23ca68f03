//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/manager"
	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/sandbox/pki"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

// The shared sandbox's manager serves every cluster, so this test has a sandbox of its own.
func TestManagersThatSplitAFleetLeaveEachOthersClustersAlone(t *testing.T) {
	t.Parallel()
	own, err := harness.Start(filepath.Join(harness.Root(), ".sandbox", "e2e-split"), "--gateway-api=false", "--share-api-server")
	require.NoError(t, err)
	t.Cleanup(own.Stop)
	blue, green, team := own.World(t, "blue"), own.World(t, "green"), own.World(t, "team")
	filterInstalledManager(blue, "blue")
	managers := map[*harness.World]*harness.World{
		blue:  blue,
		green: startManager(t, green, "--watch-filter=green"),
		team:  startManager(t, team, "--namespace="+team.Namespace),
	}
	labelled := func(value string) string { return "metadata: {labels: {" + clusterv1.WatchLabel + ": " + value + "}}" }
	calls := func(by, of *harness.World) float64 {
		return managers[by].Metric("capstan_azure_requests_total", of.Subscription)
	}

	// Only the Clusters have labels. Cluster API makes blue's machines from templates, and Capstan makes the others'.
	blue.Apply(blue.Generate("machinedeployment", 0).Edit("Cluster", "", labelled("blue")))
	green.Apply(green.Generate("aks", 1).Edit("Cluster", "", labelled("green")))
	team.Apply(team.Generate("aks", 2))
	green.WaitMachines("-workers", 1)
	team.WaitMachines("-workers", 2)
	blue.Until("a control plane machine", func() bool { return len(harness.List[infrav1.CapstanMachineList](blue).Items) == 1 })
	blue.WaitReady("CapstanMachine", harness.List[infrav1.CapstanMachineList](blue).Items[0].Name)
	for by := range managers {
		for of := range managers {
			require.Equal(t, by == of, calls(by, of) > 0, "whether the manager of %s called Azure for %s", by.Name, of.Name)
		}
	}
	require.Len(t, harness.List[coordinationv1.LeaseList](administrator(blue)).Items, len(managers))
	require.Len(t, blue.WatchedClusters(manager.Name), 2)
	nodes, err := green.Run("", "kubectl", "--kubeconfig", kubeconfigFile(t, green), "get", "nodes", "-o", "name")
	require.NoError(t, err)
	require.Regexp(t, `^(node/\S+\n){2}$`, nodes, "a cluster that shares an API server sees only its own Nodes")

	// A cluster is handed over by its label.
	green.Patch("Cluster", "", labelled("blue"))
	green.Until("its first manager to disconnect", func() bool {
		return managers[green].Metric("capi_cluster_cache_connection_up", green.Name) == 0
	})
	before := calls(green, green)
	green.Scale("MachinePool", "-workers", 0)
	green.WaitMachines("-workers", 0)
	require.Positive(t, calls(blue, green))
	require.Equal(t, before, calls(green, green))
	require.Empty(t, own.FaultsInManagerLog())
}

func kubeconfigFile(t *testing.T, w *harness.World) string {
	file := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(file, w.Kubeconfig(), 0o600))
	return file
}

func filterInstalledManager(w *harness.World, value string) {
	admin, flag := administrator(w), "--watch-filter="+value
	admin.Kubectl("", "patch", "deployment", "capstan-controller-manager", "--type=json",
		"-p", `[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "`+flag+`"}]`)
	w.Until("the manager to run with "+flag, func() bool {
		deployment := harness.Get[appsv1.Deployment](admin, "capstan-controller-manager")
		return deployment.Status.ObservedGeneration == deployment.Generation && slices.Contains(w.ManagerStatus().Args, flag)
	})
}

// startManager runs another manager under the installed one's ServiceAccount. It returns w with that manager's metrics.
func startManager(t *testing.T, w *harness.World, share string) *harness.World {
	var webhookPort, metricsPort int
	require.NoError(t, process.FreePorts(&webhookPort, &metricsPort))
	ca, err := pki.NewCA("webhook")
	require.NoError(t, err)
	serving, err := ca.Server()
	require.NoError(t, err)
	certificates, proxy := t.TempDir(), w.Env["SIM_PROXY_URL"]
	_, _, err = serving.Write(certificates, "tls")
	require.NoError(t, err)
	started, err := process.Start(process.Spec{
		Name: "the manager of " + w.Name, Path: harness.Bin("manager"), LogFile: filepath.Join(w.Dir, "logs", "manager.log"),
		Args: append(w.ManagerStatus().Args, "--watch-filter=", share, "--leader-elect-resource-name="+w.Name,
			"--kubeconfig="+w.Env["MANAGER_KUBECONFIG"], "--health-addr=0",
			"--webhook-host=127.0.0.1", "--webhook-port="+strconv.Itoa(webhookPort), "--webhook-cert-dir="+certificates,
			"--insecure-diagnostics", "--diagnostics-address="+process.Address(metricsPort)),
		Env: []string{"HTTPS_PROXY=" + proxy, "HTTP_PROXY=" + proxy, "NO_PROXY=", "no_proxy="},
	})
	require.NoError(t, err)
	t.Cleanup(started.Kill)
	view := *w
	view.Sandbox = &harness.Sandbox{Env: map[string]string{"MANAGER_METRICS_URL": "http://" + process.Address(metricsPort) + "/metrics"}}
	return &view
}
