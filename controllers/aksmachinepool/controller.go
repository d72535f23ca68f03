package aksmachinepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/disruption"
)

// idlePolls is how many poll intervals pass between looks at a pool that only a watched event can help.
const idlePolls = 6

type reconciler struct {
	env   *controller.Env
	nodes controller.NodeWatch
	// memories holds a *memory for each pool, by name.
	memories sync.Map
}

// pass holds what one reconcile of one pool has found.
type pass struct {
	*controller.Pass[*infrav1.AKSMachinePool]
	env    *controller.Env
	memory *memory

	machinePool  *clusterv1.MachinePool
	controlPlane *infrav1.AKSControlPlane
	account      *controller.Account
	client       *aks.Client
	ref          aks.ClusterRef
	spec         aks.PoolSpec

	observation
	// drains are the drains that this pass left unfinished.
	drains []disruption.Outcome
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.env, request, &infrav1.AKSMachinePool{}, r.reconcile)
}

func (r *reconciler) reconcile(ctx context.Context, frame *controller.Pass[*infrav1.AKSMachinePool]) (ctrl.Result, error) {
	p := &pass{Pass: frame, env: r.env, memory: r.memoryOf(frame.Object)}
	if p.Cluster != nil && !p.ClusterDeleting() {
		// This fails while the cluster is unreachable, and the cluster source wakes us when it is back.
		_ = r.nodes.Start(ctx, p.Cluster)
	}
	if p.Deleting() {
		gone, err := p.reconcileDelete(ctx)
		if gone {
			controllerutil.RemoveFinalizer(p.Object, infrav1.AKSMachinePoolFinalizer)
			r.memories.Delete(client.ObjectKeyFromObject(p.Object))
			return ctrl.Result{}, nil
		}
		p.reportDeletion(err)
		return r.env.Poll(), err
	}
	if p.Cluster == nil {
		p.report(agentpool.Plan{Reason: infrav1.WaitingForMachinePoolReason, Message: "Waiting for a MachinePool of an existing Cluster to own this pool"}, nil)
		return r.env.Rest(), nil
	}

	sideErr := errors.Join(p.readShape(ctx), p.reportMachines(ctx))
	plan, err := p.reconcileLive(ctx)
	if errors.Is(err, errConnecting) {
		p.reportConnecting()
		return r.env.Poll(), sideErr
	}
	p.report(plan, err)
	return p.next(plan), errors.Join(err, sideErr)
}

// reconcileLive observes, decides and acts. A plan with only a reason is a wait that a watch ends.
func (p *pass) reconcileLive(ctx context.Context) (agentpool.Plan, error) {
	if wait, err := p.prepare(ctx); wait.Reason != "" || err != nil {
		return wait, err
	}
	plan, err := p.decide(ctx, azure.Cached)
	if err == nil && p.needsFreshLook(plan) {
		plan, err = p.decide(ctx, azure.Fresh)
	}
	if err == nil && p.cluster == nil && p.workloadNodes == nil && len(p.mirrors) > 0 {
		// The nodes went with their cluster. Its API server is silent too, so the 404 is no mistake.
		err = p.mirror(ctx)
	}
	if err == nil && p.cluster == nil && p.controlPlane.Spec.Adoption == "" {
		// The control plane may create this pool with its cluster.
		p.recordCreation()
	}
	if err != nil || !p.running() {
		return plan, err
	}
	if len(p.pools) == 0 || p.controlPlane.Observing() {
		if existing := p.inAzure(p.spec.Name(1)); existing != nil || p.controlPlane.Observing() {
			return p.adopt(ctx, existing)
		}
	}
	for _, name := range p.strayPools() {
		if p.inAzure(name) != nil {
			return waiting(infrav1.ConflictReason, "Agent pool "+name+" has lost its capstan- tags, so nothing is changed: restore them"), nil
		}
	}
	return plan, errors.Join(p.mirror(ctx), p.act(ctx, plan))
}

// prepare finds the objects around the pool, and says what it waits for if one is missing.
func (p *pass) prepare(ctx context.Context) (wait agentpool.Plan, err error) {
	if p.machinePool, err = p.env.OwnerPool(ctx, p.Object); err != nil {
		return wait, err
	}
	switch {
	case p.machinePool == nil:
		return waiting(infrav1.WaitingForMachinePoolReason, "Waiting for a MachinePool to own this pool"), nil
	case p.ClusterDeleting() || !p.machinePool.DeletionTimestamp.IsZero():
		return waiting(infrav1.DeletingReason, "The MachinePool or its Cluster is being deleted"), nil
	}
	if err := p.AddFinalizer(ctx, infrav1.AKSMachinePoolFinalizer); err != nil {
		return wait, err
	}
	if err := p.readControlPlane(ctx); err != nil {
		return wait, err
	}
	if p.controlPlane == nil {
		return waiting(infrav1.WaitingForManagedClusterReason, "Waiting for the Cluster's controlPlaneRef to name an existing AKSControlPlane"), nil
	}
	if err := p.connect(ctx); err != nil {
		return wait, err
	}
	if !ptr.Deref(p.account.CapstanCluster.Status.Initialization.Provisioned, false) {
		return waiting(infrav1.WaitingForClusterReason, "Waiting for CapstanCluster "+p.account.CapstanCluster.Name), nil
	}
	return wait, nil
}

