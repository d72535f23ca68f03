package aks

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

const (
	poolTestGroup   = "/subscriptions/" + azuretest.SubscriptionID + "/resourceGroups/pools"
	poolTestNetwork = poolTestGroup + "/providers/Microsoft.Network/virtualNetworks/net"
)

// poolBench is one AKSMachinePool in a simulated cluster, driven as its controller drives it.
type poolBench struct {
	*testing.T
	sim    *azuresim.Simulator
	client *Client
	ref    ClusterRef
	spec   PoolSpec
}

func newPoolBench(t *testing.T, behaviour azuresim.Behaviour) *poolBench {
	sim, session := azuretest.Start(t, azuresim.Options{OperationTime: time.Millisecond})
	sim.SetBehaviour(azuretest.SubscriptionID, behaviour)
	aksClient, err := For(session)
	require.NoError(t, err)
	b := &poolBench{T: t, sim: sim, client: aksClient, ref: ClusterRef{Group: "pools", Name: "c", OwnerTag: "ns/c"}}
	b.spec = PoolSpec{OwnerTag: "ns/c", Owner: "c-work", BaseName: "work", Label: "c-work", Shape: &infrav1.AKSMachineShape{VMSize: "Standard_D4ds_v5"}}

	b.admin(poolTestGroup+"?api-version=2021-04-01", `{"location": "eastus"}`)
	b.admin(poolTestNetwork+"?api-version=2025-03-01", `{"location": "eastus", "properties": {"addressSpace": {"addressPrefixes": ["127.8.0.0/16"]},
		"subnets": [{"name": "a", "properties": {"addressPrefix": "127.8.1.0/24"}}, {"name": "b", "properties": {"addressPrefix": "127.8.2.0/24"}}]}}`)
	b.admin(aksClient.ClusterID(b.ref)+"?api-version="+apiVersion, `{"location": "eastus", "tags": {"capstan-cluster": "ns/c"},
		"identity": {"type": "SystemAssigned"}, "properties": {"dnsPrefix": "c", "kubernetesVersion": "1.34.2",
		"windowsProfile": {"adminUsername": "ops", "adminPassword": "Never-used-1234"},
		"agentPoolProfiles": [{"name": "system", "mode": "System", "count": 1, "vmSize": "Standard_D4s_v5"}]}}`)
	return b
}

func (b *poolBench) admin(path, body string) {
	b.Helper()
	status, answer, err := b.sim.Admin(b.Context(), http.MethodPut, path, body)
	require.NoError(b, err)
	require.Less(b, status, 300, "%s", answer)
	b.settle(nil)
}

func (b *poolBench) byHand(name, properties string) {
	b.admin(PoolID(b.client.ClusterID(b.ref), name)+"?api-version="+apiVersion, `{"properties": `+properties+`}`)
}

func (b *poolBench) settle(err error) {
	b.Helper()
	require.NoError(b, err)
	require.NoError(b, b.sim.Settle(b.Context()))
}

func (b *poolBench) read(name string) Pool {
	b.Helper()
	cluster, err := b.client.Cluster(b.Context(), b.ref, azure.Fresh)
	require.NoError(b, err)
	pools, err := cluster.Pools()
	require.NoError(b, err)
	i := slices.IndexFunc(pools, func(p Pool) bool { return p.Name == name })
	require.GreaterOrEqual(b, i, 0, "no pool %s", name)
	return pools[i]
}

func (b *poolBench) create(revision int, predecessor *Pool) Pool {
	b.Helper()
	b.settle(errOf(b.client.CreatePool(b.Context(), b.ref, b.spec, revision, predecessor, PoolChange{Count: new(int32(1))})))
	pool := b.read(b.spec.Name(revision))
	require.Empty(b, b.converge(pool.Name), "a new pool needed an update")
	return pool
}

