package aksmachinepool

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/disruption"
)

// reportPools describes the agent pools that were just read.
func (p *pass) reportPools() {
	status := &p.Object.Status
	status.Pools, status.InfrastructureMachineKind = nil, "AKSMachine"
	for _, pool := range p.pools {
		status.Pools = append(status.Pools, infrav1.AKSAgentPoolStatus{
			Name: pool.Name, ProvisioningState: pool.State, Count: new(pool.Count), Version: "v" + pool.Version,
			VMSize: pool.VMSize, Zones: pool.Zones, Shape: pool.Shape,
		})
	}
}

// standing is what Cluster API counts of a Machine in its MachinePool's status.
type standing struct {
	ready, available bool
	version          string
}

func standingOf(machine *clusterv1.Machine) standing {
	s := standing{
		ready:     conditions.IsTrue(machine, clusterv1.MachineReadyCondition),
		available: conditions.IsTrue(machine, clusterv1.MachineAvailableCondition),
	}
	if info := machine.Status.NodeInfo; info != nil {
		s.version = info.KubeletVersion
	}
	return s
}

// reportMachines counts Machines and not Nodes. Cluster API's MachinePool controller watches this object
// and no Machine, so a change here is what makes it count again after a Machine has changed.
func (p *pass) reportMachines(ctx context.Context) error {
	if err := p.readMirrors(ctx, azure.Cached); err != nil {
		return err
	}
	var ready, available int32
	versions := map[string]int32{}
	for _, m := range p.mirrors {
		if m.machine == nil {
			continue
		}
		s := standingOf(m.machine)
		if s.ready {
			ready++
		}
		if s.available {
			available++
		}
		if s.version != "" {
			versions[s.version]++
		}
	}
	status := &p.Object.Status
	status.ReadyReplicas, status.AvailableReplicas, status.Versions = &ready, &available, nil
	for _, version := range slices.Sorted(maps.Keys(versions)) {
		status.Versions = append(status.Versions, clusterv1.StatusVersion{Version: version, Replicas: versions[version]})
	}
	return nil
}

// report sets the conditions of a pool that is not being deleted.
func (p *pass) report(plan agentpool.Plan, err error) {
	status := &p.Object.Status
	// Cluster API copies provider IDs only while this is true, so it never turns false again.
	if status.Replicas != nil && slices.ContainsFunc(p.pools, func(pool *agentPool) bool {
		return pool.State != "Creating" && (!pool.Failed() || len(pool.members) > 0)
	}) {
		status.Ready, status.Initialization.Provisioned = true, new(true)
	}
	drain, draining := p.drainSummary()
	ready := controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, "")
	switch {
	case err != nil && (plan.Reason == "" || !passing(err)):
		ready = controller.Failed(infrav1.ReadyCondition, err)
	case plan.Reason == infrav1.AKSNodesNotReadyReason && p.workloadNodes == nil:
		ready = controller.Unknown(infrav1.ReadyCondition, infrav1.WorkloadUnreachableReason, "The cluster's API server cannot be reached, so its Nodes cannot be seen")
	case plan.Reason != "":
		ready = controller.False(infrav1.ReadyCondition, plan.Reason, plan.Message)
	}
	deleting := controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, "")
	if draining {
		// The pool itself stays, but this is where people look for what holds a node.
		deleting = controller.False(infrav1.DeletingCondition, drain.Reason(), drain.Message())
		ready = controller.False(infrav1.ReadyCondition, ready.Reason, ready.Message+". "+drain.Message())
	}
	controller.SetReady(p.Object, ready)
	conditions.Set(p.Object, deleting)
	if plan.Keep != "" {
		conditions.Set(p.Object, rollingOut(plan))
	}
}

// reportConnecting keeps the last verdict, unless that was on an older manifest.
func (p *pass) reportConnecting() {
	if last := conditions.Get(p.Object, infrav1.ReadyCondition); last == nil || last.ObservedGeneration != p.Object.Generation {
		controller.SetReady(p.Object, controller.Unknown(infrav1.ReadyCondition, infrav1.WorkloadUnreachableReason, "Connecting to the cluster"))
	}
}

// passing reports whether an error is only a wait for Azure, which says less than the plan does.
func passing(err error) bool {
	reason := controller.Reason(err)
	return reason == infrav1.AzureBusyReason || reason == infrav1.DeletingReason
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

func (p *pass) reportDeletion(err error) {
	drain, draining := p.drainSummary()
	deleting := controller.True(infrav1.DeletingCondition, infrav1.DeletingReason, "Waiting for Azure to delete the agent pool")
	switch {
	case err != nil && draining:
		deleting = controller.True(infrav1.DeletingCondition, controller.Reason(err), err.Error()+". "+drain.Message())
	case err != nil:
		deleting = controller.True(infrav1.DeletingCondition, controller.Reason(err), err.Error())
	case drain.Unreachable:
		deleting = controller.True(infrav1.DeletingCondition, drain.Reason(), drain.Message()+" Azure drains the pool and honours them.")
	case draining:
		deleting = controller.True(infrav1.DeletingCondition, drain.Reason(), drain.Message())
	}
	conditions.Set(p.Object, deleting)
	controller.SetReady(p.Object, controller.False(infrav1.ReadyCondition, infrav1.DeletingReason, deleting.Message))
}

// drainSummary joins the unfinished drains into one, with the nearest deadline.
func (p *pass) drainSummary() (all disruption.Outcome, draining bool) {
	all.Blockers = map[string][]string{}
	for _, one := range p.drains {
		for budget, pods := range one.Blockers {
			all.Blockers[budget] = append(all.Blockers[budget], pods...)
		}
		all.Remaining = append(all.Remaining, one.Remaining...)
		all.Unreachable, all.Connecting = all.Unreachable || one.Unreachable, all.Connecting || one.Connecting
		if !one.Override && (all.Deadline.IsZero() || one.Deadline.Before(all.Deadline)) {
			all.Deadline = one.Deadline
		}
	}
	return all, len(p.drains) > 0
}
