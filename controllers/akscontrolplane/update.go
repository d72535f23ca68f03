package akscontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/abort"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drift"
)

// update sends at most one operation to an existing cluster.
func (r *Reconciler) update(ctx context.Context, s *scope, managed *managedCluster) error {
	controlPlane := s.Object
	switch managed.held = noteAborts(controlPlane, managed.live); {
	case managed.live.Creating():
		return creating(managed)
	case managed.clusterHeld() && !controlPlane.Observing():
		return aborted(controlPlane, managed)
	}
	// Power comes first, so that a fault in the other settings cannot keep a cluster from starting.
	if !controlPlane.Observing() {
		if err := r.reconcilePower(ctx, s, managed); err != nil || managed.live.Power != infrav1.AKSRunning {
			return err
		}
	}
	found, err := r.compare(ctx, s, managed, r.windowsIfSpared)
	if err != nil {
		return err
	}
	spec, plan, windows, windowsErr := found.spec, found.plan, found.windows, found.windowsErr
	undeclaredErr := r.setUndeclared(ctx, s, managed, spec)
	var lasting []string
	if !controlPlane.Observing() {
		lasting = unkept(spec, plan, windows)
	}
	setDifferences(controlPlane, managed, plan, slices.Sorted(maps.Keys(windows.due)), lasting)
	if !managed.busy() && windowsErr == nil {
		controller.SetAzureDiffers(r.Recorder, controlPlane, lasting)
	}

	switch {
	case controlPlane.Observing():
		return cmp.Or(windowsErr, found.passwordErr, undeclaredErr, awaitingConfirmation(controlPlane, managed))
	case managed.busy():
		return inProgress(managed)
	}
	// Windows go ahead of the settings, so that a new upgrade channel is never without its window.
	if windowsErr == nil && managed.owned() {
		windowsErr = r.setWindows(ctx, s, managed, windows)
	}
	if err := r.send(ctx, s, managed, spec, plan); err != nil {
		return err
	}
	return cmp.Or(windowsErr, notAdopted(managed), found.outOfReach(managed), found.passwordErr, undeclaredErr)
}

// comparison is how a cluster differs from its manifest. None of its errors holds back the other settings.
type comparison struct {
	spec    aks.ClusterSpec
	plan    aks.ClusterPlan
	windows windowDifferences

	passwordErr, offerErr, windowsErr error
}

func (r *Reconciler) compare(ctx context.Context, s *scope, managed *managedCluster, readWindows windowReader) (c comparison, err error) {
	if c.spec, err = clusterSpec(s, managed.account); err != nil {
		return c, err
	}
	c.spec.WindowsPassword, c.passwordErr = r.windowsPassword(ctx, s.Object, c.spec.OwnerTag)
	if c.offerErr, err = r.prepareUpgrade(ctx, s, managed, &c.spec); err != nil {
		return c, err
	}
	if c.plan, err = planCluster(s.Object, managed, c.spec); err != nil {
		return c, err
	}
	c.windows, c.windowsErr = readWindows(ctx, s.Object, managed)
	return c, nil
}

// send writes the plan, or resubmits a failed cluster. It returns nil only if there was nothing to send.
func (r *Reconciler) send(ctx context.Context, s *scope, managed *managedCluster, spec aks.ClusterSpec, plan aks.ClusterPlan) error {
	controlPlane := s.Object
	setAppliedFields(controlPlane, plan.Pending)
	if err := s.Save(ctx); err != nil {
		return err
	}
	if len(plan.Kept) > 0 {
		r.Recorder.Eventf(controlPlane, corev1.EventTypeWarning, "SettingKept", "Azure cannot undo these settings, so they stay: %s", fieldList(plan.Kept))
	}
	if len(plan.Changes) == 0 && !managed.live.Failed() {
		managed.account.Session.ResetBackOff(managed.live.ID)
		return nil
	}

	if len(managed.held) > 0 {
		return aborted(controlPlane, managed)
	}

	adopt := !managed.owned()
	writeCtx, answer := aks.Listen(ctx)
	switch sent, state, err := managed.client.UpdateCluster(writeCtx, managed.ref, spec, plan, adopt); {
	case managed.refused(state, err):
		return fmt.Errorf("updating managed cluster %s: %w", managed.ref.Name, err)
	case state == azure.BackingOff:
		return backingOff(managed, plan)
	case state == azure.Sent:
		setAppliedFields(controlPlane, sent.Sent)
		abort.Resumed(&controlPlane.ObjectMeta, aks.ClusterResource)
		changeWrites(controlPlane, func(record drift.Record) {
			record.Sent(aks.ClusterResource, aks.Differences(sent.Changes), sent.Unmet(spec, answer))
		})
		r.announce(controlPlane, managed, sent, adopt)
	}
	return inProgress(managed)
}