// converge makes at most one write, shows that no other is needed, and returns the fields that it changed.
func (b *poolBench) converge(name string) (changed []string) {
	b.Helper()
	for attempt := range 2 {
		pool := b.read(name)
		diff, err := b.spec.Diff(pool)
		require.NoError(b, err)
		if b.spec.Applied = diff.Pending; len(diff.Changes) == 0 {
			break
		}
		require.Zero(b, attempt, "still different after a write: %v", diff.Changes)
		changed, _, err = b.client.UpdatePool(b.Context(), b.ref, b.spec, pool, PoolChange{Settings: true})
		b.settle(err)
		b.spec.Applied = diff.Sent
	}
	return changed
}

func poolField(pool Pool, path string) string {
	document, _ := json.Marshal(pool.properties)
	found, _ := mergepatch.Parse(document).LookUp("/" + path)
	return string(found)
}

func fromYAML[T any](t *testing.T, document string) T {
	var parsed T
	require.NoError(t, yaml.UnmarshalStrict([]byte(document), &parsed))
	return parsed
}

// poolFieldCase is a field set, changed and cleared: two manifests, and Azure's value after each of the three.
type poolFieldCase struct {
	path, set, changed string
	want               [3]string
}

func TestEveryInPlacePoolFieldConverges(t *testing.T) {
	for name, behaviour := range map[string]azuresim.Behaviour{"omitted fields are kept": {}, "omitted fields are reset": {ResetOmittedFields: true, AKSOmitsETags: true}} {
		t.Run(name, func(t *testing.T) {
			b := newPoolBench(t, behaviour)
			b.create(1, nil)
			for _, c := range []poolFieldCase{
				{"mode", "mode: System", "mode: User", [3]string{`"System"`, `"User"`, `"User"`}},
				{"nodeLabels/team", "nodeLabels: {team: a}", "nodeLabels: {team: A}", [3]string{`"a"`, `"A"`, ""}},
				{"tags/team", "tags: {team: a}", `tags: {team: ""}`, [3]string{`"a"`, `""`, ""}},
				{"nodeTaints", "nodeTaints: [{key: k, value: v, effect: NoSchedule}]", "nodeTaints: [{key: example.com/k, effect: NoExecute}]",
					[3]string{`["k=v:NoSchedule"]`, `["example.com/k=:NoExecute"]`, ""}},
				{"upgradeSettings/maxSurge", `upgrade: {maxSurge: "2"}`, "upgrade: {maxSurge: 33%}", [3]string{`"2"`, `"33%"`, `"10%"`}},
				{"upgradeSettings/maxUnavailable", `upgrade: {maxUnavailable: "2"}`, "upgrade: {maxUnavailable: 33%}", [3]string{`"2"`, `"33%"`, `"0"`}},
				{"upgradeSettings/undrainableNodeBehavior", "upgrade: {undrainableNodeBehavior: Schedule}", "upgrade: {undrainableNodeBehavior: Cordon}",
					[3]string{`"Schedule"`, `"Cordon"`, `"Schedule"`}},
				{"localDNSProfile/mode", "patch: {properties: {localDNSProfile: {mode: Preferred}}}", "patch: {properties: {localDNSProfile: {mode: Required}}}",
					[3]string{`"Preferred"`, `"Required"`, ""}},
				{"upgradeSettings/drainTimeoutInMinutes", "upgrade: {drainTimeoutMinutes: 5}", "upgrade: {drainTimeoutMinutes: 60}", [3]string{"5", "60", "30"}},
				{"upgradeSettings/nodeSoakDurationInMinutes", "upgrade: {nodeSoakMinutes: 5}", "upgrade: {nodeSoakMinutes: 9}", [3]string{"5", "9", "0"}},
				{"scaleDownMode", "patch: {properties: {scaleDownMode: Delete}}", "patch: {properties: {scaleDownMode: Deallocate}}",
					[3]string{`"Delete"`, `"Deallocate"`, `"Delete"`}},
				{"securityProfile/enableVTPM", "patch: {properties: {securityProfile: {enableVTPM: false}}}",
					"patch: {properties: {securityProfile: {enableVTPM: true}}}", [3]string{"false", "true", "false"}},
			} {
				for i, manifest := range []string{c.set, c.changed, "{}"} {
					b.spec.Spec = fromYAML[infrav1.AKSMachinePoolSpec](t, manifest)
					changed := b.converge("work")
					assert.Equal(t, c.want[i], poolField(b.read("work"), c.path), "%s with %s", c.path, manifest)
					if i == 1 {
						assert.Equal(t, []string{strings.ReplaceAll(c.path, "/", ".")}, changed)
					}
				}
			}
		})
	}
}

