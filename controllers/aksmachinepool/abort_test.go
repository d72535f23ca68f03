package aksmachinepool

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
)

// abortedRig has a pool whose upgrade to the image that its manifest asks for has been aborted.
func abortedRig(t *testing.T) *rig {
	r := runningRig(t, 2, "")
	r.play(azuresim.Action{Action: azuresim.PublishNodeImage, ID: clusterID})
	r.fault(azuresim.Fault{ID: "held", Method: "PUT|POST", Effect: azuresim.Hold})
	r.edit("workers", "{minimumNodeImageVersion: 202512.02.0}")
	r.abortNext()
	return r
}

func (r *rig) abortNext() {
	r.passes(2)
	require.Len(r, r.writes(), 1)
	r.admin(http.MethodPost, clusterID+"/agentPools/workers/abort", "")
	r.sim.ClearFaults("held")
	r.until("workers", infrav1.ReadyCondition, "False OperationAborted", "kubectl annotate --overwrite -n team aksmachinepool workers")
	// The troubles that came before the abort take a while to end.
	r.clock.Step(r.SyncPeriod)
	r.restart()
	r.requireAtRest("workers")
	assert.Contains(r, r.inAzure("workers"), `"provisioningState":"Canceled"`)
}

func TestAnAbortHoldsUntilTheManifestChangesOrTheUserResumes(t *testing.T) {
	const resume = "metadata: {annotations: {" + infrav1.ResumeAnnotation + `: "%d"}}`
	for name, resume := range map[string]func(r *rig, try int){
		"an edit":                        func(r *rig, try int) { r.edit("workers", fmt.Sprintf(`{nodeLabels: {try: "%d"}}`, try)) },
		"replicas":                       func(r *rig, try int) { r.scale("workers", 2+try) },
		"the annotation":                 func(r *rig, try int) { r.patch(&infrav1.AKSMachinePool{}, "workers", fmt.Sprintf(resume, try)) },
		"the control plane's annotation": func(r *rig, try int) { r.patch(&infrav1.AKSControlPlane{}, clusterName, fmt.Sprintf(resume, try)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := abortedRig(t)
			r.fault(azuresim.Fault{ID: "held", Method: "PUT", Effect: azuresim.Hold})
			resume(r, 1)
			r.abortNext()
			resume(r, 2)
			r.requireReady("workers")
			assert.NotContains(t, r.pool("workers").Annotations, "capstan.cluster.x-k8s.io/aborted")
		})
	}
}

func TestOnlyTheManifestEndsAnAbort(t *testing.T) {
	r := abortedRig(t)
	r.patch(&infrav1.CapstanCluster{}, clusterName, "spec: {tags: {team: shop}}")
	r.remove(&r.machines("workers")[0])
	r.passes(5)
	assert.Equal(t, []string{"PUT system"}, r.writes())

	r.remove(r.pool("workers"))
	r.requireGone("workers")
}

func TestAFailureFromBeforeTheManagerStartedIsExplained(t *testing.T) {
	r := runningRig(t, 1, "")
	r.fault(azuresim.Fault{Method: "PUT", Effect: azuresim.FailOperation, Code: "SubnetIsFull", Message: "No addresses are left.", Times: 1})
	r.scale("workers", 2)
	r.pass()
	r.restart()
	r.until("workers", infrav1.ReadyCondition, "False AgentPoolFailed", "SubnetIsFull: No addresses are left.")
	r.requireReady("workers")
	assert.Contains(t, r.events(), "Warning AgentPoolFailed Agent pool workers failed: SubnetIsFull")
}
