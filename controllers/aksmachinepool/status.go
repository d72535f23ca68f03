package aksmachinepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/workload"
)

// machineStatus is what Cluster API counts of a Machine in its MachinePool's status.
type machineStatus struct {
	ready, available bool
	version          string
}

func statusOf(machine *clusterv1.Machine) machineStatus {
	s := machineStatus{
		ready:     conditions.IsTrue(machine, clusterv1.MachineReadyCondition),
		available: conditions.IsTrue(machine, clusterv1.MachineAvailableCondition),
	}
	if info := machine.Status.NodeInfo; info != nil {
		s.version = info.KubeletVersion
	}
	return s
}

// countMachines counts Machines and not Nodes. Cluster API's MachinePool controller watches this object
// and no Machine, so a change here is what makes it count again after a Machine has changed.
func (r *Reconciler) countMachines(ctx context.Context, s *scope) error {
	found, err := poolmachine.AKS.List(ctx, r.Client, s.Object, nil)
	if err != nil {
		return err
	}
	var ready, available int32
	versions := map[string]int32{}
	for _, machine := range found.All() {
		counted := statusOf(machine)
		if counted.ready {
			ready++
		}
		if counted.available {
			available++
		}
		if counted.version != "" {
			versions[counted.version]++
		}
	}
	status := &s.Object.Status
	status.ReadyReplicas, status.AvailableReplicas, status.Versions = &ready, &available, nil
	for _, version := range slices.Sorted(maps.Keys(versions)) {
		status.Versions = append(status.Versions, clusterv1.StatusVersion{Version: version, Replicas: versions[version]})
	}
	return nil
}

// setStatus describes a pool that is not being deleted.
func setStatus(pool *infrav1.AKSMachinePool, res result, err error) {
	setAgentPools(&pool.Status, res.seen)
	// Cluster API copies provider IDs only while this is true, so it never turns false again.
	if pool.Status.Replicas != nil && slices.ContainsFunc(res.seen.pools, func(p agentPool) bool {
		return !p.Creating() && (!p.Failed() || len(p.nodes) > 0)
	}) {
		pool.Status.Ready, pool.Status.Initialization.Provisioned = true, new(true)
	}
	if errors.Is(err, errConnecting) {
		// The last verdict stands, unless it was on an older manifest.
		if last := conditions.Get(pool, infrav1.ReadyCondition); last == nil || last.ObservedGeneration != pool.Generation {
			controller.SetReady(pool, controller.Unknown(infrav1.ReadyCondition, infrav1.WorkloadUnreachableReason, err.Error()))
		}
		return
	}
	if res.stillReady {
		controller.SetReady(pool, controller.StillReady(err))
		return
	}
	controller.SetReady(pool, ready(res, err))
	conditions.Set(pool, notDeleting(res))
	setScalingDown(pool, res)
	if res.plan.Keep != "" {
		conditions.Set(pool, rollingOut(res.plan))
	} else if res.seen.machines.Successor != nil {
		conditions.Delete(pool, clusterv1.RollingOutCondition)
	}
}

// stillReady reports whether a pool was Ready, its manifests ask for nothing new, and all its Nodes are Ready.
func stillReady(t target, seen snapshot) bool {
	if !controller.WasReady(t.pool) || len(t.pool.Status.Pools) != 1 {
		return false
	}
	want, was, members := wanted(t, t.machinePool), t.pool.Status.Pools[0], seen.machines.Members
	if len(members) == 0 || len(members) != int(want.Replicas) || seen.machines.Successor != nil ||
		cmp.Or(want.Shape, was.Shape) != was.Shape || aks.Newer(want.Version, was.Version) {
		return false
	}
	return !slices.ContainsFunc(members, func(m member) bool { return m.Deleting() || !workload.Ready(seen.nodes.Get(m.Infra.Spec.ProviderID)) })
}

func setAgentPools(status *infrav1.AKSMachinePoolStatus, seen snapshot) {
	if seen.cluster == nil {
		return
	}
	status.Pools, status.InfrastructureMachineKind = nil, "AKSMachine"
	for _, pool := range seen.pools {
		status.Pools = append(status.Pools, infrav1.AKSAgentPoolStatus{
			Name: pool.Name, ProvisioningState: pool.State, Count: new(pool.Count), Version: "v" + pool.Version,
			VMSize: pool.VMSize, Zones: pool.Zones, Shape: pool.Shape,
		})
	}
	if len(seen.pools) > 0 {
		status.NodeImage = infrav1.AKSNodeImageStatus{Current: seen.pools[0].NodeImage, Latest: cmp.Or(seen.latestImage, status.NodeImage.Latest)}
	}
}

