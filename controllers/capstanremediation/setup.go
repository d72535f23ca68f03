// Package capstanremediation keeps failed machines for debugging, or has them replaced.
//
// One controller decides, for a group of machines at a time, and records that on the Machines. The others
// only follow the record, so a Node that cannot be drained or a log that cannot be fetched delays no decision.
package capstanremediation

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/preserve"
	"github.com/capstan-provider/capstan/internal/workload"
)

// Reconciler holds what the controllers of preservation share.
type Reconciler struct {
	*controller.Frame
	// MachineFrame is a secondary frame, for the controller that follows the record on CapstanMachines.
	MachineFrame *controller.Frame
	Accounts     account.Resolver
	Clusters     *workload.Clusters
	Drainer      *drain.Drainer
	Recorder     record.EventRecorder
	Store        *preserve.Store
}

// SetupWithManager starts the controllers of preservation.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr ctrl.Manager) error {
	return errors.Join(
		(&groupReconciler{Reconciler: r}).setup(mgr), (&machineReconciler{Reconciler: r}).setup(mgr), r.setupRequests(mgr), templateReconciler{r}.setup(mgr))
}

// throughMachine maps a Node as its Machine is mapped. Cluster API names that in an annotation.
func (r *Reconciler) throughMachine(requests func(context.Context, *clusterv1.Machine) []ctrl.Request,
) func(context.Context, client.ObjectKey, *corev1.Node) []ctrl.Request {
	return func(ctx context.Context, cluster client.ObjectKey, node *corev1.Node) []ctrl.Request {
		machine, key := &clusterv1.Machine{}, client.ObjectKey{Namespace: cluster.Namespace, Name: node.Annotations[clusterv1.MachineAnnotation]}
		if err := r.Client.Get(ctx, key, machine, client.UnsafeDisableDeepCopy); err != nil {
			return nil
		}
		return requests(ctx, machine)
	}
}
