//go:build e2e

package model

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

// gitInterval leaves Cluster API, which looks once a second, the time to see a MachinePool's parts gone before they are back.
const gitInterval = 3 * time.Second

// settle lifts all that may rightly hold the pool, and then only syncs, as Git would, until all matches and is at rest.
func (r *run) settle() {
	r.note("settling")
	r.resume()
	r.guard.block(false)
	last, synced := r.last(), time.Time{}
	r.await(converges, func() error {
		if time.Since(synced) > gitInterval {
			r.sync(last)
			synced = time.Now()
		}
		r.keeper.expire()
		return r.mismatch(last)
	})
	r.note("settled")
	r.RequireAtRest()
	if err := r.mismatch(last); err != nil {
		r.broke(converges, "it matched, and a resync later %v", err)
	}
	r.stopIfBroken()
}

// mismatch is the first difference between a revision and what exists.
func (r *run) mismatch(rev revision) error {
	machinePool := &clusterv1.MachinePool{}
	if err := r.Client.Get(r.Ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.Name + workers}, machinePool); err != nil {
		return err
	}
	if !machinePool.DeletionTimestamp.IsZero() {
		return errors.New("the MachinePool is still being deleted")
	}
	if ready := r.Condition(r.kind.pool, rev.name, "Ready"); ready.Status != metav1.ConditionTrue {
		return fmt.Errorf("the pool is not Ready: %s %s", ready.Reason, ready.Message)
	}
	for name := range poolNames {
		if name != rev.name && name != rev.unpruned && r.Exists(r.kind.pool, name) {
			return fmt.Errorf("the pruned pool%s is left", name)
		}
	}
	inAzure := r.vmsMatching
	if r.kind == aks {
		inAzure = r.agentPoolMatching
	}
	nodes, err := inAzure(rev)
	if err != nil {
		return err
	}
	replicas := int(ptr.Deref(machinePool.Spec.Replicas, 0))
	if len(nodes) != replicas || (!rev.autoscaled && replicas != rev.replicas) {
		return fmt.Errorf("there are %d nodes in Azure, and the MachinePool has %d replicas", len(nodes), replicas)
	}
	return errors.Join(sameNodes("the MachinePool's provider IDs", machinePool.Spec.ProviderIDList, nodes), r.machinesMatch(nodes), r.nodesMatch(rev, nodes))
}

func (r *run) agentPoolMatching(rev revision) (nodes []string, err error) {
	if r.Field(r.ManagedClusterID(), "properties", "currentKubernetesVersion") != version(r.highestPatch)[1:] ||
		r.Field(r.ManagedClusterID(), "properties", "provisioningState") != succeeded {
		return nil, errors.New("the control plane has not been upgraded")
	}
	pools := r.agentPools()
	if len(pools) != 1 {
		return nil, fmt.Errorf("there are %d agent pools in Azure", len(pools))
	}
	p, nodes := pools[0].Properties, r.nodesOf(pools[0])
	if p.ProvisioningState != succeeded || p.VMSize != rev.size || p.Mode != rev.mode || p.EnableAutoScaling != rev.autoscaled ||
		p.Count != len(nodes) || !r.mayRun(rev, "v"+p.Version) {
		return nil, fmt.Errorf("agent pool %s has %d nodes and is %+v", path.Base(pools[0].ID), len(nodes), p)
	}
	return nodes, nil
}

func (r *run) vmsMatching(rev revision) (nodes []string, err error) {
	spares := 0
	for _, vm := range r.readAll("virtualMachines") {
		p, zonal := vm.Properties, rev.mode == "Zones"
		spare := p.HardwareProfile.VMSize == spareSize && r.mayFallBack()
		if spare {
			spares++
		}
		if p.ProvisioningState != succeeded || (p.HardwareProfile.VMSize != rev.size && !spare) || (len(vm.Zones) > 0) != zonal ||
			zonal == strings.EqualFold(p.AvailabilitySet.ID, r.ID("Microsoft.Compute/availabilitySets", r.Name+rev.name+"-set")) {
			return nil, fmt.Errorf("VM %s is %+v in the zones %v", path.Base(vm.ID), p, vm.Zones)
		}
		nodes = append(nodes, vm.ID)
	}
	for _, collection := range []string{"networkInterfaces", "disks"} {
		if parts := r.ofThePool(collection); len(parts) != len(nodes) {
			return nil, fmt.Errorf("there are %d VMs, and the %s %v", len(nodes), collection, baseNames(parts))
		}
	}
	for _, name := range baseNames(r.ofThePool("availabilitySets")) {
		if name != r.Name+rev.name+"-set" && name != r.Name+rev.unpruned+"-set" {
			return nil, fmt.Errorf("availability set %s is left", name)
		}
	}
	return nodes, r.sparesReported(rev, spares)
}

// mayRun reports whether a version will do. AKS never goes back, so there any later one that Git has had does too.
func (r *run) mayRun(rev revision, running string) bool {
	return running == version(rev.patch) || (r.kind == aks && running > version(rev.patch) && running <= version(r.highestPatch))
}

func (r *run) machinesMatch(inAzure []string) error {
	var ids []string
	for _, machine := range r.Machines(workers) {
		if !harness.InService(&machine) {
			return fmt.Errorf("the Machine %s is not in service", machine.Name)
		}
		ids = append(ids, machine.Spec.ProviderID)
	}
	return sameNodes("the Machines", ids, inAzure)
}

func (r *run) nodesMatch(rev revision, inAzure []string) error {
	var ids []string
	for _, node := range r.poolNodes() {
		if running := node.Status.NodeInfo.KubeletVersion; node.Spec.Unschedulable || !r.mayRun(rev, running) {
			return fmt.Errorf("the Node %s runs %s, with cordoned=%t", node.Name, running, node.Spec.Unschedulable)
		}
		if outdated(node) {
			return fmt.Errorf("the Node %s is still tainted as outdated", node.Name)
		}
		ids = append(ids, node.Spec.ProviderID)
	}
	return sameNodes("the Nodes", ids, inAzure)
}

func outdated(node corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == infrav1.OutdatedTaint })
}

func (r *run) poolNodes() []corev1.Node {
	nodes := &corev1.NodeList{}
	require.NoError(r.T, r.workload.List(r.Ctx, nodes))
	return slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool {
		return node.Labels["agentpool"] == "system" || strings.Contains(node.Name, "-control-plane")
	})
}

func sameNodes(what string, ids, inAzure []string) error {
	if !slices.Equal(canonical(ids...), canonical(inAzure...)) {
		return fmt.Errorf("%s are %v, and Azure has %v", what, baseNames(ids), baseNames(inAzure))
	}
	return nil
}

func baseNames(ids []string) (names []string) {
	for _, id := range ids {
		names = append(names, path.Base(id))
	}
	return names
}
