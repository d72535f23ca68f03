package aksmachinepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// errConnecting ends a pass of a manager that has just started, before it takes every Node for unready.
var errConnecting = errors.New("connecting to the workload cluster")

// observation is the state of a pool in Azure, in the workload cluster and in the management cluster.
type observation struct {
	// cluster is nil if the managed cluster does not exist.
	cluster *aks.Cluster
	// all are the cluster's agent pools, and pools are ours among them, newest first.
	all   []aks.Pool
	pools []*agentPool
	// mirrors are the pool's AKSMachines and Machines.
	mirrors []*mirror
	// workloadNodes is nil while the workload cluster is unreachable. It is keyed by lower-case provider ID.
	workloadNodes map[string]*corev1.Node
	// doubtful means that Nodes and Azure disagree, and it is too soon to ask Azure again.
	doubtful    bool
	latestImage string
}

// agentPool is one of our agent pools.
type agentPool struct {
	agentpool.Pool
	operation azure.Operation
	members   []member
}

// member is one machine in Azure. Its Node and its mirror may be nil.
type member struct {
	aks.Machine
	node   *corev1.Node
	mirror *mirror
}

func (p *pass) observe(ctx context.Context, freshness azure.Freshness) error {
	p.observation = observation{}
	if err := p.readMirrors(ctx, freshness); err != nil {
		return err
	}
	p.readNodes(ctx)
	if err := p.readAzure(ctx, freshness); err != nil || !p.running() {
		return err
	}
	if p.workloadNodes == nil && len(p.mirrors) > 0 && !p.Deleting() && p.env.Drainer.Connecting(ctx, p.Cluster) {
		return errConnecting
	}

	lists, stale, err := p.listMachines(ctx, freshness)
	if err == nil && stale {
		if err = p.readAzure(ctx, azure.Fresh); err != nil || !p.running() {
			return err
		}
		lists, _, err = p.listMachines(ctx, azure.Fresh)
	}
	if err != nil {
		return err
	}
	for _, pool := range p.pools {
		if err := p.gatherMembers(ctx, pool, lists[pool.Name]); err != nil {
			return err
		}
	}
	return nil
}

// readAzure finds our agent pools by their tags.
func (p *pass) readAzure(ctx context.Context, freshness azure.Freshness) (err error) {
	// An operation that is seen to end outdates what was read of its pool, so the operations come first.
	operations := map[string]azure.Operation{}
	for _, name := range p.memory.written {
		operations[name] = p.account.Session.Operation(ctx, aks.PoolID(p.client.ClusterID(p.ref), name))
	}
	p.all, p.pools = nil, nil
	if p.cluster, err = p.client.Cluster(ctx, p.ref, freshness); p.cluster == nil {
		return err
	}
	if p.all, err = p.cluster.Pools(); err != nil {
		return err
	}
	for _, found := range p.all {
		if !found.OwnedBy(p.spec.Mark, p.spec.Owner) || p.cluster.Mark != p.spec.Mark {
			continue
		}
		operation := operations[found.Name]
		pool := &agentPool{operation: operation, Pool: agentpool.Pool{
			Pool:  found,
			Busy:  !azure.Settled(found.State) || operation.Running,
			Going: found.Deleting() || (operation.Running && operation.Method == http.MethodDelete),
		}}
		switch {
		case operation.LastFailure != nil && (operation.Running || found.Failed()):
			pool.Failure = operation.LastFailure.Error()
		case found.Failed():
			pool.Failure = "its provisioning state is " + found.State
		}
		p.pools = append(p.pools, pool)
	}
	slices.SortFunc(p.pools, func(a, b *agentPool) int {
		return cmp.Or(cmp.Compare(b.Revision, a.Revision), cmp.Compare(a.Name, b.Name))
	})
	p.reportPools()
	return nil
}

// running reports whether the managed cluster is one whose pools can be looked after.
func (p *pass) running() bool {
	cluster := p.cluster
	return cluster != nil && !cluster.Creating() && !cluster.Deleting() && cluster.Power == infrav1.AKSRunning &&
		(cluster.Mark == p.spec.Mark || (cluster.Mark == "" && p.controlPlane.Observing() && p.account.AllowAdoption))
}

func (p *pass) clusterWait() agentpool.Plan {
	if p.cluster != nil && p.cluster.Power != infrav1.AKSRunning {
		return waiting(infrav1.ManagedClusterStoppedReason, fmt.Sprintf("Managed cluster %s is %s", p.ref.Name, p.cluster.Power))
	}
	if err := agentpool.Check(p.spec, p.account); err != nil {
		return waiting(infrav1.AgentPoolInvalidReason, err.Error())
	}
	return waiting(infrav1.WaitingForManagedClusterReason,
		fmt.Sprintf("Waiting for managed cluster %s: see AKSControlPlane %s", p.ref.Name, p.controlPlane.Name))
}

