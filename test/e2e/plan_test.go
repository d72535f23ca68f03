//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/plan"
	"github.com/capstan-provider/capstan/test/harness"
)

// planOf compares a manifest with Azure, as the sandbox's identity.
func planOf(w *harness.World, manifest harness.Manifest) (planned plan.Plan) {
	w.T.Helper()
	printed, _ := w.Capstan(manifest.YAML(), w.Env["CAPSTAN_IDENTITY"], "plan", "-f", "-", "-o", "json")
	require.NoError(w.T, json.Unmarshal([]byte(printed), &planned))
	return planned
}

// applyAsPlanned shows that the writes which follow an apply go to the resources that the plan named, and to all of them.
func applyAsPlanned(w *harness.World, manifest harness.Manifest, prune func()) plan.Plan {
	since, planned := w.Mark(), planOf(w, manifest)
	named := sets.New[string]()
	for _, change := range planned.Changes {
		require.NotEqual(w.T, plan.Refuse, change.Action, change.Reason)
		// The first System pool is in the cluster's own request.
		if change.Action != plan.Create || !strings.HasSuffix(change.Resource, "/system") {
			named.Insert(strings.ToLower(change.Resource))
		}
		if change.Action == plan.Replace {
			named.Insert(strings.ToLower(w.AgentPoolID(strings.Trim(string(change.Fields[0].New), `"`))))
		}
	}
	require.Empty(w.T, w.Writes("", "").After(since).Lines())
	w.Apply(manifest)
	prune()
	w.Until("the plan to be empty", func() bool { return len(planOf(w, manifest).Changes) == 0 })
	for _, object := range manifest.Objects {
		if kind := object.GetKind(); kind == aksPool || kind == aksControlPlane {
			w.WaitReady(kind, object.GetName())
		}
	}
	written := sets.New[string]()
	for _, write := range w.Writes("", "").After(since) {
		id, _, _ := strings.Cut(strings.ToLower(write.URL), "?")
		written.Insert(strings.TrimSuffix(id, "/deletemachines"))
	}
	require.Equal(w.T, sets.List(named), sets.List(written))
	return planned
}

