package capstanmachineset

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/placement"
)

// preflight returns the bootstrap Secret for new machines, or why none can be made. It asks nothing of Azure.
func (r *Reconciler) preflight(ctx context.Context, s *scope) (secretName string, problem error) {
	if err := machineset.CheckReplicas(s.machinePool.Name, s.state.Replicas); err != nil {
		return "", controller.Blockedf(infrav1.TooManyReplicasReason, "%v", err)
	}
	if s.want.Shape == nil {
		return "", controller.Waitingf(infrav1.SetWaitingForTemplateReason,
			"New machines are waiting for CapstanMachineTemplate %s: restore it, or point spec.templateRef at another", s.Object.Spec.TemplateRef.Name)
	}
	if err := placement.CheckSet(s.want, s.machinePool); err != nil {
		return "", err
	}
	if !ptr.Deref(s.Cluster.Status.Initialization.InfrastructureProvisioned, false) {
		return "", controller.Waitingf(infrav1.WaitingForClusterReason, "New machines are waiting for the cluster's infrastructure")
	}
	// Without an account nothing can be placed, which is reported then.
	if acct, err := r.account(ctx, s); err == nil {
		if err := acct.AllowsShape(*s.want.Shape); err != nil {
			return "", err
		}
	}
	if err := r.checkVersionSkew(ctx, s); err != nil {
		return "", err
	}
	return r.bootstrapSecret(ctx, s.machinePool, s.Cluster)
}

// checkVersionSkew keeps a kubelet from being newer than an API server, which Cluster API does not do for pools.
// https://kubernetes.io/releases/version-skew-policy/#kubelet
func (r *Reconciler) checkVersionSkew(ctx context.Context, s *scope) error {
	wanted, _ := version.ParseGeneric(s.want.Version)
	if wanted == nil {
		return nil
	}
	controlPlane := &clusterv1.MachineList{}
	err := r.Client.List(ctx, controlPlane, client.InNamespace(s.machinePool.Namespace), client.UnsafeDisableDeepCopy,
		client.MatchingLabels{clusterv1.ClusterNameLabel: s.Cluster.Name}, client.HasLabels{clusterv1.MachineControlPlaneLabel})
	if err != nil {
		return fmt.Errorf("listing the control plane's Machines: %w", err)
	}
	lagging := slices.ContainsFunc(controlPlane.Items, func(machine clusterv1.Machine) bool {
		running, _ := version.ParseGeneric(machine.Spec.Version)
		return running != nil && running.LessThan(version.MajorMinor(wanted.Major(), wanted.Minor()))
	})
	if lagging {
		return controller.Waitingf(infrav1.SetAheadOfControlPlaneReason,
			"New machines of %s are waiting for the control plane to run %d.%d", s.want.Version, wanted.Major(), wanted.Minor())
	}
	return nil
}

// bootstrapSecret returns the name of the pool's bootstrap Secret once that is usable. The MachinePool goes on
// naming the Secret of a config that has been deleted or swapped, so the Secret's owner is what tells.
func (r *Reconciler) bootstrapSecret(ctx context.Context, pool *clusterv1.MachinePool, cluster *clusterv1.Cluster) (string, error) {
	bootstrap := pool.Spec.Template.Spec.Bootstrap
	name, config := ptr.Deref(bootstrap.DataSecretName, ""), bootstrap.ConfigRef
	secret := &corev1.Secret{}
	if name != "" {
		err := r.Client.Get(ctx, client.ObjectKey{Namespace: pool.Namespace, Name: name}, secret)
		if err != nil && !apierrors.IsNotFound(err) {
			return "", fmt.Errorf("reading bootstrap Secret %s: %w", name, err)
		}
	}
	usable := len(secret.Data["value"]) > 0
	switch {
	case config.IsDefined() && (!usable || controller.OwnerName(secret, schema.GroupVersionKind{Group: config.APIGroup, Kind: config.Kind}) != config.Name):
		return "", controller.Waitingf(infrav1.SetWaitingForBootstrapDataReason,
			"New machines are waiting for the bootstrap Secret of %s %s%s. If this lasts once the control plane is up, create that config anew",
			config.Kind, config.Name, controller.BootstrapNote(cluster))
	case !usable:
		return "", controller.Waitingf(infrav1.SetWaitingForBootstrapDataReason,
			`New machines are waiting for bootstrap Secret %q, with the key "value"`, name)
	default:
		return name, nil
	}
}