func ready(res result, err error) metav1.Condition {
	plan, successor := res.plan, res.seen.machines.Successor
	if successor != nil {
		plan.Reason, plan.Message = infrav1.SupersededReason, strings.TrimSuffix(successor.Message()+". "+plan.Message, ". ")
	}
	ready := controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, res.note)
	switch {
	case err != nil && (plan.Reason == "" || !passing(err)):
		ready = controller.Failed(infrav1.ReadyCondition, err)
	case plan.Reason == infrav1.AKSNodesNotReadyReason && res.seen.nodes == nil:
		ready = controller.Unknown(infrav1.ReadyCondition, infrav1.WorkloadUnreachableReason, "The cluster's API server cannot be reached, so its Nodes cannot be seen")
	case plan.Reason != "":
		ready = controller.False(infrav1.ReadyCondition, plan.Reason, plan.Message)
	}
	if res.advice != "" {
		ready = controller.False(infrav1.ReadyCondition, ready.Reason, res.advice+". "+ready.Message)
	}
	if res.drains != nil {
		ready = controller.False(infrav1.ReadyCondition, ready.Reason, ready.Message+". "+res.drains.Message())
	}
	return ready
}

// versionNote explains a pool that follows no upgrade of the control plane.
func versionNote(t target, seen snapshot) string {
	pool := seen.newest()
	if pool == nil || t.machinePool.Spec.Template.Spec.Version != "" {
		return ""
	}
	return fmt.Sprintf("Agent pool %s runs v%s, and the control plane v%s. Capstan does not upgrade it, since MachinePool %s has no "+
		"version: set spec.template.spec.version", pool.Name, pool.Version, seen.cluster.Version, t.machinePool.Name)
}

// passing reports whether an error is only a wait for Azure or for a cache, which says less than the plan does.
func passing(err error) bool {
	reason := controller.Reason(err)
	return reason == infrav1.AzureBusyReason || reason == infrav1.DeletingReason || apierrors.IsConflict(err)
}

// notDeleting names what holds a node. The pool itself stays, but this is where people look.
func notDeleting(res result) metav1.Condition {
	switch {
	case res.drains != nil && res.drains.Reason() != infrav1.DeletingReason:
		return controller.False(infrav1.DeletingCondition, res.drains.Reason(), res.drains.Message())
	case res.seen.awaitingNewPool() && len(res.seen.pools) > 0:
		return controller.False(infrav1.DeletingCondition, infrav1.WaitingForNewPoolReason, res.seen.machines.Successor.Message())
	default:
		return controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, "")
	}
}

// rollingOut is reported here because Cluster API takes every pool Machine for up to date.
func rollingOut(plan agentpool.Plan) metav1.Condition {
	switch {
	case plan.Replacing:
		return controller.True(clusterv1.RollingOutCondition, infrav1.AgentPoolReplacingReason, plan.Message)
	case plan.Reason == infrav1.AgentPoolUpgradingReason:
		return controller.True(clusterv1.RollingOutCondition, plan.Reason, plan.Message)
	default:
		return controller.False(clusterv1.RollingOutCondition, infrav1.AgentPoolSettledReason, "")
	}
}

func setDeletingStatus(pool *infrav1.AKSMachinePool, res result, err error) {
	setAgentPools(&pool.Status, res.seen)
	setScalingDown(pool, res)
	reason, message := infrav1.DeletingReason, "Waiting for Azure to delete the agent pool"
	switch drains := res.drains; {
	case err != nil && drains != nil:
		reason, message = controller.Reason(err), err.Error()+". "+drains.Message()
	case err != nil:
		reason, message = controller.Reason(err), err.Error()
	case drains != nil && drains.Lost && slices.ContainsFunc(res.seen.pools, agentPool.deleting):
		reason, message = drains.Reason(), drains.Message()+" Azure drains the pool and honours them."
	case drains != nil:
		reason, message = drains.Reason(), drains.Message()
	case res.plan.Reason != "":
		reason, message = res.plan.Reason, res.plan.Message
	case res.seen.awaitingNewPool():
		reason, message = infrav1.WaitingForNewPoolReason, res.seen.machines.Successor.Message()
	}
	conditions.Set(pool, controller.True(infrav1.DeletingCondition, reason, message))
	controller.SetReady(pool, controller.False(infrav1.ReadyCondition, infrav1.DeletingReason, message))
}
