package agentpool

import (
	"cmp"
	"fmt"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func (d *decision) explainAbort(pool *Pool) {
	d.plan.explain(infrav1.OperationAbortedReason, fmt.Sprintf(
		"The last operation on agent pool %s was aborted in Azure, so the pool is left as it is. %s", pool.Name, d.HowToResume))
}

func (d *decision) explainFailure(pool *Pool) {
	d.plan.explain(infrav1.AgentPoolFailedReason, fmt.Sprintf("Agent pool %s failed: %s", pool.Name, pool.Failure))
}

func (d *decision) explainPool(pool *Pool, step Step, size int32) {
	explain := func(reason, format string) { d.plan.explain(reason, fmt.Sprintf(format, pool.Name)) }
	_, versionAllowed := d.versionFrom(pool.TargetVersion)
	switch {
	case pool.Stopped:
		explain(infrav1.AgentPoolStoppedReason, "Agent pool %s is stopped")
	case pool.Upgrading() || step.UpgradeImage || (step.Update != nil && step.Update.Version != ""):
		explain(infrav1.AgentPoolUpgradingReason, "Agent pool %s is being upgraded")
	case d.demotesLastSystemPool(pool):
		explain(infrav1.LastSystemPoolReason, LastSystemPoolFormat)
	case pool.deleting() > 0 && len(step.Drain) == 0:
		explain(infrav1.LastSystemNodeReason, "The last node of System pool %s waits for another to be Ready")
	case pool.deleting() > 0 || len(step.DeleteMachines) > 0:
		explain(infrav1.AgentPoolScalingReason, "Removing nodes from agent pool %s")
	case step.Update != nil && step.Update.Count != nil:
		explain(infrav1.AgentPoolScalingReason, "Scaling agent pool %s")
	case step.Update != nil || pool.Busy:
		explain(infrav1.ProvisioningReason, "Azure is working on agent pool %s")
	case !versionAllowed:
		d.waitForControlPlane()
	case d.ClusterBusy && d.awaitsCluster(pool, size):
		explain(infrav1.AzureBusyReason, "Changes to agent pool %s wait for an operation on the cluster to end")
	case pool.System && d.Replicas == 0 && !d.followsAzure(pool):
		explain(infrav1.AgentPoolInvalidReason, KeepsOneNodeFormat)
	case pool.ready() < size:
		d.plan.explain(infrav1.AKSNodesNotReadyReason, fmt.Sprintf("%d of %d nodes are Ready%s", pool.ready(), size, unready(pool)))
	case d.wantsImage(pool):
		d.plan.explain(infrav1.NodeImageUnavailableReason, fmt.Sprintf("Node image %s is older than minimumNodeImageVersion, "+
			"and the latest that AKS offers is %s", pool.NodeImage, cmp.Or(d.LatestNodeImage, "unknown")))
	}
}

func (d *decision) awaitsCluster(pool *Pool, size int32) bool {
	return len(d.updates(pool, size, false)) > 0 || d.wantsImage(pool) || (!d.followsAzure(pool) && pool.remaining() != size)
}

func unready(pool *Pool) string {
	const shown = 5
	var names []string
	for _, node := range pool.Nodes {
		if !node.Ready && len(names) < shown {
			names = append(names, node.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; waiting for " + strings.Join(names, ", ")
}