func TestThePlanNamesTheWritesThatFollow(t *testing.T) {
	w := newWorld(t, "plan")
	manifest := w.Generate("aks", 2).Edit("CapstanCluster", "", "spec: {network: {managed: {}}}").Edit(aksControlPlane, "", "spec: {tags: {team: a}}")
	nothing := func() {}

	step(t, w, "a creation", func(_ *testing.T, w *harness.World) { applyAsPlanned(w, manifest, nothing) })

	step(t, w, "an import warns of an identity that would not adopt", func(t *testing.T, w *harness.World) {
		said, err := w.Command(w.Ctx, nil, "capstan", "import", "--identity", w.Env["CAPSTAN_IDENTITY"], "--subscription", w.Subscription, "-g", w.Name, "--name", w.Name).CombinedOutput()
		require.NoError(t, err)
		assert.Contains(t, string(said), "does not allow adoption yet")
	})

	step(t, w, "a removed field, a window and a scale-down", func(t *testing.T, w *harness.World) {
		manifest = manifest.Edit("MachinePool", "-workers", "spec: {replicas: 1}").Edit(aksControlPlane, "",
			"spec: {tags: null, maintenanceWindows: [{for: NodeOSUpgrades, frequency: Daily, startTime: '01:00', durationHours: 4}]}")
		planned := applyAsPlanned(w, manifest, nothing)
		require.Len(t, planned.Changes, 3)
		assert.Equal(t, []plan.Field{{Name: "tags.team", Old: []byte(`"a"`), New: []byte("null")}}, planned.Changes[0].Fields)
	})

	step(t, w, "a change to the network", func(t *testing.T, w *harness.World) {
		manifest = manifest.Edit("CapstanCluster", "", "spec: {tags: {env: test}}")
		assert.Contains(t, applyAsPlanned(w, manifest, nothing).Changes, plan.Change{
			Action: plan.Update, Resource: w.ID("Microsoft.Network/virtualNetworks", w.Name+"-vnet"), Object: "CapstanCluster " + w.Namespace + "/" + w.Name,
			Fields: []plan.Field{{Name: "tags.env", Old: []byte("null"), New: []byte(`"test"`)}},
		})
	})

	step(t, w, "a managed cluster lists a pool and a setting that Git lacks", func(_ *testing.T, w *harness.World) {
		subnet := harness.Get[infrav1.CapstanCluster](w, "").Status.Network.NodeSubnet.ID
		w.Put(w.AgentPoolID("byhand"), `{"properties": {"mode": "User", "count": 0, "vmSize": "Standard_D2s_v5", "vnetSubnetID": "`+subnet+`"}}`)
		w.ARM(http.MethodPatch, w.ManagedClusterID(), `{"tags": {"capstan-cluster": "`+w.Namespace+"/"+w.Name+`", "env": "test", "owner": "someone"}}`)
		w.Until("the list", func() bool {
			return assert.ObjectsAreEqual(infrav1.AKSUndeclared{AgentPools: []string{"byhand"}, Settings: []string{"tags.owner"}},
				harness.Get[infrav1.AKSControlPlane](w, "").Status.Undeclared)
		})
	})

	step(t, w, "what kustomize prints is read", func(t *testing.T, w *harness.World) {
		printed := w.Kubectl("", "kustomize", filepath.Join(harness.Root(), "templates", "gitops", "overlays", "dev"))
		planned, code := w.Capstan(strings.ReplaceAll(printed, "name: dev\n", "name: "+w.Env["CAPSTAN_IDENTITY"]+"\n"), w.Env["CAPSTAN_IDENTITY"], "plan", "-f", "-")
		assert.Equal(t, 1, code)
		assert.Contains(t, planned, "+ create managedClusters/shop, for AKSControlPlane shop-dev/shop")
	})

	step(t, w, "an edit that the API server refuses", func(t *testing.T, w *harness.World) {
		changes := planOf(w, manifest.Edit("AKSMachineTemplate", "-workers", "spec: {template: {spec: {vmSize: Standard_D8s_v5}}}")).Changes
		require.Len(t, changes, 1)
		assert.Equal(t, plan.Refuse, changes[0].Action)
	})

	step(t, w, "a replacement, and the budget that would block it", func(t *testing.T, w *harness.World) {
		app := w.PinnedApp("held", w.WaitMachines("-workers", 1)...)
		manifest = manifest.Without("AKSMachineTemplate", "-workers").Edit(aksPool, "-workers", "spec: {templateRef: null, machine: {vmSize: Standard_D8s_v5}}")
		planned := applyAsPlanned(w, manifest, app.DeleteBudget)
		require.Len(t, planned.Changes, 1)
		assert.Equal(t, &plan.Drain{AgentPool: "workers", Nodes: 1, Policy: "podDisruptionBudgets: Respect", Budgets: []string{app.Budget}}, planned.Changes[0].Drain)
		assert.Equal(t, []string{"AKSMachineTemplate " + w.Namespace + "/" + w.Name + "-workers"}, planned.Removed)
	})

	step(t, w, "a pool that has left the manifests", func(t *testing.T, w *harness.World) {
		planned := applyAsPlanned(w, manifest.Without("", "-workers"), func() {
			w.Delete("MachinePool", "-workers")
			w.WaitGone(aksPool, "-workers")
		})
		require.Len(t, planned.Changes, 1)
		assert.Equal(t, plan.Delete, planned.Changes[0].Action)
	})

	step(t, w, "a Cluster that the manifests do not hold", func(t *testing.T, w *harness.World) {
		notes := planOf(w, groupOnly(w.Named(w.Name+"-other"))).Notes
		require.Len(t, notes, 1)
		assert.Contains(t, notes[0], "Cluster "+w.Namespace+"/"+w.Name+": The management cluster has it")
	})
}
