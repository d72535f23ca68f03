package aksmachinepool

import (
	"context"
	"errors"

	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/ignored"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/workload"
)

type (
	scope    = controller.Scope[*infrav1.AKSMachinePool]
	member   = poolmachine.Member[*infrav1.AKSMachine]
	machines = poolmachine.Machines[*infrav1.AKSMachine]
)

// Reconciler reconciles AKSMachinePools.
type Reconciler struct {
	*controller.Frame
	Accounts account.Resolver
	Clusters *workload.Clusters
	Drainer  *drain.Drainer
	Recorder record.EventRecorder

	nodes workload.NodeWatch
	// mismatches spaces out the reads of a list of machines that disagrees with the Nodes.
	mismatches controller.ObjectCache[map[string]mismatch]
}

// result is what a pass has found and done, for its status. Whatever the pass did not get to is zero.
type result struct {
	seen snapshot
	plan agentpool.Plan
	// drains sums up the nodes that are on their way out. It is nil if none waits for anything.
	drains *drain.Outcome
	// stillReady means that Azure could not be read, and that the Nodes support the last verdict.
	stillReady bool
	// note is what a Ready pool has to say.
	note string
	// advice says how a replacement can get past a quota.
	advice string
	// capacityUnread means that Azure may yet say what a node offers.
	capacityUnread bool
}

// Reconcile makes one pass over an AKSMachinePool.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Frame, request, &infrav1.AKSMachinePool{}, func(ctx context.Context, s *scope) (ctrl.Result, error) {
		if s.Cluster != nil && !s.ClusterDeleting() {
			// This fails while the cluster is unreachable, and the cluster source wakes us when it is back.
			_ = r.nodes.Start(ctx, s.Cluster)
		}
		if s.Deleting() {
			return r.reconcileDelete(ctx, s)
		}
		return r.reconcileNormal(ctx, s)
	}, &r.mismatches)
}

func (r *Reconciler) reconcileNormal(ctx context.Context, s *scope) (ctrl.Result, error) {
	// Neither of these may stop the rest, nor depend on Azure.
	shape, shapeErr := r.readShape(ctx, s)
	countErr := r.countMachines(ctx, s)

	res, err := r.converge(ctx, s, shape)
	setStatus(s.Object, res, err)
	return r.next(res), errors.Join(err, shapeErr, countErr, keepPolling(res, err))
}

// converge takes one step towards the manifest.
func (r *Reconciler) converge(ctx context.Context, s *scope, shape *infrav1.AKSMachineShape) (res result, err error) {
	t, err := r.resolve(ctx, s, shape)
	if err != nil {
		return res, err
	}
	if res.seen, res.plan, err = r.observeAndDecide(ctx, t); err != nil {
		res.stillReady = controller.Unreadable(err) && stillReady(t, res.seen)
		return res, err
	}
	controller.SetFieldsIgnored(r.Recorder, s.Object, ignored.InAKSPool(t.machinePool, t.spec, res.seen.newest()))
	if !res.seen.running {
		return res, r.awaitCluster(ctx, s, t, res.seen)
	}
	if err := r.checkOwnership(ctx, s, t, res.seen); err != nil {
		return result{seen: res.seen}, err
	}
	res.note = versionNote(t, res.seen)
	r.warnOfVanished(t, res.seen)
	machinesErr := r.reconcileMachines(ctx, s, res.seen)
	res.drains, err = r.act(ctx, s, t, res.seen, res.plan)
	res.advice = quotaAdvice(ctx, t, res, err)
	res.capacityUnread = publishCapacity(ctx, &s.Object.Status, t, res.seen.pool(res.plan.Keep))
	return res, errors.Join(machinesErr, err)
}

// observeAndDecide lets the caches say whether there is anything to start. What is started rests on fresh reads.
func (r *Reconciler) observeAndDecide(ctx context.Context, t target) (seen snapshot, plan agentpool.Plan, err error) {
	for _, freshness := range []azure.Freshness{azure.Cached, azure.Fresh} {
		known, _ := r.mismatches.Get(t.pool)
		if seen, err = r.observe(ctx, t, freshness, known); err != nil {
			return seen, agentpool.Plan{}, err
		}
		r.mismatches.Set(t.pool, seen.mismatches)
		if seen.stale {
			continue
		}
		if plan = decide(t, seen); !needsFreshReads(t, seen, plan) {
			break
		}
	}
	return seen, plan, nil
}

// next polls while Azure or a drain is at work, and otherwise relies on watches.
func (r *Reconciler) next(res result) ctrl.Result {
	seen, plan := res.seen, res.plan
	switch {
	case plan.Acts() || seen.busy() || seen.mismatched || plan.Reason == infrav1.AzureBusyReason:
		return r.Poll()
	case plan.Reason == infrav1.AKSNodesNotReadyReason || plan.Replacing || seen.machines.Successor != nil || (seen.cluster != nil && seen.cluster.Busy()) ||
		res.capacityUnread || seen.putOff:
		return r.SlowPoll()
	default:
		return r.Resync()
	}
}

// keepPolling lets a drain go on at its pace while a write beside it backs off.
func keepPolling(res result, err error) error {
	if err == nil || res.drains == nil {
		return nil
	}
	return controller.Waitingf(res.drains.Reason(), "%s", res.drains.Message())
}
