package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Machines are the Machines of a MachinePool or MachineDeployment, oldest first.
func (w *World) Machines(group string) []clusterv1.Machine {
	w.T.Helper()
	label := format.MustFormatValue(w.key(group).Name)
	machines := slices.DeleteFunc(List[clusterv1.MachineList](w).Items, func(machine clusterv1.Machine) bool {
		return machine.Labels[clusterv1.MachinePoolNameLabel] != label && machine.Labels[clusterv1.MachineDeploymentNameLabel] != label
	})
	slices.SortStableFunc(machines, func(a, b clusterv1.Machine) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return machines
}

// InService reports whether a Machine is staying and has a ready Node. It checks the fields too, because
// Cluster API writes a Machine's conditions before them.
func InService(machine *clusterv1.Machine) bool {
	return machine.DeletionTimestamp.IsZero() && machine.Spec.ProviderID != "" && machine.Status.NodeRef.IsDefined() &&
		machine.Status.NodeInfo != nil && conditions.IsTrue(machine, clusterv1.MachineNodeReadyCondition)
}

// WaitMachines waits until a MachinePool or MachineDeployment has exactly so many Machines, all with a ready Node.
func (w *World) WaitMachines(group string, count int) []clusterv1.Machine {
	w.T.Helper()
	var machines []clusterv1.Machine
	w.Eventually(fmt.Sprintf("%d ready Machines of %s", count, w.key(group).Name), func() error {
		machines = w.Machines(group)
		ready := 0
		for i := range machines {
			if InService(&machines[i]) {
				ready++
			}
		}
		if len(machines) != count || ready != count {
			return fmt.Errorf("%d Machines, %d of them ready", len(machines), ready)
		}
		return nil
	})
	return machines
}

// AKSPool is the manifest of another AKS pool. Its objects are named after the cluster, with a hyphen and name.
func (w *World) AKSPool(name string, replicas int) Manifest {
	w.T.Helper()
	return w.Parse(fmt.Sprintf(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: $NAME-%[1]s}
spec:
  clusterName: $NAME
  replicas: %[2]d
  template:
    spec:
      clusterName: $NAME
      version: %[3]s
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AKSMachinePool, name: $NAME-%[1]s}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata: {name: $NAME-%[1]s}
spec: {mode: User, poolName: %[1]s, templateRef: {name: $NAME-%[1]s}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachineTemplate
metadata: {name: $NAME-%[1]s}
spec: {template: {spec: {vmSize: Standard_D4s_v5}}}
`, name, replicas, w.Env["KUBERNETES_VERSION"]))
}

var clusterAPIKinds = []string{"Cluster", "KubeadmControlPlane", "MachinePool", "MachineDeployment", "Machine"}

// WaitEmpty waits until no object of any cluster is left in the namespace, and shows that Azure is then empty too.
func (w *World) WaitEmpty() {
	w.T.Helper()
	w.WaitNoObjects()
	require.Empty(w.T, w.Resources(), "left in Azure")
}

// WaitNoObjects waits until no object of any cluster, templates aside, is left in the namespace.
func (w *World) WaitNoObjects() {
	w.T.Helper()
	w.Eventually("every object to be gone", func() error {
		for _, kind := range slices.Concat(clusterAPIKinds, capstanKinds) {
			if left := w.objects([]string{kind}); len(left) > 0 {
				return fmt.Errorf("%s %s is left", kind, left[0].GetName())
			}
		}
		return nil
	})
}

// WaitForgotten waits until Cluster API's managers have dropped their connections to a deleted cluster. They
// go by name, so a cluster that is applied again within a second could be taken for the old one.
func (w *World) WaitForgotten() {
	w.T.Helper()
	for _, manager := range []string{"capi-core", "capi-bootstrap", "capi-control-plane"} {
		w.Until(manager+" to disconnect", func() bool {
			log, err := os.ReadFile(filepath.Join(w.Dir, "logs", manager+".log"))
			require.NoError(w.T, err)
			changes := regexp.MustCompile(`"(Connected|Disconnected)" .* Cluster="`+w.Namespace+"/"+w.Name+`"`).FindAllSubmatch(log, -1)
			return len(changes) == 0 || string(changes[len(changes)-1][1]) == "Disconnected"
		})
	}
}

// Kubeconfig is an administrator's, of the world's cluster. The simulator's works while the cluster is unreachable.
func (w *World) Kubeconfig() (kubeconfig []byte) {
	w.T.Helper()
	if !w.Simulated() {
		return Get[corev1.Secret](w, "-kubeconfig").Data[secret.KubeconfigDataName]
	}
	w.Until("the cluster's API server", func() bool {
		var status int
		status, kubeconfig = w.send(http.MethodGet, "/sim/kubeconfig?cluster="+w.Name, "")
		return status == http.StatusOK
	})
	return kubeconfig
}

// Workload returns a client with that kubeconfig.
func (w *World) Workload() client.WithWatch {
	w.T.Helper()
	workload, err := NewClient(w.Kubeconfig())
	require.NoError(w.T, err)
	return workload
}

// SetReachable cuts the managers off from the cluster's API server, or lets them back.
func (w *World) SetReachable(reachable bool) {
	w.T.Helper()
	w.Sim(http.MethodPost, "/sim/clusters", fmt.Sprintf(`{"cluster": %q, "reachable": %t}`, w.Name, reachable))
}

// SetNodeReady breaks or heals a node's kubelet.
func (w *World) SetNodeReady(providerID string, ready bool) {
	w.T.Helper()
	w.Sim(http.MethodPost, "/sim/nodes", fmt.Sprintf(`{"providerID": %q, "ready": %t}`, providerID, ready))
}

// Report describes the world for someone who has to find out why a test failed.
func (w *World) Report() string {
	lines := []string{"State of " + w.Namespace + "; logs are in " + w.Dir + "/logs"}
	for _, object := range w.objects(slices.Concat(clusterAPIKinds, capstanKinds)) {
		lines = append(lines, fmt.Sprintf("%s/%s deleting=%t finalizers=%v", object.GetKind(), object.GetName(), object.GetDeletionTimestamp() != nil, object.GetFinalizers()))
		all, _ := conditions.UnstructuredGetAll(&object)
		for _, condition := range all {
			ours := slices.Contains(capstanKinds, object.GetKind())
			if condition.Message != "" && (ours || condition.Type == "Deleting" || condition.Type == "Ready") {
				lines = append(lines, fmt.Sprintf("    %s=%.400s", condition.Type, strings.ReplaceAll(describe(condition), "\n", " ")))
			}
		}
	}
	var logged []string
	for line := range strings.Lines(w.ManagerLog()) {
		if strings.HasPrefix(line, "E") && strings.Contains(line, w.Namespace) {
			logged = append(logged, fmt.Sprintf("%.500s", strings.TrimSpace(line)))
		}
	}
	last := func(all []string, count int) []string { return all[max(0, len(all)-count):] }
	lines = slices.Concat(lines, []string{"Warnings:"}, last(w.Events("Warning"), 8), []string{"Last errors logged:"}, last(logged, 5))
	if w.Simulated() {
		lines = slices.Concat(lines, []string{"Last writes to Azure:"}, last(w.Writes("", "").Lines(), 15))
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), "/subscriptions/"+w.Subscription, "")
}

// WatchedClusters are the IDs of the AKS clusters whose Nodes a user agent is watching. It needs a sandbox with --share-api-server.
func (w *World) WatchedClusters(userAgent string) []string {
	w.T.Helper()
	var ids []string
	require.NoError(w.T, json.Unmarshal(w.Sim(http.MethodGet, "/sim/node-watches?"+url.Values{"userAgent": {userAgent}}.Encode(), ""), &ids))
	return ids
}
