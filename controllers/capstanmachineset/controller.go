// Package capstanmachineset keeps the CapstanMachines of a MachinePool: it stamps, rolls and removes them.
package capstanmachineset

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/scale"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinesets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinesets/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachines,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinetemplates,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

type reconciler struct{ env *controller.Env }

// facts is what one pass has seen.
type facts struct {
	*controller.Pass[*infrav1.CapstanMachineSet]
	// pool is nil only while the set is being deleted.
	pool *clusterv1.MachinePool
	want machineset.Revision
	// metadata is what the template puts on each machine.
	metadata clusterv1.ObjectMeta
	members  []member
	// strays are Machines of the pool that have no CapstanMachine.
	strays []*clusterv1.Machine
	// state lists the members first, in their order.
	state scale.Set
	// obstacle is why the machines that the set needs cannot be made.
	obstacle error
	// undecided are the machines that would be removed, had preservation decided on them.
	undecided []string
	// retainedIDs stay in providerIDList though their machines are gone.
	retainedIDs []string
}

// Setup starts the controller.
func Setup(_ context.Context, mgr ctrl.Manager, env *controller.Env) error {
	sets := &infrav1.CapstanMachineSetList{}
	inCluster := handler.EnqueueRequestsFromMapFunc(env.InCluster(sets))
	inNamespace := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, template client.Object) []ctrl.Request {
		return env.Requests(ctx, sets, client.InNamespace(template.GetNamespace()))
	})
	onSpecChange := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	r := reconciler{env: env}
	return env.Builder(mgr, "capstanmachineset", &infrav1.CapstanMachineSet{}, sets).
		Watches(&infrav1.CapstanMachine{}, env.Coalesced(setOfMember)).
		Watches(&clusterv1.MachinePool{}, inCluster, onSpecChange).
		Watches(&clusterv1.Machine{}, env.Coalesced(r.setOfMachine)).
		Watches(&infrav1.CapstanMachineTemplate{}, inNamespace, onSpecChange).
		Watches(&infrav1.CapstanRemediationTemplate{}, inNamespace, onSpecChange).
		Complete(r)
}

func setOfMember(_ context.Context, member client.Object) []ctrl.Request {
	if name := controller.OwnerName(member, infrav1.CapstanMachineSetKind); name != "" {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: member.GetNamespace(), Name: name}}}
	}
	return nil
}

func (r reconciler) setOfMachine(ctx context.Context, machine client.Object) []ctrl.Request {
	pool := &clusterv1.MachinePool{}
	key := client.ObjectKey{Namespace: machine.GetNamespace(), Name: controller.OwnerName(machine, "MachinePool")}
	if err := r.env.Client.Get(ctx, key, pool, client.UnsafeDisableDeepCopy); err != nil {
		return nil
	}
	if ref := pool.Spec.Template.Spec.InfrastructureRef; ref.Kind == infrav1.CapstanMachineSetKind {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: key.Namespace, Name: ref.Name}}}
	}
	return nil
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.env, request, &infrav1.CapstanMachineSet{}, r.reconcile)
}

func (r reconciler) reconcile(ctx context.Context, pass *controller.Pass[*infrav1.CapstanMachineSet]) (ctrl.Result, error) {
	pool, err := r.env.OwnerPool(ctx, pass.Object)
	if err != nil {
		return ctrl.Result{}, err
	}
	f := &facts{Pass: pass, pool: pool}
	switch {
	case pass.Deleting():
		return r.delete(ctx, f)
	case pool == nil:
		return wait(f, infrav1.WaitingForMachinePoolReason, "Waiting for a MachinePool whose infrastructureRef names this set")
	case pass.Cluster == nil:
		return wait(f, infrav1.WaitingForClusterReason, "Waiting for Cluster "+pool.Spec.ClusterName)
	}
	if err := pass.AddFinalizer(ctx, infrav1.CapstanMachineSetFinalizer); err != nil {
		return ctrl.Result{}, err
	}

	templateErr := r.readTemplate(ctx, f)
	err = r.observe(ctx, f, r.env.Client)
	if err == nil && len(f.departedIDs()) > 0 {
		err = r.observe(ctx, f, r.env.Live)
	}
	if err != nil {
		return ctrl.Result{}, errors.Join(templateErr, err)
	}
	err = errors.Join(templateErr, r.tendAvailabilitySet(ctx, f), r.reap(ctx, f), r.scale(ctx, f))
	err = errors.Join(err, r.retainProviderIDs(ctx, f))
	f.report()
	if f.obstacle != nil || !conditions.IsTrue(pass.Object, infrav1.ReadyCondition) {
		return r.env.Poll(), err
	}
	return r.env.Rest(), err
}

func wait(f *facts, reason, message string) (ctrl.Result, error) {
	controller.SetReady(f.Object, controller.False(infrav1.ReadyCondition, reason, message))
	return ctrl.Result{}, nil
}

// readTemplate works out what a new machine would be. Its error must not stop the pass.
func (r reconciler) readTemplate(ctx context.Context, f *facts) error {
	template := &infrav1.CapstanMachineTemplate{}
	available, err := r.env.Template(ctx, f.Cluster, f.Object.Spec.TemplateRef.Name, template)
	conditions.Set(f.Object, available)

	shape := f.Object.Spec.Machine
	if shape == nil && available.Status == metav1.ConditionTrue {
		shape, f.metadata = &template.Spec.Template.Spec.CapstanMachineShape, template.Spec.Template.ObjectMeta
	}
	f.want = machineset.RevisionOf(f.Object, f.pool, shape)
	return err
}
