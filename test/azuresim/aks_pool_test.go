package azuresim

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

const basePool = `{"properties": {"mode": "User", "count": 2, "vmSize": "Standard_D2s_v3"}}`

var (
	systemID  = clusterID + "/agentPools/system"
	workersID = clusterID + "/agentPools/workers"
)

func poolWith(properties string) string { return merged(basePool, `{"properties": {`+properties+`}}`) }

func (w *world) machines(poolID string) []string {
	w.t.Helper()
	return namesIn(w.get(poolID + "/machines").objects("value"))
}

func TestPoolFillsDropsAndKeeps(t *testing.T) {
	w := newAKSWorld(t)
	require.Equal(t, "GetAgentPool_NotFound", w.refused("404 NotFound", http.MethodGet, workersID, "").body.text("subcode"))
	pool := w.put(workersID, poolWith(`"scaleSetPriority": "Regular", "spotMaxPrice": -1, "availabilityZones": ["1", "2"],
		"tags": {"a": "1"}, "nodeLabels": {"example.com/b": "2"}, "nodeTaints": ["c=3:NoSchedule"]`)).body.object("properties")
	require.Equal(t, 250, pool.number("maxPods"))
	require.Equal(t, 128, pool.number("osDiskSizeGB"))
	require.False(t, pool.has("scaleSetPriority") || pool.has("spotMaxPrice"))
	require.Regexp(t, `^aks-workers-\d{8}-vmss000001$`, w.machines(workersID)[0])

	w.behave(Behaviour{ResetOmittedFields: true})
	w.put(workersID, basePool)
	host := w.guests.hosts()[2]
	require.Regexp(t, `/resourceGroups/MC_rg_aks_westeurope/.*-vmss/virtualMachines/2$`, host.ID)
	require.Equal(t, "2", host.Zone)
	require.Equal(t, "2", host.Labels["example.com/b"])
	require.Equal(t, []string{"c=3:NoSchedule"}, host.Taints)

	pool = w.put(workersID, poolWith(`"tags": {}, "nodeLabels": {}, "nodeTaints": []`)).body.object("properties")
	require.False(t, pool.has("tags") || pool.has("nodeLabels") || pool.has("nodeTaints"))
	require.Empty(t, w.guests.hosts()[2].Taints)
}

func TestPoolRefusals(t *testing.T) {
	w := newAKSWorld(t)
	for properties, want := range map[string]string{
		`"mode": ""`:                                           "400 InvalidParameter",
		`"mode": "System", "count": 0`:                         "400 InvalidParameter",
		`"mode": "System", "scaleSetPriority": "Spot"`:         "400 InvalidParameter",
		`"scaleSetPriority": "Spot", "spotMaxPrice": 0.123456`: "400 InvalidParameter",
		`"osType": "Windows"`:                                  "400 InvalidParameter",
		`"minCount": 1`:                                        "400 InvalidParameter",
		`"nodeTaints": ["bare"]`:                               "400 InvalidParameter",
		`"vmSize": "Standard_Huge"`:                            "400 VMSizeNotSupported",
		`"availabilityZones": ["4"]`:                           "400 AvailabilityZoneNotSupported",
		`"nodeLabels": {"kubernetes.azure.com/mode": "x"}`:     "400 InvalidNodeLabelKey",
		`"vnetSubnetID": "` + subnetID + `"`:                   "400 SubnetNotFound",
		`"osDiskType": "Ephemeral", "osDiskSizeGB": 500`:       "400 VMCannotFitEphemeralOSDisk",
	} {
		w.refused(want, http.MethodPut, workersID, poolWith(properties))
	}
	w.put(workersID, basePool)
	for _, fixed := range []string{`"vmSize": "Standard_D4s_v3"`, `"maxPods": 30`, `"availabilityZones": ["1"]`, `"scaleSetPriority": "Spot"`, `"osDiskSizeGB": 64`} {
		w.refused("400 PropertyChangeNotAllowed", http.MethodPut, workersID, poolWith(fixed))
	}
	w.refused("400 OperationNotAllowed", http.MethodDelete, systemID, "")
	w.refused("400 OperationNotAllowed", http.MethodPut, systemID, basePool)

	w.behave(Behaviour{MutablePoolSettings: true, CoreQuota: 6})
	w.put(workersID, poolWith(`"osDiskSizeGB": 64`))
	w.refused("400 ErrCode_InsufficientVCPUQuota", http.MethodPut, workersID, poolWith(`"count": 3`))
}

