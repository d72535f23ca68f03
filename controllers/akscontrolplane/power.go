package akscontrolplane

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// reconcilePower stops or starts the cluster. It returns nil if there is nothing to do about its power.
func (r *Reconciler) reconcilePower(ctx context.Context, s *scope, managed *managedCluster) error {
	controlPlane, power := s.Object, managed.live.Power
	want := controlPlane.Spec.PowerState
	if want == "" && applied(controlPlane).Stopped() {
		want = infrav1.AKSRunning
	}
	if managed.owned() && (want == infrav1.AKSStopped || (power == infrav1.AKSRunning && !managed.busy())) {
		changeApplied(controlPlane, func(stored aks.Applied) { stored.SetStopped(want == infrav1.AKSStopped) })
	}
	act, next := managed.client.StartCluster, infrav1.AKSStarting
	switch {
	case power == infrav1.AKSStopping, power == infrav1.AKSStarting:
		return changingPower(managed, power)
	case power == infrav1.AKSRunning && want != infrav1.AKSStopped:
		return nil
	case power == infrav1.AKSRunning && (!managed.owned() || managed.live.Failed()):
		// The update that adopts or mends the cluster comes first.
		return nil
	case power == infrav1.AKSStopped && !managed.owned():
		return controller.Blockedf(infrav1.ManagedClusterStoppedReason, "A stopped cluster cannot be tagged: start %s in Azure to adopt it", managed.ref.Name)
	case power == infrav1.AKSStopped && want == infrav1.AKSStopped:
		return nil
	case power == infrav1.AKSStopped && want == "":
		return controller.Blockedf(infrav1.ManagedClusterStoppedReason, "The cluster was stopped outside Capstan, so nothing is written to it. Set spec.powerState: Running to start it")
	case managed.busy():
		return inProgress(managed)
	case power == infrav1.AKSRunning:
		act, next = managed.client.StopCluster, infrav1.AKSStopping
	}
	if err := s.Save(ctx); err != nil {
		return err
	}
	switch state, err := act(ctx, managed.ref); {
	case managed.refused(state, err):
		return fmt.Errorf("%s managed cluster %s: %w", strings.ToLower(string(next)), managed.ref.Name, err)
	case state != azure.Sent:
		return inProgress(managed)
	}
	controlPlane.Status.PowerState = next
	r.Recorder.Eventf(controlPlane, corev1.EventTypeNormal, string(next), "Changing powerState to %s", want)
	return changingPower(managed, next)
}

func changingPower(managed *managedCluster, power infrav1.AKSPowerState) error {
	return controller.Waitingf(infrav1.ManagedClusterStoppedReason, "Managed cluster %s is %s, so nothing else is written to it", managed.ref.Name, power)
}
