package capstanmachineset

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/disruption"
)

const orphanMessage = "Leaving the VMs running, as azureResources: Orphan asks."

// delete removes the machines, preserved ones too, and then the availability set. The machines drain
// themselves under the set's policy, which is why the set outlives them.
func (r reconciler) delete(ctx context.Context, f *facts) (ctrl.Result, error) {
	controller.SetReady(f.Object, controller.False(infrav1.ReadyCondition, infrav1.DeletingReason, "The set is being deleted"))
	conditions.Delete(f.Object, clusterv1.RollingOutCondition)
	infra, err := r.env.CapstanCluster(ctx, f.Object.Namespace, controller.ClusterName(f.Object))
	if err != nil {
		return ctrl.Result{}, err
	}
	if err := f.readMembers(ctx, r.env.Client); err != nil {
		return ctrl.Result{}, err
	}
	if len(f.members) == 0 {
		if err := f.readMembers(ctx, r.env.Live); err != nil {
			return ctrl.Result{}, err
		}
	}

	orphan := infra != nil && f.Object.Spec.Deletion.Orphans(infra.Spec.Deletion.AzureResources)
	if orphan {
		r.announceOrphans(f)
	}
	if err := r.reap(ctx, f); err != nil || len(f.members) > 0 {
		if !orphan {
			conditions.Set(f.Object, f.removalProgress())
			connecting, drainErr := r.closeNodes(ctx, f)
			if err = errors.Join(err, drainErr); connecting {
				return r.env.Poll(), err
			}
		}
		return r.env.Poll(), errors.Join(err, r.deleteMembers(ctx, f))
	}

	if !orphan && infra != nil && infra.ReachedAzure() {
		// It may be gone before the answer comes.
		conditions.Delete(f.Object, infrav1.AvailabilitySetReadyCondition)
		if err := r.removeAvailabilitySet(ctx, f); err != nil {
			conditions.Set(f.Object, controller.True(infrav1.DeletingCondition, controller.Reason(err), fmt.Sprintf(
				"Availability set %s remains: %v. To leave it behind, set spec.deletion.azureResources: Orphan.", f.availabilitySetName(), err)))
			return ctrl.Result{}, err
		}
	}
	controllerutil.RemoveFinalizer(f.Object, infrav1.CapstanMachineSetFinalizer)
	return ctrl.Result{}, nil
}

// closeNodes cordons all the nodes before their machines drain one by one, so that no pod moves twice.
// It reports whether that has to wait for a manager that has just started to connect.
func (r reconciler) closeNodes(ctx context.Context, f *facts) (connecting bool, err error) {
	request := disruption.Request{Cluster: f.Cluster, Subject: f.Object}
	for _, m := range f.members {
		if !m.deleting() && m.machine != nil && !metav1.HasAnnotation(m.machine.ObjectMeta, clusterv1.ExcludeNodeDrainingAnnotation) {
			request.ProviderIDs, request.MachineLabels = append(request.ProviderIDs, m.infra.Spec.ProviderID), m.machine.Labels
		}
	}
	// This first round respects budgets. Overriding them is left to the machines.
	outcome, err := r.env.Drainer.Drain(ctx, request)
	return outcome.Connecting, err
}

func (r reconciler) deleteMembers(ctx context.Context, f *facts) error {
	var failures []error
	for _, m := range f.members {
		switch {
		case m.deleting():
		case m.machine != nil && !disruption.Held(m.machine):
			// Without the hook Cluster API would drain at once, whatever the policy. The write brings another pass.
			failures = append(failures, r.env.Drainer.Hold(ctx, m.machine))
		default:
			failures = append(failures, r.deleteMember(ctx, m))
		}
	}
	return errors.Join(failures...)
}

// announceOrphans lists, once, what is left in Azure.
func (r reconciler) announceOrphans(f *facts) {
	if conditions.GetMessage(f.Object, infrav1.DeletingCondition) == orphanMessage {
		return
	}
	conditions.Set(f.Object, controller.True(infrav1.DeletingCondition, infrav1.DeletingReason, orphanMessage))
	var left []string
	if metav1.HasAnnotation(f.Object.ObjectMeta, infrav1.AvailabilitySetAnnotation) {
		left = append(left, "availability set "+f.availabilitySetName())
	}
	for _, m := range f.members {
		left = append(left, "VM "+compute.VMName(m.infra.Name))
	}
	if len(left) > 0 {
		r.env.Recorder.Event(f.Object, corev1.EventTypeNormal, "Orphaned", "Left in Azure: "+strings.Join(left, ", "))
	}
}