func (p *pass) readNodes(ctx context.Context) {
	nodes := &corev1.NodeList{}
	reader, err := p.env.Clusters.GetReader(ctx, client.ObjectKeyFromObject(p.Cluster))
	if err != nil || reader.List(ctx, nodes, client.UnsafeDisableDeepCopy) != nil {
		return
	}
	p.workloadNodes = make(map[string]*corev1.Node, len(nodes.Items))
	for i := range nodes.Items {
		p.workloadNodes[strings.ToLower(nodes.Items[i].Spec.ProviderID)] = &nodes.Items[i]
	}
}

// listMachines also reports whether cached lists should be read again, because something contradicts them.
func (p *pass) listMachines(ctx context.Context, freshness azure.Freshness) (lists map[string][]aks.Machine, stale bool, err error) {
	lists, startedAt := map[string][]aks.Machine{}, p.env.Clock.Now()
	for _, pool := range p.pools {
		list, err := p.client.Machines(ctx, pool.Pool.Pool, freshness)
		if err != nil {
			return nil, false, err
		}
		lists[pool.Name] = list.Machines
		found := p.contradictionOf(pool, list.Machines)
		// What lasts, such as a node that never joins, is asked about less and less often.
		const ageToPause = 4
		pause := max(p.env.PollInterval, p.memory.age(pool.Name, found, startedAt)/ageToPause)
		switch {
		case freshness == azure.Fresh || found == contradiction{}:
		case startedAt.Sub(list.ReadAt) >= pause:
			stale = true
		default:
			p.doubtful = true
		}
	}
	return lists, stale, nil
}

// contradiction is how a list of machines disagrees with the Nodes and the count. Its zero value is agreement.
type contradiction struct {
	// unlisted are Nodes without a machine, and unjoined the reverse.
	unlisted, unjoined int
	// uncounted is the number of machines above the count.
	uncounted int
}

// contradictionOf notices within a sync period that an autoscaler or an upgrade has changed a pool, with no write of ours.
func (p *pass) contradictionOf(pool *agentPool, machines []aks.Machine) (found contradiction) {
	listed := sets.New[string]()
	for _, machine := range machines {
		listed.Insert(strings.ToLower(machine.ProviderID))
	}
	joined := 0
	for id, node := range p.workloadNodes {
		if listed.Has(id) {
			joined++
		} else if node.Labels[agentPoolLabel] == pool.Name {
			found.unlisted++
		}
	}
	if pool.Busy {
		return found
	}
	found.uncounted = len(machines) - int(pool.Count)
	if p.workloadNodes != nil {
		found.unjoined = len(machines) - joined
	}
	return found
}

// gatherMembers joins a pool's machines with their Nodes and mirrors. Lists lag, so a machine
// that we know of is gone only when Azure says so of it by name.
func (p *pass) gatherMembers(ctx context.Context, pool *agentPool, listed []aks.Machine) error {
	mirrors := map[string]*mirror{}
	for _, m := range p.mirrors {
		if m.infra != nil && m.infra.Spec.AgentPool == pool.Name {
			mirrors[m.infra.Spec.MachineName] = m
		}
	}
	add := func(machine aks.Machine) {
		node := p.workloadNodes[strings.ToLower(machine.ProviderID)]
		// Cluster API matches provider IDs with their letter case, so the Node's spelling wins.
		if m := mirrors[machine.Name]; node != nil {
			machine.ProviderID = node.Spec.ProviderID
		} else if m != nil && strings.EqualFold(m.infra.Spec.ProviderID, machine.ProviderID) {
			machine.ProviderID = m.infra.Spec.ProviderID
		}
		pool.members = append(pool.members, member{Machine: machine, node: node, mirror: mirrors[machine.Name]})
		delete(mirrors, machine.Name)
	}
	removed := p.memory.removedFrom(pool)
	for _, machine := range listed {
		if !slices.Contains(removed, machine.Name) {
			add(machine)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(mirrors)) {
		exists, err := pool.Going, error(nil)
		if !exists && !slices.Contains(removed, name) {
			exists, err = p.client.MachineExists(ctx, p.ref, pool.Name, name)
		}
		if err != nil {
			return err
		}
		if exists {
			add(aks.Machine{Name: name, ProviderID: mirrors[name].infra.Spec.ProviderID})
		}
	}
	return nil
}

func (p *pass) pool(name string) *agentPool {
	if i := slices.IndexFunc(p.pools, func(pool *agentPool) bool { return pool.Name == name }); i >= 0 {
		return p.pools[i]
	}
	return nil
}

// inAzure returns the cluster's agent pool of a name, whoever owns it.
func (p *pass) inAzure(name string) *aks.Pool {
	if i := slices.IndexFunc(p.all, func(pool aks.Pool) bool { return pool.Name == name }); i >= 0 {
		return &p.all[i]
	}
	return nil
}

func (a *agentPool) named(names []string) []member {
	return slices.DeleteFunc(slices.Clone(a.members), func(m member) bool { return !slices.Contains(names, m.Name) })
}
