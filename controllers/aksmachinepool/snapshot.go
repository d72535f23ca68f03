package aksmachinepool

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/workload"
)

// snapshot is the state of a pool in Azure, in the workload cluster and in the management cluster.
type snapshot struct {
	// machinePool has its managed fields, which tell who set the replicas, only after fresh reads.
	machinePool *clusterv1.MachinePool
	machines    machines
	// siblings are all the cluster's AKSMachinePools.
	siblings []infrav1.AKSMachinePool
	nodes    workload.Nodes

	// cluster is nil if the managed cluster does not exist. While it is not running, pools have no nodes here.
	cluster *aks.Cluster
	running bool
	// all are the cluster's agent pools, and pools are ours among them, newest first.
	all         []aks.Pool
	pools       []agentPool
	latestImage string
	// complete means that the pools have their nodes.
	complete bool

	// mismatches holds how each pool's list of machines disagrees with its Nodes. If that calls for a fresh
	// list the snapshot is stale, and has no nodes. If it is too soon to ask again, it is only mismatched.
	mismatches        map[string]mismatch
	stale, mismatched bool
	// putOff means that a list of machines waits for the budget, and that the known machines stand in for it.
	putOff bool
}

// agentPool is one of our agent pools.
type agentPool struct {
	aks.Pool
	operation azure.Operation
	nodes     []node
	// deleted is the last deletion of single nodes, brought up to date.
	deleted machineDeletion
}

// node is one machine in Azure. Its Node is nil if it has not joined, and its member until it has an AKSMachine.
type node struct {
	aks.Machine
	node   *corev1.Node
	member *member
}

func (n node) deleting() bool { return n.member != nil && n.member.Deleting() }

func (p agentPool) busy() bool { return !azure.Settled(p.State) || p.operation.Running }

func (p agentPool) deleting() bool { return p.Deleting() || p.operation.Deleting() }

func (p agentPool) named(names []string) []node {
	return slices.DeleteFunc(slices.Clone(p.nodes), func(n node) bool { return !slices.Contains(names, n.Name) })
}

func (s snapshot) busy() bool { return slices.ContainsFunc(s.pools, agentPool.busy) }

func (s snapshot) pool(name string) *agentPool {
	if i := slices.IndexFunc(s.pools, func(pool agentPool) bool { return pool.Name == name }); i >= 0 {
		return &s.pools[i]
	}
	return nil
}

// newest returns nil if we have no agent pool.
func (s snapshot) newest() *aks.Pool {
	if len(s.pools) == 0 {
		return nil
	}
	return &s.pools[0].Pool
}

// inAzure returns the cluster's agent pool of a name, whoever owns it.
func (s snapshot) inAzure(name string) *aks.Pool {
	if i := slices.IndexFunc(s.all, func(pool aks.Pool) bool { return pool.Name == name }); i >= 0 {
		return &s.all[i]
	}
	return nil
}

// lostPools names the agent pools that AKSMachines point at and that are not, or no longer, ours.
func (s snapshot) lostPools() []string {
	names := sets.New[string]()
	for _, m := range s.machines.Members {
		if s.pool(m.Infra.Spec.AgentPool) == nil {
			names.Insert(m.Infra.Spec.AgentPool)
		}
	}
	return sets.List(names)
}

// untaggedPool names one of those that still exists, or is empty.
func (s snapshot) untaggedPool() string {
	for _, name := range s.lostPools() {
		if s.inAzure(name) != nil {
			return name
		}
	}
	return ""
}

// ownerOf returns the AKSMachinePool that an agent pool's tags name, or nil.
func (s snapshot) ownerOf(pool aks.Pool) *infrav1.AKSMachinePool {
	if i := slices.IndexFunc(s.siblings, func(sibling infrav1.AKSMachinePool) bool { return agentpool.Owner(&sibling) == pool.Owner }); i >= 0 {
		return &s.siblings[i]
	}
	return nil
}

// awaitingNewPool reports whether the MachinePool has moved on to a pool whose nodes are not Ready yet.
func (s snapshot) awaitingNewPool() bool {
	return s.machines.Successor != nil && !s.machines.Successor.Ready()
}

// inAgentPool leaves out the nodes of node auto-provisioning, whatever labels their users give them.
func inAgentPool(node *corev1.Node, name string) bool {
	autoProvisioned := node.Labels[karpenterLabel] != "" && !strings.Contains(strings.ToLower(node.Spec.ProviderID), "/virtualmachinescalesets/")
	return node.Labels[agentPoolLabel] == name && !autoProvisioned
}
