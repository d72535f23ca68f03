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
	controlPlane, power, want := s.Object, managed.live.Power, wantedPower(s.Object)
	if managed.owned() && (want == infrav1.AKSStopped || (power == infrav1.AKSRunning && !managed.busy())) {
		changeApplied(controlPlane, func(stored aks.Applied) { stored.SetStopped(want == infrav1.AKSStopped) })
	}
	next, err := nextPower(want, managed)
	if next == "" {
		return err
	}
	act := managed.client.StartCluster
	if next == infrav1.AKSStopping {
		act = managed.client.StopCluster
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

// wantedPower is empty if the manifest leaves it to others.
func wantedPower(controlPlane *infrav1.AKSControlPlane) infrav1.AKSPowerState {
	if controlPlane.Spec.PowerState == "" && applied(controlPlane).Stopped() {
		return infrav1.AKSRunning
	}
	return controlPlane.Spec.PowerState
}

// nextPower returns Starting or Stopping if that is to begin now. An error says why nothing else can be written.
func nextPower(want infrav1.AKSPowerState, managed *managedCluster) (infrav1.AKSPowerState, error) {
	switch power := managed.live.Power; {
	case power == infrav1.AKSStopping, power == infrav1.AKSStarting:
		return "", changingPower(managed, power)
	case power == infrav1.AKSRunning && want != infrav1.AKSStopped:
		return "", nil
	case power == infrav1.AKSRunning && (!managed.owned() || managed.live.Failed()):
		// The update that adopts or mends the cluster comes first.
		return "", nil
	case power == infrav1.AKSStopped && !managed.owned():
		return "", controller.Blockedf(infrav1.ManagedClusterStoppedReason, "A stopped cluster cannot be tagged: start %s in Azure to adopt it", managed.ref.Name)
	case power == infrav1.AKSStopped && want == infrav1.AKSStopped:
		return "", nil
	case power == infrav1.AKSStopped && want == "":
		return "", controller.Blockedf(infrav1.ManagedClusterStoppedReason, "The cluster was stopped outside Capstan, so nothing is written to it. Set spec.powerState: Running to start it")
	case managed.busy():
		return "", inProgress(managed)
	case power == infrav1.AKSRunning:
		return infrav1.AKSStopping, nil
	default:
		return infrav1.AKSStarting, nil
	}
}

func changingPower(managed *managedCluster, power infrav1.AKSPowerState) error {
	return controller.Waitingf(infrav1.ManagedClusterStoppedReason, "Managed cluster %s is %s, so nothing else is written to it", managed.ref.Name, power)
}