func TestBusyRules(t *testing.T) {
	w := newAKSWorld(t)
	w.fault(Fault{Method: "PUT", Path: "workers$", Effect: Hold})
	held := w.put(workersID, basePool)
	w.refused("409 OperationNotAllowed", http.MethodPut, workersID, basePool)
	w.refused("409 OperationNotAllowed", http.MethodPut, clusterID, baseCluster)
	w.refused("409 OperationNotAllowed", http.MethodPost, workersID+"/deleteMachines", `{"machineNames": ["a"]}`)
	w.put(clusterID+"/agentPools/other", basePool)

	w.do(http.MethodPost, workersID+"/abort", "")
	require.Equal(t, "Canceled", w.outcome(held).text("status"))
	require.Equal(t, "Canceled", w.get(workersID).text(statePath))
	w.refused("409 OperationNotAllowed", http.MethodPost, workersID+"/abort", "")

	held = w.put(workersID, basePool)
	w.behave(Behaviour{DeleteWaitsForOperations: true})
	w.refused("409 OperationNotAllowed", http.MethodDelete, clusterID, "")
	w.behave(Behaviour{ClusterDeleteDrains: true})
	w.do(http.MethodDelete, clusterID, "")
	require.Equal(t, "AKSOperationPreemptedByDelete", w.outcome(held).text("error.code"))
	require.Len(t, w.guests.drained, 3)
}

func TestPoolDeletionHonoursPDBsUnlessTold(t *testing.T) {
	w := newAKSWorld(t)
	w.put(workersID, basePool)
	w.guests.stuck = []string{"shop/web-0"}
	failure := w.outcome(w.do(http.MethodDelete, workersID+"?ignore-pod-disruption-budget=false", ""))
	require.Equal(t, "DeleteVMSSAgentPoolFailed", failure.text("error.code"))
	require.Regexp(t, "PodDrainFailure.*shop/web-0", failure.text("error.message"))
	require.Equal(t, "Failed", w.get(workersID).text(statePath))

	w.behave(Behaviour{BlockedDeleteLeavesSucceeded: true, DrainMinutes: 1})
	w.do(http.MethodDelete, workersID, "")
	require.Equal(t, "Succeeded", w.get(workersID).text(statePath))
	require.Len(t, w.guests.hosts(), 3)

	w.do(http.MethodDelete, workersID+"?ignore-pod-disruption-budget=true", "")
	require.False(t, w.holds(workersID))
	require.Len(t, w.guests.hosts(), 1)
}

func TestBlockedDrainsFailScaleDownsAndUpgrades(t *testing.T) {
	w := newAKSWorld(t)
	w.put(workersID, basePool)
	names := w.machines(workersID)
	w.guests.stuck = []string{"shop/web-0"}
	w.behave(Behaviour{DrainMinutes: 1})
	require.Equal(t, "Failed", w.outcome(w.put(workersID, poolWith(`"count": 1`))).text("status"))
	w.behave(Behaviour{DrainMinutes: 1, ScaleDownIgnoresPDBs: true, ScaleDownOldestFirst: true})
	w.put(workersID, poolWith(`"count": 1`))
	require.Equal(t, names[1:], w.machines(workersID))

	w.behave(Behaviour{DrainMinutes: 1})
	require.NoError(t, w.Act(Action{Action: PublishNodeImage, ID: clusterID}))
	latest := w.get(workersID + "/upgradeProfiles/default").text("properties.latestNodeImageVersion")
	require.NotEqual(t, latest, w.get(workersID).text(imagePath))
	require.Equal(t, "UpgradeFailed", w.outcome(w.do(http.MethodPost, workersID+"/upgradeNodeImageVersion", "")).text("error.code"))

	w.guests.stuck = nil
	w.put(workersID, poolWith(`"count": 1`))
	require.Equal(t, names[1:], w.machines(workersID))
	require.Equal(t, latest, w.guests.hosts()[1].Labels["kubernetes.azure.com/node-image-version"])
}