func waiting(reason, message string) agentpool.Plan {
	return agentpool.Plan{Reason: reason, Message: message}
}

func (p *pass) readShape(ctx context.Context) error {
	template, name := &infrav1.AKSMachineTemplate{}, p.Object.Spec.TemplateRef.Name
	available, err := p.env.Template(ctx, p.Cluster, name, template)
	conditions.Set(p.Object, available)
	p.spec.Shape = p.Object.Spec.Machine
	if name != "" && available.Status == metav1.ConditionTrue {
		p.spec.Shape = &template.Spec.Template.Spec
	}
	return err
}

func (p *pass) readControlPlane(ctx context.Context) error {
	ref, controlPlane := p.Cluster.Spec.ControlPlaneRef, &infrav1.AKSControlPlane{}
	if ref.Kind != "AKSControlPlane" {
		return nil
	}
	found, err := p.env.Find(ctx, client.ObjectKey{Namespace: p.Cluster.Namespace, Name: ref.Name}, controlPlane)
	if found {
		p.controlPlane = controlPlane
	}
	return err
}

func (p *pass) connect(ctx context.Context) (err error) {
	if p.account, err = p.env.Account(ctx, p.Cluster.Namespace, p.Cluster.Name); err != nil {
		return err
	}
	p.ref = aks.ClusterRef{Group: p.account.ResourceGroup, Name: aks.ClusterName(p.controlPlane, p.Cluster.Name), Mark: p.account.Mark}
	p.spec = agentpool.Spec(p.Object, p.spec.Shape, p.Cluster.Name, p.account)
	p.client, err = aks.For(p.account.Session)
	return err
}

func (p *pass) decide(ctx context.Context, freshness azure.Freshness) (agentpool.Plan, error) {
	if freshness == azure.Fresh {
		// Only the API server's copy has the managed fields, which tell who set the replicas.
		live := &clusterv1.MachinePool{}
		if err := p.env.Live.Get(ctx, client.ObjectKeyFromObject(p.machinePool), live); err != nil {
			return agentpool.Plan{}, fmt.Errorf("reading MachinePool %s: %w", p.machinePool.Name, err)
		}
		p.machinePool = live
	}
	if err := p.observe(ctx, freshness); err != nil {
		return agentpool.Plan{}, err
	}
	if !p.running() {
		return p.clusterWait(), nil
	}
	// This follows the reading of the Machines, so that those which a prune has taken are never replaced.
	if freshness == azure.Fresh {
		if pruned, err := p.beingPruned(ctx); pruned {
			return agentpool.Plan{}, cmp.Or(err, controller.Waitingf(infrav1.DeletingReason, "The pool, its Cluster or its namespace is being deleted"))
		}
	}
	seen, err := p.seen(ctx)
	if err != nil {
		return agentpool.Plan{}, err
	}
	return agentpool.Decide(p.wanted(), seen), nil
}

// needsFreshLook reports whether a plan starts something, which must not rest on cached reads.
func (p *pass) needsFreshLook(plan agentpool.Plan) bool {
	if !p.running() || p.controlPlane.Observing() {
		return false
	}
	if len(p.strayPools()) > 0 || plan.Replicas != nil || plan.Retiring != p.retiring().pool || (plan.Create != nil && p.due(p.creationWrite(plan.Create))) {
		return true
	}
	return slices.ContainsFunc(plan.Steps, func(step agentpool.Step) bool {
		return len(step.Dismiss) > 0 || (step.Update != nil && p.due(p.updateWrite(step.Pool, *step.Update)))
	})
}

// next polls while Azure or a drain is at work, and otherwise relies on watches.
func (p *pass) next(plan agentpool.Plan) ctrl.Result {
	busy := slices.ContainsFunc(p.pools, func(pool *agentPool) bool { return pool.Busy })
	switch {
	case plan.Acts() || busy || p.doubtful || plan.Reason == infrav1.AzureBusyReason:
		return p.env.Poll()
	case plan.Reason == infrav1.AKSNodesNotReadyReason || plan.Replacing || (p.cluster != nil && p.cluster.Busy()):
		return ctrl.Result{RequeueAfter: idlePolls * p.env.PollInterval}
	default:
		return p.env.Rest()
	}
}