func (r *Reconciler) announce(controlPlane *infrav1.AKSControlPlane, managed *managedCluster, plan aks.ClusterPlan, adopted bool) {
	reason, message := "Updating", "Changing "+fieldList(slices.Concat(plan.Changes, plan.Implied))
	switch {
	case adopted:
		reason = "Adopting"
	case len(plan.Changes) == 0:
		reason, message = "Resubmitting", "Resubmitting the cluster unchanged, since it is "+managed.live.ProvisioningState
	case plan.Upgrades() && plan.WithPools:
		reason, message = "Upgrading", "Changing "+plan.Upgrade.String()+", together with all pools"
	case plan.Upgrades():
		reason, message = "Upgrading", "Changing "+plan.Upgrade.String()
	}
	r.Recorder.Event(controlPlane, corev1.EventTypeNormal, reason, message)
	if plan.Changing("apiServerAccessProfile.enableVnetIntegration") {
		// https://learn.microsoft.com/azure/aks/api-server-vnet-integration
		r.Recorder.Event(controlPlane, corev1.EventTypeWarning, "RestartNeeded",
			"VNet integration takes effect after a restart. Once this update has ended, set spec.powerState to Stopped, and then to Running")
	}
}

func fieldList(changes []aks.Change) string { return strings.Join(aks.FieldNames(changes), ", ") }

func inProgress(managed *managedCluster) error {
	switch {
	case managed.failure() != nil:
		return controller.Waitingf(infrav1.ManagedClusterFailedReason, "Trying again after: %v", managed.failure())
	case managed.live.Upgrading():
		return controller.Waitingf(infrav1.ControlPlaneUpgradingReason, "Azure is upgrading managed cluster %s", managed.ref.Name)
	default:
		return controller.Waitingf(infrav1.ProvisioningReason, "Azure is updating managed cluster %s", managed.ref.Name)
	}
}

func backingOff(managed *managedCluster, plan aks.ClusterPlan) error {
	switch {
	case managed.failure() != nil:
		return inProgress(managed)
	case managed.live.Failed():
		return controller.Waitingf(infrav1.ManagedClusterFailedReason,
			"Managed cluster %s is %s and will be resubmitted. Its activity log in Azure has the cause", managed.ref.Name, managed.live.ProvisioningState)
	default:
		return controller.Waitingf(infrav1.ProvisioningReason, "These fields differ again after an update, and will be sent again: %s", fieldList(plan.Changes))
	}
}

func notAdopted(managed *managedCluster) error {
	if !managed.owned() {
		return controller.Blockedf(infrav1.ConflictReason, "Azure did not keep the tag %s: %s, so managed cluster %s is not adopted. Look for a policy that changes it",
			azure.OwnerTagKey, managed.ref.OwnerTag, managed.ref.Name)
	}
	return nil
}

// outOfReach reports what still differs when there is nothing left to send.
func (c comparison) outOfReach(managed *managedCluster) error {
	if err := upgradeOutOfReach(managed, c.spec, c.plan, c.offerErr); err != nil {
		return err
	}
	if fixed := fixedDifferences(managed, c.plan); len(fixed) > 0 {
		return controller.Blockedf(infrav1.ClusterSettingFixedReason, "Azure cannot change these on an existing cluster, so restore them in the manifest: %s", strings.Join(fixed, "; "))
	}
	return nil
}

func fixedDifferences(managed *managedCluster, plan aks.ClusterPlan) []string {
	var fixed []string
	if location := azure.Location(managed.live.Location); location != managed.account.Location {
		fixed = append(fixed, fmt.Sprintf("location: %q -> %q", location, managed.account.Location))
	}
	for _, change := range plan.Fixed {
		fixed = append(fixed, change.String())
	}
	return fixed
}

func awaitingConfirmation(controlPlane *infrav1.AKSControlPlane, managed *managedCluster) error {
	found, undeclared := "The manifest matches Azure", describeUndeclared(controlPlane.Status.Undeclared)
	if differences := controlPlane.Status.Differences; len(differences) > 0 {
		found = "Confirming would change " + strings.Join(differences, "; ")
	} else if undeclared != "" {
		found = "Confirming would change no setting"
	}
	found += undeclared
	if managed.live.Failure != nil {
		found += fmt.Sprintf(". Its last operation failed: %v", managed.live.Failure)
	}
	return controller.Blockedf(infrav1.AwaitingConfirmationReason, "Only observing. Check the pools too, then set spec.adoption: Confirmed. %s", found)
}
