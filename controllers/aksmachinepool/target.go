package aksmachinepool

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// target is what the manifests say of a pool, with the means of reaching it in Azure. It does not change during a pass.
type target struct {
	// pool is the AKSMachinePool as the pass found it.
	pool    *infrav1.AKSMachinePool
	cluster *clusterv1.Cluster
	// machinePool is nil only while the pool is being deleted.
	machinePool  *clusterv1.MachinePool
	controlPlane *infrav1.AKSControlPlane

	account *account.Account
	client  *aks.Client
	ref     aks.ClusterRef
	spec    aks.PoolSpec
}

func (t target) deleting() bool { return !t.pool.DeletionTimestamp.IsZero() }

func (t target) observing() bool { return observing(t.controlPlane, t.pool) }

func observing(controlPlane *infrav1.AKSControlPlane, pool *infrav1.AKSMachinePool) bool {
	return controlPlane.Observing() || pool.Spec.Adoption == infrav1.AKSAdoptionObserve
}

func (t target) orphans() bool {
	return t.pool.Spec.Deletion.Orphans(t.account.CapstanCluster.Spec.Deletion.AzureResources)
}

// resolve finds the objects around a pool that stays, and says what it waits for if one is missing.
func (r *Reconciler) resolve(ctx context.Context, s *scope, shape *infrav1.AKSMachineShape) (target, error) {
	machinePool, err := poolmachine.Owner(ctx, r.Client, s.Object)
	if err == nil {
		err = poolmachine.AKS.Unprotect(ctx, r.Client, s.Cluster, s.Object, machinePool)
	}
	switch {
	case err != nil:
		return target{}, err
	case machinePool == nil:
		return target{}, poolmachine.AKS.AwaitOwner(ctx, r.Client, s.Object)
	case s.Cluster == nil:
		return target{}, controller.Blockedf(infrav1.WaitingForClusterReason, "Waiting for Cluster %s", machinePool.Spec.ClusterName)
	case s.ClusterDeleting() || !machinePool.DeletionTimestamp.IsZero():
		return target{}, controller.Blockedf(infrav1.DeletingReason, "The MachinePool or its Cluster is being deleted")
	}
	if err := s.AddFinalizer(ctx, infrav1.AKSMachinePoolFinalizer); err != nil {
		return target{}, err
	}
	controlPlane, err := r.controlPlaneOf(ctx, s.Cluster)
	if controlPlane == nil {
		return target{}, cmp.Or(err, controller.Blockedf(infrav1.WaitingForManagedClusterReason,
			"Waiting for the Cluster's controlPlaneRef to name an existing AKSControlPlane"))
	}
	t, err := r.connect(ctx, s, machinePool, controlPlane, shape)
	if err == nil && !ptr.Deref(t.account.CapstanCluster.Status.Initialization.Provisioned, false) {
		err = controller.Blockedf(infrav1.WaitingForClusterReason, "Waiting for CapstanCluster %s", t.account.CapstanCluster.Name)
	}
	return t, err
}

func (r *Reconciler) connect(ctx context.Context, s *scope, machinePool *clusterv1.MachinePool, controlPlane *infrav1.AKSControlPlane,
	shape *infrav1.AKSMachineShape,
) (t target, err error) {
	t = target{pool: s.Object.DeepCopy(), cluster: s.Cluster, machinePool: machinePool, controlPlane: controlPlane}
	if t.account, err = r.Accounts.For(ctx, s.Cluster.Namespace, s.Cluster.Name); err != nil {
		return t, err
	}
	t.ref = aks.ClusterRef{Group: t.account.ResourceGroup, Name: aks.ClusterName(controlPlane, s.Cluster.Name), OwnerTag: t.account.OwnerTag}
	t.spec = agentpool.Spec(t.pool, shape, s.Cluster.Name, t.account)
	t.spec.DefaultZones = agentpool.Zones(machinePool)
	t.client, err = aks.For(t.account.Session)
	return t, err
}

// readShape returns nil while the template is missing, and sets TemplateAvailable.
func (r *Reconciler) readShape(ctx context.Context, s *scope) (*infrav1.AKSMachineShape, error) {
	if s.Cluster == nil {
		return nil, nil
	}
	template, name := &infrav1.AKSMachineTemplate{}, s.Object.Spec.TemplateRef.Name
	available, err := poolmachine.Template(ctx, r.Client, s.Cluster, name, template)
	conditions.Set(s.Object, available)
	if name != "" && available.Status == metav1.ConditionTrue {
		return &template.Spec.Template.Spec, err
	}
	return s.Object.Spec.Machine, err
}

// controlPlaneOf returns nil if the Cluster has no AKSControlPlane.
func (r *Reconciler) controlPlaneOf(ctx context.Context, cluster *clusterv1.Cluster) (*infrav1.AKSControlPlane, error) {
	ref, controlPlane := cluster.Spec.ControlPlaneRef, &infrav1.AKSControlPlane{}
	if ref.Kind != "AKSControlPlane" {
		return nil, nil
	}
	if found, err := r.Client.Find(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: ref.Name}, controlPlane); !found {
		return nil, err
	}
	return controlPlane, nil
}
