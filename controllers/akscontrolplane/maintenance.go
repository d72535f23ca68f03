package akscontrolplane

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

var maintenanceKinds = []infrav1.AKSMaintenanceKind{
	infrav1.AKSMaintenanceClusterUpgrades, infrav1.AKSMaintenanceNodeOSUpgrades, infrav1.AKSMaintenanceAKSReleases,
}

func declaredWindow(controlPlane *infrav1.AKSControlPlane, kind infrav1.AKSMaintenanceKind) *infrav1.AKSMaintenanceWindow {
	for _, window := range controlPlane.Spec.MaintenanceWindows {
		if window.For == kind {
			return &window
		}
	}
	return nil
}

// differingWindows reads only the windows that the manifest declares or used to. Others are not ours.
func differingWindows(ctx context.Context, controlPlane *infrav1.AKSControlPlane, managed *managedCluster) ([]infrav1.AKSMaintenanceKind, error) {
	var differing []infrav1.AKSMaintenanceKind
	for _, kind := range maintenanceKinds {
		want := declaredWindow(controlPlane, kind)
		if want == nil && !applied(controlPlane).Window(kind) {
			continue
		}
		differs, err := managed.client.WindowDiffers(ctx, managed.ref, kind, want)
		if err != nil {
			return nil, err
		}
		if differs {
			differing = append(differing, kind)
		}
	}
	return differing, nil
}

func (r *Reconciler) setWindows(ctx context.Context, s *scope, managed *managedCluster, differing []infrav1.AKSMaintenanceKind) error {
	controlPlane := s.Object
	for _, kind := range maintenanceKinds {
		declared := declaredWindow(controlPlane, kind) != nil || slices.Contains(differing, kind)
		changeApplied(controlPlane, func(stored aks.Applied) { stored.SetWindow(kind, declared) })
	}
	if len(differing) == 0 {
		return nil
	}
	if err := s.Save(ctx); err != nil {
		return err
	}
	for _, kind := range differing {
		state, err := managed.client.SetWindow(ctx, managed.ref, kind, declaredWindow(controlPlane, kind))
		if err != nil {
			return fmt.Errorf("setting the maintenance window for %s: %w", kind, err)
		}
		if state == azure.Sent {
			r.Recorder.Event(controlPlane, corev1.EventTypeNormal, "Updating", "Changing "+aks.WindowField(kind))
		}
	}
	return controller.Waitingf(infrav1.ProvisioningReason, "Checking the new maintenance windows")
}