func TestEveryShapeFieldConvergesByReplacement(t *testing.T) {
	b := newPoolBench(t, azuresim.Behaviour{})
	subnet := func(name string) string { return `"` + poolTestNetwork + "/subnets/" + name + `"` }
	pool := b.create(1, nil)
	for _, c := range []poolFieldCase{
		{"vmSize", "vmSize: Standard_D8s_v5", "vmSize: Standard_D2s_v5", [3]string{`"Standard_D8s_v5"`, `"Standard_D2s_v5"`, `"Standard_D4ds_v5"`}},
		{"availabilityZones", `zones: ["2", "1"]`, `zones: ["3"]`, [3]string{`["1","2"]`, `["3"]`, ""}},
		{"osSKU", "osSKU: AzureLinux", "{osType: Windows, osSKU: Windows2022}", [3]string{`"AzureLinux"`, `"Windows2022"`, `"Ubuntu"`}},
		{"osDiskSizeGB", "osDisk: {sizeGB: 64}", "osDisk: {sizeGB: 100}", [3]string{"64", "100", poolField(pool, "osDiskSizeGB")}},
		{"osDiskType", "osDisk: {type: Managed}", "osDisk: {type: Ephemeral}", [3]string{`"Managed"`, `"Ephemeral"`, poolField(pool, "osDiskType")}},
		{"nodeTaints", "spot: {}", `spot: {maxPrice: "0.05123", evictionPolicy: Deallocate}`,
			[3]string{`["kubernetes.azure.com/scalesetpriority=spot:NoSchedule"]`, `["kubernetes.azure.com/scalesetpriority=spot:NoSchedule"]`, ""}},
		{"vnetSubnetID", "subnetID: " + subnet("a"), "subnetID: " + subnet("b"), [3]string{subnet("a"), subnet("b"), ""}},
		{"podSubnetID", "podSubnetID: " + subnet("a"), "podSubnetID: " + subnet("b"), [3]string{subnet("a"), subnet("b"), ""}},
		{"maxPods", "maxPods: 50", "maxPods: 110", [3]string{"50", "110", "250"}},
		{"kubeletConfig/cpuCfsQuota", "kubelet: {cpuCFSQuota: false}", `kubelet: {cpuCFSQuota: true, cpuManagerPolicy: static, cpuCFSQuotaPeriod: 50ms,
  imageGCHighThreshold: 90, imageGCLowThreshold: 70, topologyManagerPolicy: restricted, allowedUnsafeSysctls: [net.*, kernel.msg*],
  failSwapOn: false, containerLogMaxSizeMB: 20, containerLogMaxFiles: 3, podMaxPids: 999}`, [3]string{"false", "true", ""}},
		{"enableEncryptionAtHost", "encryptionAtHost: true", `{encryptionAtHost: true, fips: true, ultraSSD: true, nodePublicIP: true, zones: ["1"]}`,
			[3]string{"true", "true", poolField(pool, "enableEncryptionAtHost")}},
		{"linuxOSConfig/swapFileSizeMB", "patch: {properties: {linuxOSConfig: {swapFileSizeMB: 1}}}",
			"patch: {properties: {linuxOSConfig: {swapFileSizeMB: 2}}}", [3]string{"1", "2", ""}},
	} {
		for i, manifest := range []string{c.set, c.changed, "{}"} {
			shape := fromYAML[infrav1.AKSMachineShape](t, manifest)
			shape.VMSize = cmp.Or(shape.VMSize, "Standard_D4ds_v5")
			b.spec.Shape = &shape
			hash, err := ShapeHash(shape)
			require.NoError(t, err)
			require.NotEqual(t, pool.Shape, hash, "%s would replace nothing", manifest)

			old := pool
			pool = b.create(old.Revision+1, &old)
			b.settle(errOf(b.client.DeletePool(t.Context(), b.ref, old, false)))
			assert.Equal(t, hash, pool.Shape, "%s would replace the pool again", manifest)
			assert.Equal(t, c.want[i], poolField(pool, c.path), manifest)
			differences, err := b.spec.ShapeDiff(pool)
			require.NoError(t, err)
			assert.Empty(t, differences, manifest)
		}
	}
}

