package akscontrolplane

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drift"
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

// windowDifferences is how the maintenance windows differ from the manifest.
type windowDifferences struct {
	// due need a write, and settled are what an earlier one has left.
	due     map[infrav1.AKSMaintenanceKind][]drift.Difference
	settled []drift.Difference
	// differing are the kinds of both.
	differing []infrav1.AKSMaintenanceKind
}

type windowReader func(context.Context, *infrav1.AKSControlPlane, *managedCluster) (windowDifferences, error)

// windowsIfSpared lets a mere look for drift wait for AKS's shared budget, which a fleet's windows would otherwise
// spend ahead of any edit. It waits half a sync period at most.
func (r *Reconciler) windowsIfSpared(ctx context.Context, controlPlane *infrav1.AKSControlPlane, managed *managedCluster) (windowDifferences, error) {
	since, waiting := r.windowsPutOff.Get(controlPlane)
	if !waiting {
		since = r.Clock.Now()
	}
	canWait := controller.WasReady(controlPlane) && len(controlPlane.Status.Differences) == 0 && r.Clock.Since(since) < r.SyncPeriod/2
	if canWait {
		ctx = azure.Optional(ctx)
	}
	windows, err := differingWindows(ctx, controlPlane, managed)
	if canWait && azure.IsThrottled(err) {
		r.windowsPutOff.Set(controlPlane, since)
		return windowDifferences{}, nil
	}
	r.windowsPutOff.Forget(client.ObjectKeyFromObject(controlPlane))
	return windows, err
}

// differingWindows reads only the windows that the manifest declares or used to. Others are not ours.
func differingWindows(ctx context.Context, controlPlane *infrav1.AKSControlPlane, managed *managedCluster) (windowDifferences, error) {
	windows := windowDifferences{due: map[infrav1.AKSMaintenanceKind][]drift.Difference{}}
	for _, kind := range maintenanceKinds {
		want := declaredWindow(controlPlane, kind)
		if want == nil && !applied(controlPlane).Window(kind) {
			continue
		}
		differences, err := managed.client.WindowDifferences(ctx, managed.ref, kind, want)
		if err != nil {
			return windowDifferences{}, err
		}
		changeWrites(controlPlane, func(record drift.Record) { record.Seen(aks.WindowField(kind), differences) })
		due, settled := drift.Load(controlPlane)[aks.WindowField(kind)].Split(differences)
		if windows.settled = append(windows.settled, settled...); len(due) > 0 {
			windows.due[kind] = due
		}
		if len(differences) > 0 {
			windows.differing = append(windows.differing, kind)
		}
	}
	return windows, nil
}

func (r *Reconciler) setWindows(ctx context.Context, s *scope, managed *managedCluster, windows windowDifferences) error {
	controlPlane := s.Object
	for _, kind := range maintenanceKinds {
		declared := declaredWindow(controlPlane, kind) != nil || slices.Contains(windows.differing, kind)
		changeApplied(controlPlane, func(stored aks.Applied) { stored.SetWindow(kind, declared) })
	}
	if len(windows.due) == 0 {
		return nil
	}
	if err := s.Save(ctx); err != nil {
		return err
	}
	for _, kind := range slices.Sorted(maps.Keys(windows.due)) {
		want := declaredWindow(controlPlane, kind)
		writeCtx, answer := aks.Listen(ctx)
		state, err := managed.client.SetWindow(writeCtx, managed.ref, kind, want)
		if err != nil {
			return fmt.Errorf("setting the maintenance window for %s: %w", kind, err)
		}
		if state == azure.Sent {
			changeWrites(controlPlane, func(record drift.Record) {
				record.Sent(aks.WindowField(kind), windows.due[kind], answer.WindowDifferences(kind, want))
			})
			r.Recorder.Event(controlPlane, corev1.EventTypeNormal, "Updating", "Changing "+aks.WindowField(kind))
		}
	}
	return controller.Waitingf(infrav1.ProvisioningReason, "Checking the new maintenance windows")
}
