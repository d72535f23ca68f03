package aksmachinepool

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

// offers words what the cluster autoscaler reads of a pool.
func (r *rig) offers(pool string) string {
	status := r.pool(pool).Status
	gpus := status.Capacity["nvidia.com/gpu"]
	return fmt.Sprintf("cpu=%s memory=%s gpu=%s %s/%s", status.Capacity.Cpu(), status.Capacity.Memory(), &gpus, status.NodeInfo.OperatingSystem, status.NodeInfo.Architecture)
}

func TestCapacityNeedsNeitherANodeNorTheTemplate(t *testing.T) {
	r := runningRig(t, 0, "machine: {vmSize: Standard_NC6s_v3}")
	const gpuNode = "cpu=6 memory=112Gi gpu=1 linux/amd64"
	assert.Equal(t, gpuNode, r.offers("workers"))

	// A move drops the status.
	r.edit("workers", "{machine: null, templateRef: {name: pruned}}")
	moved := r.pool("workers")
	moved.Status = infrav1.AKSMachinePoolStatus{}
	require.NoError(t, r.api.Status().Update(t.Context(), moved))
	r.restart()
	r.until("workers", infrav1.TemplateAvailableCondition, "False NotFound")
	assert.Equal(t, gpuNode, r.offers("workers"))

	r.edit("workers", "{machine: {vmSize: Standard_D2ps_v5}, templateRef: null}")
	r.requireReady("workers")
	assert.Equal(t, "cpu=2 memory=8Gi gpu=0 linux/arm64", r.offers("workers"))
}

func TestCapacityThatCannotBeReadStaysUntilTheSizeChanges(t *testing.T) {
	r := runningRig(t, 1, "")
	r.fault(azuresim.Fault{Method: "GET", Path: "/skus", Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
	r.restart()
	r.requireReady("workers")
	assert.Equal(t, "cpu=4 memory=16Gi gpu=0 linux/amd64", r.offers("workers"))

	r.resize("workers", "Standard_D8s_v5")
	r.requireReady("workers")
	assert.Empty(t, r.pool("workers").Status.Capacity)
}

func TestScalingDownNamesWhatHoldsTheNodes(t *testing.T) {
	eitherRemoval(t, "", func(t *testing.T, r *rig, node string, start func(), _ string) {
		assert.Equal(t, "False NotScalingDown: ", r.says("workers", clusterv1.ScalingDownCondition))
		r.guest.Guard(node)
		start()
		r.until("workers", clusterv1.ScalingDownCondition, "True ScalingDown: Scaling down from 1 to 0 replicas", workloadtest.Budget)
	})
}

func TestScalingDownEndsAndIsNotSetForANodeThatComesBack(t *testing.T) {
	r := runningRig(t, 2, "")
	r.scale("workers", 1)
	r.until("workers", clusterv1.ScalingDownCondition, "True")
	r.requireReady("workers")
	assert.Contains(t, r.says("workers", clusterv1.ScalingDownCondition), "False")

	last := r.machines("workers")[0]
	r.guest.Guard(r.node(last).Name)
	r.remove(&last)
	r.until("workers", infrav1.DeletingCondition, workloadtest.Budget)
	assert.Contains(t, r.says("workers", clusterv1.ScalingDownCondition), "False")
}