func TestWhatOthersPutOnAPoolStays(t *testing.T) {
	b := newPoolBench(t, azuresim.Behaviour{})
	b.byHand("work", `{"mode": "User", "count": 2, "vmSize": "Standard_D4ds_v5", "maxPods": 60, "availabilityZones": ["1"],
		"tags": {"cost": "7"}, "nodeLabels": {"theirs": "x"}, "nodeTaints": ["theirs=x:NoSchedule"]}`)
	b.spec.Shape.Zones = []infrav1.Zone{"1"}
	_, _, err := b.client.UpdatePool(t.Context(), b.ref, b.spec, b.read("work"), PoolChange{Adopt: true})
	b.settle(err)
	for _, manifest := range []string{"{nodeTaints: [{key: ours, effect: NoSchedule}], nodeLabels: {ours: x}, tags: {ours: x}}", "{}"} {
		b.spec.Spec = fromYAML[infrav1.AKSMachinePoolSpec](t, manifest)
		require.NotEmpty(t, b.converge("work"))
	}
	adopted := b.read("work")
	hash, err := ShapeHash(*b.spec.Shape)
	require.NoError(t, err)
	require.Equal(t, hash, adopted.Shape, "a pool that fits its manifest would be replaced")
	require.True(t, adopted.OwnedBy("ns/c", "c-work"))
	require.EqualValues(t, 2, adopted.Count)

	b.spec.Shape = &infrav1.AKSMachineShape{VMSize: "Standard_D8ds_v5"}
	successor := b.create(2, &adopted)
	for _, pool := range []Pool{adopted, successor} {
		assert.Equal(t, "60", poolField(pool, "maxPods"))
		assert.Equal(t, `"7"`, poolField(pool, "tags/cost"))
		assert.Equal(t, `["theirs=x:NoSchedule"]`, poolField(pool, "nodeTaints"))
		assert.JSONEq(t, `{"theirs": "x", "capstan.cluster.x-k8s.io/pool": "c-work"}`, poolField(pool, "nodeLabels"))
	}
	assert.Empty(t, successor.Zones, "zones that the manifest cleared")
}

func TestNoStaleCountIsSent(t *testing.T) {
	b := newPoolBench(t, azuresim.Behaviour{})
	stale := b.create(1, nil)
	update := func(change PoolChange) error {
		_, _, err := b.client.UpdatePool(t.Context(), b.ref, b.spec, stale, change)
		return err
	}
	for _, bounds := range []infrav1.AKSAutoscaling{{MinCount: 1, MaxCount: 5}, {MinCount: 0, MaxCount: 9}} {
		b.settle(update(PoolChange{Autoscaling: &bounds}))
		require.Equal(t, &bounds, b.read("work").Autoscaling)
	}
	require.NoError(t, b.sim.Act(azuresim.Action{Action: "autoscale", ID: stale.ID, Count: 4}))
	b.settle(update(PoolChange{Settings: true}))
	b.settle(update(PoolChange{StopAutoscaler: true}))
	require.True(t, azure.IsBusy(update(PoolChange{Count: new(int32(2))})), "a count decided from a stale read")

	pool := b.read("work")
	require.Nil(t, pool.Autoscaling)
	require.EqualValues(t, 4, pool.Count)
}
