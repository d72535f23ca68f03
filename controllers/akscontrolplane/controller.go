// Package akscontrolplane reconciles AKSControlPlanes with AKS managed clusters.
package akscontrolplane

import (
	"context"
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/ignored"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=akscontrolplanes,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=akscontrolplanes/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=aksmachinepools;aksmachinetemplates,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch

type scope = controller.Scope[*infrav1.AKSControlPlane]

// Reconciler reconciles AKSControlPlanes.
type Reconciler struct {
	*controller.Frame
	Accounts account.Resolver
	Recorder record.EventRecorder
	// TokenFrame is a secondary frame, for the controller that renews tokens.
	TokenFrame *controller.Frame

	// windowsPutOff holds since when a read of the maintenance windows has waited for the budget.
	windowsPutOff controller.ObjectCache[time.Time]
}

// SetupWithManager registers the controller of managed clusters, and the one that renews their Entra tokens.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr ctrl.Manager) error {
	list := &infrav1.AKSControlPlaneList{}
	inCluster := handler.EnqueueRequestsFromMapFunc(r.InCluster(list))
	poolChanged := controller.OnChange(func(before, after *infrav1.AKSMachinePool) bool {
		return before.Generation != after.Generation || !maps.Equal(before.Labels, after.Labels)
	})
	versionChanged := controller.OnChange(func(before, after *clusterv1.MachinePool) bool {
		return before.Spec.Template.Spec.Version != after.Spec.Template.Spec.Version
	})
	kubeconfigs := builder.WithPredicates(predicate.NewPredicateFuncs(func(object client.Object) bool {
		return object.GetName() == secret.Name(controller.ClusterName(object), secret.Kubeconfig)
	}))
	return errors.Join(
		r.Builder(mgr, "akscontrolplane", &infrav1.AKSControlPlane{}, list).
			Watches(&infrav1.AKSMachinePool{}, inCluster, builder.WithPredicates(poolChanged)).
			Watches(&clusterv1.MachinePool{}, inCluster, builder.WithPredicates(versionChanged)).
			Watches(&corev1.Secret{}, inCluster, kubeconfigs).
			Complete(r),
		r.Builder(mgr, "akscontrolplane-token", &infrav1.AKSControlPlane{}, list).
			Watches(&corev1.Secret{}, inCluster, kubeconfigs).
			Complete(&tokenRenewer{Frame: r.TokenFrame, Accounts: r.Accounts}),
	)
}

// Reconcile makes one pass over an AKSControlPlane.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Frame, request, &infrav1.AKSControlPlane{}, func(ctx context.Context, s *scope) (ctrl.Result, error) {
		s.Object.Status.ExternalManagedControlPlane = new(true)
		if s.Deleting() {
			return r.reconcileDelete(ctx, s)
		}
		return r.report(s, r.reconcileNormal(ctx, s))
	}, &r.windowsPutOff)
}

