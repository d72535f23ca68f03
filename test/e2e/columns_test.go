//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/harness"
)

// row holds the cells of a line of kubectl get by their headings, such as "Agent pool".
type row map[string]string

// kubectl puts three spaces between columns, and a heading has no more than one.
var heading = regexp.MustCompile(`\S+( \S+)*`)

// printed returns what the API server's table says of an object, without its name and age.
func printed(w *harness.World, kind, name string) row {
	w.T.Helper()
	headings, line, _ := strings.Cut(w.Kubectl("", "get", kind, w.Ref(kind, name).GetName(), "-o", "wide"), "\n")
	cells, end := row{}, len(line)
	for _, at := range slices.Backward(heading.FindAllStringIndex(headings, -1)) {
		title := headings[at[0]:at[1]]
		cells[title[:1]+strings.ToLower(title[1:])], end = strings.TrimSpace(line[at[0]:end]), at[0]
	}
	require.Regexp(w.T, `^\d+[sm]`, cells["Age"])
	delete(cells, "Name")
	delete(cells, "Age")
	return cells
}

// Each object is paused and has a status that differs from its spec, so that a column which reads the wrong field shows.
func TestEveryColumnPrintsWhatItsHeadingSays(t *testing.T) {
	w := newWorld(t, "columns")
	const (
		ready   = `conditions: [{type: Ready, status: "False", reason: Why, message: Because, lastTransitionTime: "2027-01-01T00:00:00Z"}]`
		cluster = "identityRef: {name: none}, subscriptionID: $SUBSCRIPTION, location: eastus"
		size    = "vmSize: Standard_D2s_v5"
	)
	template := func(spec string) string { return "template: {spec: {" + spec + "}}" }
	common := func(own row) row {
		maps.Copy(own, row{"Cluster": "shop", "Ready": "False", "Reason": "Why"})
		return own
	}
	kinds := map[string]struct {
		spec, status string
		want         row
	}{
		"AKSBootstrapConfig":         {"", ready, row{"Cluster": "shop", "Ready": "False"}},
		"AKSBootstrapConfigTemplate": {template(""), "", row{}},
		"AKSControlPlane": {
			"version: v1.34.2, powerState: Running, controlPlaneEndpoint: {host: shop.example.invalid, port: 443}",
			ready + ", powerState: Stopped, versions: [{version: v1.33.6}]",
			common(row{"Power": "Stopped", "Version": "v1.33.6", "Endpoint": "shop.example.invalid"}),
		},
		"AKSControlPlaneTemplate": {template("tier: Standard"), "", row{}},
		"AKSMachine":              {"providerID: 'azure:///id', agentPool: web, machineName: aks-web-0", ready, common(row{"Agent pool": "web", "Node": "aks-web-0"})},
		"AKSMachinePool": {
			"machine: {" + size + "}",
			ready + ", replicas: 3, readyReplicas: 1, podDisruptionBudgets: Respect, pools: [{name: web, mode: User, count: 2, vmSize: Standard_D4s_v5, version: v1.33.6}]",
			common(row{"Mode": "User", "Agent pool": "web", "Size": "Standard_D4s_v5", "Nodes": "3", "Version": "v1.33.6", "Pdb policy": "Respect"}),
		},
		"AKSMachinePoolTemplate": {template("mode: System, machine: {" + size + "}"), "", row{"Mode": "System", "Size": "Standard_D2s_v5"}},
		"AKSMachineTemplate":     {template(size + `, zones: ["1", "2"]`), "", row{"Size": "Standard_D2s_v5", "Zones": `["1","2"]`}},
		"CapstanCluster": {
			cluster + ", controlPlaneEndpoint: {host: shop.example.invalid, port: 443}", ready + ", resourceGroup: {name: group}",
			common(row{"Location": "eastus", "Group": "group", "Endpoint": "shop.example.invalid", "Message": "Because"}),
		},
		"CapstanClusterTemplate": {template(cluster), "", row{"Location": "eastus"}},
		"CapstanIdentity": {
			"type: WorkloadIdentity, tenantID: 11111111-1111-1111-1111-111111111111, clientID: $SUBSCRIPTION", ready,
			row{"Type": "WorkloadIdentity", "Client": w.Subscription, "Ready": "False", "Reason": "Why"},
		},
		"CapstanMachine": {
			size + ", providerID: 'azure:///id'",
			ready + `, powerState: Running, failureDomain: "2", availabilitySetName: set, preservation: {mode: when-failed, until: "2027-01-02T00:00:00Z"}`,
			common(row{
				"Power": "Running", "Size": "Standard_D2s_v5", "Preserved": "when-failed", "Until": "2027-01-02T00:00:00Z",
				"Zone": "2", "Availability set": "set", "Provider id": "azure:///id",
			}),
		},
		"CapstanMachineSet": {
			"templateRef: {name: small}",
			ready + ", replicas: 5, readyReplicas: 4, availableReplicas: 3, upToDateReplicas: 2, preservedMachines: 1, placement: Zones",
			common(row{"Replicas": "5", "Available": "3", "Up-to-date": "2", "Preserved": "1", "Template": "small", "Placement": "Zones"}),
		},
		"CapstanMachineSetTemplate": {template("placement: Zones, machine: {" + size + "}"), "", row{"Size": "Standard_D2s_v5", "Placement": "Zones"}},
		"CapstanMachineTemplate": {
			template(size), ready + `, capacity: {cpu: "2", memory: 8Gi}`, row{"Size": "Standard_D2s_v5", "Cpu": "2", "Memory": "8Gi", "Ready": "False"},
		},
		"CapstanRemediation": {"", ready, row{"Cluster": "shop", "Ready": "False", "Outcome": "Why"}},
		"CapstanRemediationTemplate": {
			template("preservation: {maxMachines: 1, maxExtraMachines: 2, durationSeconds: 3600}"), "", row{"Max": "1", "Max extra": "2", "Seconds": "3600"},
		},
	}
	definitions, err := os.ReadDir(filepath.Join(harness.Root(), "config", "crd", "bases"))
	require.NoError(t, err)
	require.Len(t, kinds, len(definitions), "every kind has a case")

	for kind, test := range kinds {
		t.Run(kind, func(t *testing.T) {
			w := w.For(t)
			object := w.Parse(fmt.Sprintf(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: %s
metadata: {name: $NAME, namespace: $NAMESPACE, labels: {cluster.x-k8s.io/cluster-name: shop}, annotations: {cluster.x-k8s.io/paused: ""}}
spec: {%s}
status: {%s}`, kind, test.spec, test.status)).Objects[0]
			status, err := json.Marshal(map[string]any{"status": object.Object["status"]})
			require.NoError(t, err)
			delete(object.Object, "status")
			w.ThroughRestarts(func() error { return client.IgnoreAlreadyExists(w.Client.Create(w.Ctx, object)) })
			t.Cleanup(func() { _ = w.Client.Delete(w.Ctx, object) })
			if test.status != "" {
				require.NoError(t, w.Client.Status().Patch(w.Ctx, object, client.RawPatch(types.MergePatchType, status)))
			}
			assert.Equal(t, test.want, printed(w, kind, ""))
		})
	}
}
