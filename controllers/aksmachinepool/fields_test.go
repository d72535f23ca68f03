package aksmachinepool

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func TestFailureDomainsGiveANewPoolItsZonesAndReplaceNone(t *testing.T) {
	r := runningRig(t, 1, "")
	r.patch(&clusterv1.MachinePool{}, "workers", `spec: {failureDomains: ["2", "1", "2"]}`)
	r.until("workers", infrav1.FieldsIgnoredCondition, "True NoEffect", "failureDomains: agent pool workers keeps the zones []")
	r.requireReady("workers")
	assert.Empty(t, r.writes())
	assert.Equal(t, 1, strings.Count(r.events(), "Warning NoEffect"))

	r.edit("workers", "{machine: {vmSize: Standard_D8s_v5}}")
	r.requireReady("workers")
	assert.Equal(t, []infrav1.Zone{"1", "2"}, r.pool("workers").Status.Pools[0].Zones)
	assert.Empty(t, r.says("workers", infrav1.FieldsIgnoredCondition))

	r.edit("workers", `{machine: {zones: ["3"]}}`)
	r.requireReady("workers")
	assert.Equal(t, []infrav1.Zone{"3"}, r.pool("workers").Status.Pools[0].Zones)
	assert.Contains(t, r.says("workers", infrav1.FieldsIgnoredCondition), "the machine shape's zones take their place")

	r.addPool("single", 1, "")
	r.patch(&clusterv1.MachinePool{}, "single", `spec: {template: {spec: {failureDomain: "2"}}}`)
	r.requireReady("single")
	assert.Equal(t, []infrav1.Zone{"2"}, r.pool("single").Status.Pools[0].Zones)
}

func TestDeallocateIsWarnedOfAndLeftToTheAutoscaler(t *testing.T) {
	for _, listed := range []bool{false, true} {
		t.Run(fmt.Sprint("stopped nodes are listed: ", listed), func(t *testing.T) {
			r := runningRig(t, 3, "{autoscaling: {minCount: 1, maxCount: 5}, patch: {properties: {scaleDownMode: Deallocate}}}")
			r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{ListDeallocatedMachines: listed})
			assert.Contains(t, r.says("workers", infrav1.FieldsIgnoredCondition), "scaleDownMode: Deallocate applies only")
			before := r.pool("workers").Spec.ProviderIDList

			for _, count := range []int{1, 3} {
				r.play(azuresim.Action{Action: azuresim.Autoscale, ID: clusterID + "/agentPools/workers", Count: count})
				r.passes(5)
				r.requireReady("workers")
				assert.EqualValues(t, count, r.replicas("workers"))
			}
			assert.Empty(t, r.writes())
			assert.Equal(t, before, r.pool("workers").Spec.ProviderIDList, "the same VMs came back")
		})
	}
}

func TestAShapeThatChangedInAzureIsReportedAndReplacesNothing(t *testing.T) {
	r := runningRig(t, 1, "machine: {vmSize: Standard_D4s_v5, osSKU: Ubuntu}")
	move := func(sku string) {
		r.admin(http.MethodPut, clusterID+"/agentPools/workers", `{"properties": {"mode": "User", "osSKU": "`+sku+`"}}`)
		r.clock.Step(r.SyncPeriod)
		r.requireReady("workers")
	}
	move("AzureLinux")
	assert.Contains(t, r.says("workers", infrav1.AzureDiffersCondition), `True ShapeChanged: osSKU: "AzureLinux" -> "Ubuntu"`)
	assert.Contains(t, r.events(), "Warning ShapeChanged")
	move("Ubuntu")
	assert.Empty(t, r.says("workers", infrav1.AzureDiffersCondition))
	assert.Empty(t, r.writes())
}

func TestAPoolWithoutAVersionSaysWhyItStays(t *testing.T) {
	r := runningRig(t, 1, "")
	r.admin(http.MethodPut, clusterID, `{"location": "eastus", "properties": {"kubernetesVersion": "1.35.1"}}`)
	r.clock.Step(r.SyncPeriod)
	r.until("workers", infrav1.ReadyCondition, "True Ready", "runs v1.34.2, and the control plane v1.35.1", "MachinePool workers has no version")
	assert.Empty(t, r.writes())
}

func TestASecurityPatchStartsNoImageUpgrade(t *testing.T) {
	r := runningRig(t, 1, "minimumNodeImageVersion: 202512.01.0")
	r.play(azuresim.Action{Action: azuresim.SecurityPatch, ID: clusterID})
	r.requireReady("workers")
	assert.Contains(t, r.pool("workers").Status.NodeImage.Current, "202512.01.0-2026.")
	assert.Empty(t, r.writes())
}

func TestAWindowsPoolNeedsAClusterWithAnAdministrator(t *testing.T) {
	const windows = "machine: {vmSize: Standard_D4s_v5, osType: Windows}"
	t.Run("without", func(t *testing.T) {
		r := runningRig(t, 0, "")
		r.addPool("win", 1, windows)
		r.until("win", infrav1.ReadyCondition, "False AgentPoolInvalid", "spec.windows")
		assert.Empty(t, r.writes())
	})
	t.Run("with", func(t *testing.T) {
		r := newRig(t)
		password, err := aks.NewPassword("Never-used-1234", "")
		require.NoError(t, err)
		r.createClusterWith(aks.ClusterSpec{WindowsPassword: password, AKSClusterSettings: infrav1.AKSClusterSettings{Windows: infrav1.AKSWindows{AdminUsername: "ops"}}})
		r.addPool("win", 1, windows)
		r.requireReady("win")
		assert.Equal(t, "windows", r.node(r.machines("win")[0]).Labels[corev1.LabelOSStable])
	})
}

func TestAutoProvisionedNodesAreLeftAlone(t *testing.T) {
	r := newRig(t)
	r.createClusterWith(aks.ClusterSpec{AKSClusterSettings: infrav1.AKSClusterSettings{NodeProvisioning: infrav1.AKSNodeProvisioning{Mode: "Auto"}}})
	r.addPool("workers", 1, "")
	r.play(azuresim.Action{Action: azuresim.AutoProvision, ID: clusterID})
	r.guest.Join("lookalike", "azure://"+groupID+"/providers/Microsoft.Compute/virtualMachines/lookalike",
		map[string]string{agentPoolLabel: "workers", karpenterLabel: "own"})
	r.guest.Guard("lookalike")
	r.requireReady("workers")
	assert.Len(t, r.machines("workers"), 1)

	r.remove(r.pool("workers"))
	r.requireGone("workers")
	for _, name := range []string{"lookalike", "aks-default-00001"} {
		assert.False(t, r.guest.Node(name).Spec.Unschedulable, name)
	}
}

func TestASettingThatTheLivePoolCannotTakeIsNamed(t *testing.T) {
	r := adoptingRig(t, `"mode": "User", "scaleSetPriority": "Spot"`)
	r.requireReady("workers")
	r.writes()
	r.edit("workers", `{upgrade: {maxUnavailable: "1"}}`)
	r.until("workers", infrav1.ReadyCondition, "False AgentPoolInvalid", "Spot pool")
	r.scale("workers", 2)
	r.passes(3)
	assert.Len(t, r.machines("workers"), 2)
}