// reconcileNormal takes one step towards the manifest. It returns nil only if there is none left to take.
func (r *Reconciler) reconcileNormal(ctx context.Context, s *scope) error {
	if !isControlPlaneOf(s.Cluster, s.Object) {
		return controller.Blockedf(infrav1.WaitingForClusterReason, "Waiting for a Cluster whose controlPlaneRef names this object")
	}
	if s.ClusterDeleting() {
		return controller.Blockedf(infrav1.DeletingReason, "The Cluster is being deleted")
	}
	if err := s.AddFinalizer(ctx, infrav1.AKSControlPlaneFinalizer); err != nil {
		return err
	}
	managed, err := r.observe(ctx, s)
	if err != nil {
		return unseenError{err}
	}
	if managed.live == nil {
		return r.create(ctx, s, managed)
	}
	if err := r.claim(s, managed); err != nil {
		return err
	}
	// A kubeconfig that cannot be had must not hold back the update that would mend it.
	kubeconfigErr := r.publish(ctx, s, managed)
	controller.SetFieldsIgnored(r.Recorder, s.Object, ignored.InAKSCluster(s.Cluster, s.Object, managed.live))
	if err := withWayOut(s.Object, managed, r.update(ctx, s, managed)); err != nil {
		if controller.RetryOf(err) != controller.Watch || kubeconfigErr == nil {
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
	account *account.Account
	client  *aks.Client
	ref     aks.ClusterRef
	// live is nil if the cluster does not exist.
	live      *aks.Cluster
	operation azure.Operation
	// held names the cluster and the agent pools whose aborted operation must not be started again.
	held []string
}

func (m *managedCluster) owned() bool { return m.live.OwnerTag == m.ref.OwnerTag }

// tagLost reports whether the cluster is one that this object has managed, and has no owner tag now.
func (m *managedCluster) tagLost(controlPlane *infrav1.AKSControlPlane) bool {
	return m.live.OwnerTag == "" && stage(controlPlane) != ""
}

func (m *managedCluster) lostTag() error {
	return &azure.LostTagError{ID: m.live.ID, OwnerTag: m.ref.OwnerTag}
}

// busy includes an operation of ours whose end has not been read yet, since that end says why it failed.
func (m *managedCluster) busy() bool { return m.live.Busy() || m.operation.Running }

// failure returns why the last operation failed, or nil. Azure's own account covers the operations of others too.
func (m *managedCluster) failure() error {
	if m.live != nil && m.live.Failure != nil {
		return m.live.Failure
	}
	return m.operation.LastFailure
}

// refused tells a write that Azure did not accept from one that backs off after its operation failed.
func (m *managedCluster) refused(state azure.WriteState, err error) bool {
	return state == azure.Failed || (err != nil && !errors.Is(err, m.operation.Err))
}

func (r *Reconciler) observe(ctx context.Context, s *scope) (*managedCluster, error) {
	clusterName := controller.ClusterName(s.Object)
	acct, err := r.Accounts.For(ctx, s.Object.Namespace, clusterName)
	if err != nil {
		return nil, err
	}
	if !s.Deleting() && !ptr.Deref(acct.CapstanCluster.Status.Initialization.Provisioned, false) {
		return nil, controller.Blockedf(infrav1.WaitingForClusterReason, "Waiting for CapstanCluster %s to be provisioned", acct.CapstanCluster.Name)
	}
	managed := &managedCluster{
		account: acct,
		ref:     aks.ClusterRef{Group: acct.ResourceGroup, Name: aks.ClusterName(s.Object, clusterName), OwnerTag: acct.OwnerTag},
	}
	if managed.client, err = aks.For(acct.Session); err != nil {
		return nil, err
	}
	managed.operation = managed.client.ClusterOperation(ctx, managed.ref)
	freshness := azure.Cached
	if s.Deleting() {
		freshness = azure.Fresh
	}
	managed.live, err = managed.client.Cluster(ctx, managed.ref, freshness)
	return managed, err
}

// claim decides whether an existing cluster is this object's to manage or observe.
func (r *Reconciler) claim(s *scope, managed *managedCluster) error {
	live := managed.live
	switch {
	case managed.owned():
	case live.OwnerTag != "":
		return unavailable(s.Object, infrav1.ConflictReason,
			"Managed cluster %s belongs to Cluster %s and is left alone. Delete this Cluster and apply it with another name or resource group", live.ID, live.OwnerTag)
	case s.Object.Spec.Adoption == "" && managed.tagLost(s.Object):
		return unavailable(s.Object, infrav1.ConflictReason, "%v", managed.lostTag())
	case s.Object.Spec.Adoption == "":
		return unavailable(s.Object, infrav1.ConflictReason,
			"Managed cluster %s exists without the tag %s and is left alone. Set spec.adoption: Observe to take it over, or delete this Cluster and apply it with another name", live.ID, azure.OwnerTagKey)
	case !managed.account.AllowAdoption:
		return unavailable(s.Object, infrav1.AdoptionNotAllowedReason,
			"CapstanIdentity %s does not allow adoption: set its spec.allowAdoption", managed.account.CapstanCluster.Spec.IdentityRef.Name)
	}
	if live.Deleting() && stage(s.Object) == requested {
		return controller.Waitingf(infrav1.ProvisioningReason, "Managed cluster %s never ran, and is created again once Azure has deleted it", managed.ref.Name)
	}
	if live.Deleting() {
		return unavailable(s.Object, infrav1.ManagedClusterGoneReason, "Managed cluster %s is being deleted outside Capstan", live.ID)
	}
	return nil
}
