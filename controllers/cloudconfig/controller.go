// Package cloudconfig keeps the Secret from which a cluster's VMs get cloud-provider-azure's azure.json.
package cloudconfig

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/network"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;create;patch

const (
	secretSuffix    = "-azure-json"
	controlPlaneKey = "control-plane-azure.json"
	workerKey       = "worker-node-azure.json"
	notWrittenEvent = "CloudConfigNotWritten"
	// digestAnnotation tells Capstan's files from the user's. Unlike an owner reference it survives a restore from backup.
	digestAnnotation = "capstan.cluster.x-k8s.io/generated-digest"
)

// Reconciler is a second controller of CapstanClusters.
type Reconciler struct {
	*controller.Frame
	Accounts account.Resolver
	Recorder record.EventRecorder
}

// SetupWithManager adds the controller to a manager.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr ctrl.Manager) error {
	list := &infrav1.CapstanClusterList{}
	ofControlPlane := predicate.NewPredicateFuncs(func(machine client.Object) bool {
		_, labelled := machine.GetLabels()[clusterv1.MachineControlPlaneLabel]
		return labelled
	})
	return r.Builder(mgr, "cloudconfig", &infrav1.CapstanCluster{}, list).
		Watches(&infrav1.CapstanMachine{}, handler.EnqueueRequestsFromMapFunc(r.InCluster(list)),
			builder.WithPredicates(ofControlPlane, predicate.LabelChangedPredicate{})).
		Complete(r)
}

// Reconcile makes one pass over an object.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Frame, request, &infrav1.CapstanCluster{}, r.reconcile)
}

func (r *Reconciler) reconcile(ctx context.Context, s *controller.Scope[*infrav1.CapstanCluster]) (ctrl.Result, error) {
	cluster := s.Cluster
	if cluster == nil || s.ClusterDeleting() || s.Deleting() ||
		cluster.Spec.ControlPlaneRef.Kind == "AKSControlPlane" || (s.Object.Status.Network.NodeSubnet.ID == "" && !readsNetwork(s.Object)) {
		return ctrl.Result{}, nil
	}
	files, err := r.files(ctx, s.Object, cluster)
	if err != nil {
		// An externally managed cluster has no condition of ours to say why its machines wait for their bootstrap data.
		if s.Object.ExternallyManaged() {
			r.Recorder.Eventf(s.Object, corev1.EventTypeWarning, notWrittenEvent, "Cannot write Secret %s: %.800s", cluster.Name+secretSuffix, err.Error())
		}
		return ctrl.Result{}, err
	}
	return r.Resync(), r.store(ctx, s.Object, cluster.Name, files)
}

// readsNetwork reports whether no other controller of ours finds out what is attached to a cluster's subnets.
func readsNetwork(cluster *infrav1.CapstanCluster) bool {
	return cluster.ExternallyManaged() && cluster.Spec.Network != nil && cluster.Spec.Network.Existing != nil
}

// store writes the files to the cluster's Secret, unless that holds any that Capstan did not write.
func (r *Reconciler) store(ctx context.Context, owner *infrav1.CapstanCluster, clusterName string, files map[string][]byte) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: clusterName + secretSuffix}}
	_, err := controllerutil.CreateOrPatch(ctx, r.Client, secret, func() error {
		if secret.ResourceVersion == "" {
			secret.Type = clusterv1.ClusterSecretType
			secret.Labels = map[string]string{clusterv1.ClusterNameLabel: clusterName}
		} else if secret.Annotations[digestAnnotation] != digest(secret.Data) {
			// The user has brought an azure.json of their own, or has edited ours.
			return nil
		}
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		maps.Copy(secret.Data, files)
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, digestAnnotation, digest(secret.Data))
		return controllerutil.SetOwnerReference(owner, secret, r.Client.Scheme())
	})
	if err != nil {
		return fmt.Errorf("saving Secret %s: %w", secret.Name, err)
	}
	return nil
}

func digest(data map[string][]byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(slices.Concat(data[controlPlaneKey], []byte{0}, data[workerKey])))
}

// files leaves out the control plane's until its identity is known. Its bootstrap data waits for the key.
func (r *Reconciler) files(ctx context.Context, capstanCluster *infrav1.CapstanCluster, cluster *clusterv1.Cluster) (map[string][]byte, error) {
	acct, err := r.Accounts.Of(ctx, capstanCluster, cluster.Name)
	if err != nil {
		return nil, err
	}
	if err := acct.AllowsNetwork(); err != nil {
		return nil, err
	}
	if readsNetwork(capstanCluster) {
		if err := acct.Allows(infrav1.ResourceID(capstanCluster.Spec.Network.Existing.NodeSubnetID)); err != nil {
			return nil, err
		}
		// The account has a copy of such a cluster, so this is not saved.
		if acct.CapstanCluster.Status.Network, err = network.ReadExisting(ctx, acct.Session, capstanCluster); err != nil {
			return nil, fmt.Errorf("reading network.existing: %w", err)
		}
	}
	machines := &infrav1.CapstanMachineList{}
	if err := r.Client.List(ctx, machines, client.InNamespace(cluster.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}, client.HasLabels{clusterv1.MachineControlPlaneLabel}); err != nil {
		return nil, fmt.Errorf("listing control plane machines: %w", err)
	}

	// A machine that names an identity outside the limits gets no VM, and says so itself.
	machines.Items = slices.DeleteFunc(machines.Items, func(machine infrav1.CapstanMachine) bool {
		return acct.Allows(machine.Spec.UserAssignedIdentityIDs...) != nil
	})
	identities := map[string]infrav1.ResourceID{workerKey: ""}
	if len(machines.Items) > 0 {
		identities[controlPlaneKey] = nextIdentity(machines.Items)
	}
	files := map[string][]byte{}
	for key, identity := range identities {
		if files[key], err = render(acct, cluster.Name, identity); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// nextIdentity is that of the newest machine, the one whose bootstrap data is written next.
func nextIdentity(machines []infrav1.CapstanMachine) infrav1.ResourceID {
	newest := slices.MaxFunc(machines, func(a, b infrav1.CapstanMachine) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	if len(newest.Spec.UserAssignedIdentityIDs) == 0 {
		return ""
	}
	return newest.Spec.UserAssignedIdentityIDs[0]
}
