// Package akscontrolplane reconciles AKSControlPlanes with AKS managed clusters.
package akscontrolplane

import (
	"context"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=akscontrolplanes,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=akscontrolplanes/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=aksmachinepools;aksmachinetemplates,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch

type pass = controller.Pass[*infrav1.AKSControlPlane]

type reconciler struct {
	env *controller.Env
	// repeats spaces out a request that did not have its effect the last time.
	repeats *flowcontrol.Backoff
}

// Setup registers the controller of managed clusters, and the one that renews their Entra tokens.
func Setup(_ context.Context, mgr ctrl.Manager, env *controller.Env) error {
	list := &infrav1.AKSControlPlaneList{}
	inCluster := handler.EnqueueRequestsFromMapFunc(env.InCluster(list))
	poolChanged := controller.OnChange(func(before, after *infrav1.AKSMachinePool) bool {
		return before.Generation != after.Generation || !maps.Equal(before.Labels, after.Labels)
	})
	kubeconfigs := builder.WithPredicates(predicate.NewPredicateFuncs(func(object client.Object) bool {
		return object.GetName() == secret.Name(controller.ClusterName(object), secret.Kubeconfig)
	}))
	return errors.Join(
		env.Builder(mgr, "akscontrolplane", &infrav1.AKSControlPlane{}, list).
			Watches(&infrav1.AKSMachinePool{}, inCluster, builder.WithPredicates(poolChanged)).
			Watches(&corev1.Secret{}, inCluster, kubeconfigs).
			Complete(&reconciler{env: env, repeats: flowcontrol.NewBackOff(env.PollInterval, env.SyncPeriod)}),
		env.Builder(mgr, "akscontrolplane-token", &infrav1.AKSControlPlane{}, list).
			Watches(&corev1.Secret{}, inCluster, kubeconfigs).
			Complete(&tokenRenewer{env: env}),
	)
}

// Reconcile makes one pass over an AKSControlPlane.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.env, request, &infrav1.AKSControlPlane{}, func(ctx context.Context, p *pass) (ctrl.Result, error) {
		p.Object.Status.ExternalManagedControlPlane = new(true)
		if p.Deleting() {
			return r.reconcileDelete(ctx, p)
		}
		return r.report(p.Object, r.converge(ctx, p))
	})
}

// converge takes one step towards the manifest. It returns nil only if there is none left to take.
func (r *reconciler) converge(ctx context.Context, p *pass) error {
	if !isControlPlaneOf(p.Cluster, p.Object) {
		return halted(infrav1.WaitingForClusterReason, "Waiting for a Cluster whose controlPlaneRef names this object")
	}
	if p.ClusterDeleting() {
		return halted(infrav1.DeletingReason, "The Cluster is being deleted")
	}
	if err := p.AddFinalizer(ctx, infrav1.AKSControlPlaneFinalizer); err != nil {
		return err
	}
	managed, err := r.observe(ctx, p)
	if err != nil {
		return err
	}
	if managed.live == nil {
		return r.create(ctx, p, managed)
	}
	if err := r.claim(p, managed); err != nil {
		return err
	}
	// A kubeconfig that cannot be had must not hold back the update that would mend it.
	kubeconfigErr := r.publish(ctx, p, managed)
	if err := r.update(ctx, p, managed); err != nil {
		if _, isHalt := errors.AsType[halt](err); !isHalt || kubeconfigErr == nil {
			return err
		}
	}
	return kubeconfigErr
}

func isControlPlaneOf(cluster *clusterv1.Cluster, controlPlane client.Object) bool {
	if cluster == nil {
		return false
	}
	ref := cluster.Spec.ControlPlaneRef
	return ref.Kind == "AKSControlPlane" && ref.Name == controlPlane.GetName()
}

// managedCluster is what one pass saw in Azure, and its means of writing there.
type managedCluster struct {
	account *controller.Account
	client  *aks.Client
	ref     aks.ClusterRef
	// live is nil if the cluster does not exist.
	live      *aks.Cluster
	operation azure.Operation
}

func (m *managedCluster) marked() bool { return m.live.Mark == m.ref.Mark }

// busy includes an operation of ours whose end has not been read yet, since that end says why it failed.
func (m *managedCluster) busy() bool { return m.live.Busy() || m.operation.Running }

func (r *reconciler) observe(ctx context.Context, p *pass) (*managedCluster, error) {
	clusterName := controller.ClusterName(p.Object)
	account, err := r.env.Account(ctx, p.Object.Namespace, clusterName)
	if err != nil {
		return nil, err
	}
	if !p.Deleting() && !ptr.Deref(account.CapstanCluster.Status.Initialization.Provisioned, false) {
		return nil, halted(infrav1.WaitingForClusterReason, "Waiting for CapstanCluster %s to be provisioned", account.CapstanCluster.Name)
	}
	managed := &managedCluster{
		account: account,
		ref:     aks.ClusterRef{Group: account.ResourceGroup, Name: aks.ClusterName(p.Object, clusterName), Mark: account.Mark},
	}
	if managed.client, err = aks.For(account.Session); err != nil {
		return nil, err
	}
	managed.operation = managed.client.ClusterOperation(ctx, managed.ref)
	freshness := azure.Cached
	if p.Deleting() {
		freshness = azure.Fresh
	}
	managed.live, err = managed.client.Cluster(ctx, managed.ref, freshness)
	return managed, err
}

// claim decides whether an existing cluster is this object's to manage or observe.
func (r *reconciler) claim(p *pass, managed *managedCluster) error {
	live := managed.live
	switch {
	case managed.marked():
	case live.Mark != "":
		return unavailable(p.Object, infrav1.ConflictReason,
			"Managed cluster %s belongs to Cluster %s and is left alone. Delete this Cluster and apply it with another name or resource group", live.ID, live.Mark)
	case p.Object.Spec.Adoption == "":
		return unavailable(p.Object, infrav1.ConflictReason,
			"Managed cluster %s exists without the tag %s and is left alone. Set spec.adoption: Observe to take it over, or delete this Cluster and apply it with another name", live.ID, azure.MarkTag)
	case !managed.account.AllowAdoption:
		return unavailable(p.Object, infrav1.AdoptionNotAllowedReason,
			"CapstanIdentity %s does not allow adoption: set its spec.allowAdoption", managed.account.CapstanCluster.Spec.IdentityRef.Name)
	}
	if live.Deleting() {
		return unavailable(p.Object, infrav1.ManagedClusterGoneReason, "Managed cluster %s is being deleted outside Capstan", live.ID)
	}
	return nil
}
