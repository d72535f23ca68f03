package aksmachinepool

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/workload"
)

// maxInspected is how many nodes a pass searches for pods that a budget holds.
const maxInspected = 20

// blamesDrain tells an upgrade that failed on a drain from one that failed for quota, say. AKS has worded it in several ways.
var blamesDrain = regexp.MustCompile(`(?i)drain|disruption budget|\bpdb\b`)

// upgrade is an upgrade that AKS is running or has left unfinished. The zero value is none.
type upgrade struct {
	progress string
	// blockers names the budgets that hold it, with their pods. It is empty if none is seen to.
	blockers string
}

// upgradeOf goes by the nodes, since Azure shows a version as current from the moment that it is asked for.
// https://github.com/Azure/AKS/issues/3558
func (r *Reconciler) upgradeOf(ctx context.Context, t target, seen snapshot, pool *agentPool) upgrade {
	if pool == nil || pool.Stopped || pool.Creating() || pool.deleting() {
		return upgrade{}
	}
	outdated := slices.DeleteFunc(slices.Clone(pool.nodes), func(n node) bool { return !pool.outdated(n) })
	if !pool.Upgrading() && (len(outdated) == 0 || !pool.unfinished()) {
		return upgrade{}
	}
	found := upgrade{progress: fmt.Sprintf("%d of %d nodes of agent pool %s have yet to be upgraded to v%s with image %s.",
		len(outdated), len(pool.nodes), pool.Name, pool.TargetVersion, pool.NodeImage)}
	held := heldNodes(outdated, blamesDrain.MatchString(poolState(t.spec, *pool).Failure))
	if len(held) == 0 || pool.Aborted() || seen.nodes == nil {
		return found
	}
	var outcome drain.Outcome
	remote, err := r.Clusters.Client(ctx, t.cluster)
	if err == nil {
		outcome, err = drain.Foresee(ctx, remote, held)
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).V(2).Info("Could not read the budgets", "cause", err.Error())
	}
	found.blockers = outcome.Message()
	return found
}

// heldNodes names the Nodes that AKS is draining. After a drain that failed it may have uncordoned them, and any can be the one.
func heldNodes(outdated []node, drainFailed bool) []string {
	var cordoned, all []string
	for _, n := range outdated {
		if n.node == nil {
			continue
		}
		if all = append(all, n.node.Name); n.node.Spec.Unschedulable {
			cordoned = append(cordoned, n.node.Name)
		}
	}
	if len(cordoned) == 0 && drainFailed {
		cordoned = all
	}
	return cordoned[:min(len(cordoned), maxInspected)]
}

// unfinished includes the resubmission of a failed upgrade, which Azure may call an update.
func (p agentPool) unfinished() bool {
	return p.Upgrading() || p.Failed() || p.State == "Updating" || (p.operation.Running && p.operation.LastFailure != nil)
}

func (p agentPool) outdated(n node) bool {
	return p.runs(n) && !n.deleting() && (aks.Newer(p.TargetVersion, n.kubelet()) || n.imageBefore(p.NodeImage))
}

// imageBefore disregards a security patch, which AKS applies in place and may leave out of the label.
func (n node) imageBefore(image string) bool {
	if n.node == nil {
		return false
	}
	own := n.node.Labels[nodeImageLabel]
	return agentpool.ImageOlder(own, image) && !strings.HasPrefix(image, own+"-")
}

// runs is false for a node that a scale-down has stopped, whose Node stays as it was.
func (p agentPool) runs(n node) bool {
	return !p.Deallocates() || n.node == nil || workload.Ready(n.node)
}

// kubelet returns the version that the node runs, or ran when Cluster API last saw it. It is empty if neither is known.
func (n node) kubelet() string {
	var reported string
	if n.node != nil {
		reported = n.node.Status.NodeInfo.KubeletVersion
	} else if n.member != nil && n.member.Machine != nil {
		reported = statusOf(n.member.Machine).version
	}
	parsed, err := version.ParseGeneric(reported)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%d.%d", parsed.Major(), parsed.Minor(), parsed.Patch())
}

// oldest returns the oldest version and image that the pool's nodes run. Azure speaks for a pool whose nodes do not.
func (p agentPool) oldest() (kubelet, image string) {
	image = p.NodeImage
	for _, n := range p.nodes {
		if !p.runs(n) {
			continue
		}
		if kubelet == "" || aks.Newer(kubelet, n.kubelet()) {
			kubelet = n.kubelet()
		}
		if p.unfinished() && n.imageBefore(image) {
			image = n.node.Labels[nodeImageLabel]
		}
	}
	return cmp.Or(kubelet, p.Version), image
}
