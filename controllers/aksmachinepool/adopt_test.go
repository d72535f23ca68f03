package aksmachinepool

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// adoptingRig has an agent pool that was made by hand, and a manifest that names it.
func adoptingRig(t *testing.T, properties string) *rig {
	r := newRig(t)
	r.createCluster()
	r.admin(http.MethodPut, clusterID+"/agentPools/workers", `{"properties": {"count": 1, "vmSize": "Standard_D4s_v5", `+properties+`}}`)
	r.patch(&infrav1.AKSControlPlane{}, clusterName, "spec: {adoption: Confirmed}")
	r.addPool("workers", 1, "")
	return r
}

func (r *rig) vanish(agentPool string) {
	r.writes()
	r.events()
	r.admin(http.MethodDelete, clusterID+"/agentPools/"+agentPool, "")
	r.clock.Step(r.SyncPeriod)
}

func TestAPoolThatCapstanCannotManageIsRefusedByName(t *testing.T) {
	for properties, want := range map[string]string{
		`"mode": "User", "type": "VirtualMachines"`: "type VirtualMachines",
		`"mode": "Gateway"`:                         "mode Gateway",
	} {
		t.Run(want, func(t *testing.T) {
			r := adoptingRig(t, properties)
			r.writes()
			for _, stage := range []string{"Observe", "Confirmed"} {
				r.patch(&infrav1.AKSControlPlane{}, clusterName, "spec: {adoption: "+stage+"}")
				r.until("workers", infrav1.ReadyCondition, "False AgentPoolUnsupported", want)
			}
			r.remove(r.pool("workers"))
			r.requireGone("workers")
			assert.Empty(t, r.writes())
		})
	}
}

func TestAVanishedPoolIsMadeAgainWithAWarningIfTheManifestCanRebuildIt(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *rig{
		"Capstan's own":              func(t *testing.T) *rig { return runningRig(t, 1, "") },
		"an empty one":               func(t *testing.T) *rig { return runningRig(t, 0, "") },
		"adopted, with the defaults": func(t *testing.T) *rig { return adoptingRig(t, `"mode": "User"`) },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			r.requireReady("workers")
			r.vanish("workers")
			r.requireReady("workers")
			assert.Equal(t, []string{"PUT workers"}, r.writes())
			events := r.events()
			assert.Equal(t, 1, strings.Count(events, "Warning AgentPoolGone Agent pool workers was deleted outside Capstan"))
			assert.Equal(t, 1, strings.Count(events, "Normal Resolved AgentPoolGone"))

			r.edit("workers", "{machine: {vmSize: Standard_D8s_v5}}")
			r.requireReady("workers")
			r.passes(2)
			assert.NotContains(t, r.events(), "Warning", "Capstan's own deletion")
		})
	}
}

func TestAVanishedAdoptedPoolIsNotRebuiltWithoutItsSettings(t *testing.T) {
	const settings = `"mode": "User", "availabilityZones": ["1", "2"], "osDiskSizeGB": 256, "nodeTaints": ["gpu=yes:NoSchedule"], "nodeLabels": {"team": "a"}`
	for name, wayOut := range map[string]func(*rig){
		"declaring them": func(r *rig) {
			r.edit("workers", `{machine: {osDisk: {sizeGB: 256}}, nodeLabels: {team: a}, nodeTaints: [{key: gpu, effect: NoSchedule}]}`)
			r.until("workers", infrav1.ReadyCondition, "again: availabilityZones. ")
			r.patch(&clusterv1.MachinePool{}, "workers", `spec: {failureDomains: ["1", "2"]}`)
		},
		"doing without": func(r *rig) {
			r.patch(&infrav1.AKSMachinePool{}, "workers", "metadata: {annotations: {"+infrav1.InheritedFieldsAnnotation+": null}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := adoptingRig(t, settings)
			r.requireReady("workers")
			r.edit("workers", "{machine: {vmSize: Standard_D8s_v5}}")
			r.requireReady("workers")
			r.vanish(r.pool("workers").Status.Pools[0].Name)
			r.restart()
			r.until("workers", infrav1.ReadyCondition, "False AgentPoolGone", "again: availabilityZones, osDiskSizeGB, nodeTaints.gpu, nodeLabels.team. ")
			r.passes(3)
			assert.Empty(t, r.writes())
			assert.Empty(t, r.machines("workers"))
			assert.Contains(t, r.events(), "Warning AgentPoolGone")

			wayOut(r)
			r.requireReady("workers")
			assert.NotContains(t, r.pool("workers").Annotations, infrav1.InheritedFieldsAnnotation)
		})
	}
}
