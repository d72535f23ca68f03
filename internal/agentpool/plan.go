// Package agentpool decides what to do with the agent pools of one AKSMachinePool.
package agentpool

import (
	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// Wanted is what the manifests ask of a pool.
type Wanted struct {
	// Shape is the hash of the nodes' shape, and empty while the template is missing.
	Shape string
	// Invalid says why nothing can be made from the manifest. Nodes are still added and removed.
	Invalid string
	Mode    infrav1.AKSPoolMode

	Replicas int32
	// ReplicasUndeclared means that Replicas is a default or our own note of the live count, not a user's wish.
	ReplicasUndeclared bool
	// ScaledExternally means that something other than AKS's autoscaler sets the count in Azure.
	ScaledExternally bool
	Autoscaling      *infrav1.AKSAutoscaling
	// AutoscalingCleared tells an autoscaler that was removed from the manifest from one that others turned on.
	AutoscalingCleared bool

	Replacement infrav1.AKSPoolReplacement

	// Undeclared names the settings of an adopted pool that the manifests lack. Without them it cannot be made again.
	Undeclared []string
	// HowToResume words the way out of an abort.
	HowToResume string

	Version          string
	MinimumNodeImage string
}

// AllPools stands for the agent pools of an AKSMachinePool that is deleted or superseded. No pool can have this name.
const AllPools = "*"

// Seen is the state of Azure and of the workload cluster.
type Seen struct {
	// Pools are this AKSMachinePool's agent pools, newest first.
	Pools []Pool
	// Draining names the pool whose drain has begun, or is AllPools.
	Draining string
	// Batches is what the last plan stored.
	Batches Batches
	// OtherSystemPool means that the cluster keeps a System pool whatever becomes of these.
	OtherSystemPool bool

	ControlPlaneVersion string
	// ClusterBusy means that an operation on the whole cluster is running.
	ClusterBusy     bool
	LatestNodeImage string
}

// Pool is one agent pool with its nodes.
type Pool struct {
	aks.Pool
	// Nodes are in the order of their creation.
	Nodes []Node
	// Busy means that an operation on the pool is running.
	Busy bool
	// Deleting means that Azure is deleting the pool.
	Deleting bool
	// Held means that its last operation was aborted, and that the manifest has not changed since.
	Held bool
	// Failure says why the last operation failed. It stays while that operation is tried again.
	Failure string
	// Refilled means that Azure answered the removal of named nodes by making others, and kept the count.
	Refilled bool
	// Drift names the settings that differ from the manifest, apart from count, autoscaler and version.
	Drift []string
}

// Node is one machine of an agent pool.
type Node struct {
	Name  string
	Ready bool
	// Outdated means that it runs an older version or image than its pool.
	Outdated bool
	// Deleting means that its Machine is being deleted.
	Deleting bool
	// MarkedForDeletion means that it was marked to go first in a scale-down.
	MarkedForDeletion bool
	// NeedsRemediation means that a MachineHealthCheck asks for it to be replaced.
	NeedsRemediation bool
}

// Plan is what to do next. The zero Plan, apart from Keep, means that all is as wanted.
type Plan struct {
	// Keep names the pool that stays, for now.
	Keep string
	// Create is a pool to make.
	Create *Creation
	// Steps holds the work on each existing pool that has any.
	Steps []Step
	// Draining names the pool that is on its way out, even while its drain is suspended.
	Draining string
	// Batches is to be stored before any step is taken.
	Batches Batches
	// Progress is that of a replacement.
	Progress *Progress
	// Replicas is the live count to write to the MachinePool.
	Replicas *int32
	// Replacing means that the pool spans, or is about to span, two agent pools.
	Replacing bool
	// Reason and Message say why the pool is not ready. They are empty if it is.
	Reason, Message string
}

// Creation is a new agent pool.
type Creation struct {
	Revision int
	// Predecessor names the pool that it replaces.
	Predecessor string
	aks.PoolChange
	// IfRefused replaces the predecessor's step when Azure refuses the new pool, so that it follows the replicas meanwhile.
	IfRefused *Step
}

// Step is the work on one agent pool.
type Step struct {
	Pool string
	// DeleteMachines names the nodes whose Machines are to be deleted.
	DeleteMachines []string
	// Drain names the deleting nodes to drain, and then to delete in Azure.
	Drain []string
	// Update is a write to the pool. An empty change resubmits it.
	Update *aks.PoolChange
	// Later are the writes that are due after it. Each is sent now if Azure refuses all those before it.
	Later []aks.PoolChange
	// UpgradeImage starts a node image upgrade, and ImageLater does so if Azure refuses all the writes.
	UpgradeImage, ImageLater bool
	// DeletePool drains the whole pool and deletes it.
	DeletePool bool
}

// Acts reports whether the plan changes anything.
func (p *Plan) Acts() bool { return p.Create != nil || len(p.Steps) > 0 || p.Replicas != nil }

// explain keeps the first reason given, so callers go from the most pressing to the least.
func (p *Plan) explain(reason, message string) {
	if p.Reason == "" {
		p.Reason, p.Message = reason, message
	}
}

// Updates returns the step's writes, in the order in which they are tried.
func (s Step) Updates() []aks.PoolChange {
	if s.Update == nil {
		return nil
	}
	return append([]aks.PoolChange{*s.Update}, s.Later...)
}

// TakesTurns reports whether the step has something else to send if its Update is refused.
func (s Step) TakesTurns() bool { return len(s.Later) > 0 || s.ImageLater }

func (s Step) empty() bool {
	return len(s.DeleteMachines)+len(s.Drain) == 0 && s.Update == nil && !s.UpgradeImage && !s.DeletePool
}

func (p *Plan) add(step Step) {
	if !step.empty() {
		p.Steps = append(p.Steps, step)
	}
}

func (p *Pool) count(matches func(Node) bool) int32 {
	var count int32
	for _, node := range p.Nodes {
		if matches(node) {
			count++
		}
	}
	return count
}

// upgrading reports whether an upgrade is running or was left unfinished. Its surge nodes are AKS's to remove.
func (p *Pool) upgrading() bool {
	return p.Upgrading() || (p.Failed() && p.count(func(n Node) bool { return n.Outdated }) > 0)
}

// pastDrain reports whether the deletion of a pool has gone too far to be called off: all its Machines are being deleted.
func (p *Pool) pastDrain() bool { return len(p.Nodes) > 0 && p.remaining() == 0 }

// occupies is how many nodes the pool has, or has asked for. A stopped pool holds none.
func (p *Pool) occupies() int32 {
	if p.Stopped {
		return 0
	}
	return max(p.Count, int32(len(p.Nodes)))
}

// live is Azure's count without the nodes that are on their way out.
func (p *Pool) live() int32 { return max(p.Count-p.deleting(), 0) }

func (p *Pool) deleting() int32  { return p.count(func(n Node) bool { return n.Deleting }) }
func (p *Pool) remaining() int32 { return p.count(func(n Node) bool { return !n.Deleting }) }
func (p *Pool) ready() int32     { return p.count(func(n Node) bool { return n.Ready && !n.Deleting }) }