func TestDeleteMachines(t *testing.T) {
	w := newAKSWorld(t)
	w.put(workersID, basePool)
	names, action := w.machines(workersID), workersID+"/deleteMachines"
	w.refused("400 InvalidParameter", http.MethodPost, action, `{"machineNames": ["unknown"]}`)
	w.refused("400 OperationNotAllowed", http.MethodPost, systemID+"/deleteMachines", `{"machineNames": ["`+w.machines(systemID)[0]+`"]}`)

	w.do(http.MethodPost, action, `{"machineNames": ["`+names[0]+`"]}`)
	require.Equal(t, names[1:], w.machines(workersID))
	require.Equal(t, 1, w.get(workersID).number(countPath))

	w.behave(Behaviour{DeleteMachinesKeepsCount: true, IgnoreUnknownMachines: true})
	w.do(http.MethodPost, action, `{"machineNames": ["`+names[0]+`", "`+names[1]+`"]}`)
	require.Len(t, w.machines(workersID), 1)
	require.NotContains(t, w.machines(workersID), names[1])
	require.Empty(t, w.guests.drained)
}

func TestAutoscaledPool(t *testing.T) {
	w := newAKSWorld(t)
	const on = `"enableAutoScaling": true, "minCount": 1, "maxCount": 5`
	w.put(workersID, basePool)
	w.refused("400 InvalidParameter", http.MethodPut, workersID, poolWith(on+`, "count": 3`))
	w.put(workersID, poolWith(on))
	require.NoError(t, w.Act(Action{Action: Autoscale, ID: workersID, Count: 4}))
	w.put(workersID, `{"properties": {"mode": "User", `+on+`}}`)
	require.Len(t, w.machines(workersID), 4)

	w.behave(Behaviour{IgnoreAutoscaledCount: true})
	require.Equal(t, 4, w.put(workersID, poolWith(on)).body.number(countPath))
	w.behave(Behaviour{})
	require.Equal(t, 2, w.put(workersID, poolWith(on)).body.number(countPath), "a stale count shrinks the pool")
	require.False(t, w.put(workersID, poolWith(`"enableAutoScaling": false`)).body.has("properties.minCount"))
}

func TestSpotPoolAndReplacedNodes(t *testing.T) {
	w := newAKSWorld(t)
	pool := w.put(workersID, poolWith(`"scaleSetPriority": "Spot"`)).body.object("properties")
	require.Equal(t, "spot", pool.object("nodeLabels")[spotLabel])
	require.Equal(t, []string{spotTaint}, pool.texts("nodeTaints"))
	require.Equal(t, "Delete", pool.text("scaleSetEvictionPolicy"))

	hosts := w.guests.hosts()
	require.Error(t, w.Act(Action{Action: Evict, ID: hosts[0].ID}))
	require.NoError(t, w.Act(Action{Action: Evict, ID: "azure://" + key(hosts[1].ID)}))
	require.NoError(t, w.Act(Action{Action: ReplaceNode, ID: hosts[2].ID}))
	require.Equal(t, 1, w.get(workersID).number(countPath))
	require.Regexp(t, "vmss000003$", w.machines(workersID)[0])
}

func TestAUserPoolStopsAndStartsWithItsCount(t *testing.T) {
	w := newAKSWorld(t)
	const stop = `"powerState": {"code": "Stopped"}`
	w.put(workersID, basePool)
	w.put(workersID, poolWith(stop))
	require.Zero(t, w.get(workersID).number(countPath))
	require.Empty(t, w.machines(workersID))

	w.put(workersID, poolWith(`"count": 0, "powerState": {"code": "Running"}`))
	require.Len(t, w.machines(workersID), 2)
	w.refused("400 OperationNotAllowed", http.MethodPut, systemID, poolWith(`"mode": "System", "vmSize": "`+w.get(systemID).text("properties.vmSize")+`", `+stop))
}
