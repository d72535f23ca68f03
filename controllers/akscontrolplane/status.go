package akscontrolplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// The API's limits on status.differences.
const (
	maxDifferences      = 100
	maxDifferenceLength = 1024
)

// unavailable is a Problem that a watch ends, in which the object has no API server.
func unavailable(controlPlane *infrav1.AKSControlPlane, reason, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	conditions.Set(controlPlane, controller.False(infrav1.ControlPlaneAvailableCondition, reason, message))
	return controller.Blockedf(reason, "%s", message)
}

// unseenError ends a pass that has learnt nothing of the managed cluster.
type unseenError struct{ error }

func (e unseenError) Unwrap() error { return e.error }

// report turns the outcome of a pass into conditions and a requeue.
func (r *Reconciler) report(s *scope, err error) (ctrl.Result, error) {
	controlPlane := s.Object
	if _, invalid := errors.AsType[*aks.PatchError](err); invalid {
		err = controller.Blockedf(infrav1.ClusterPatchInvalidReason, "%v", err)
	}
	if conflict, found := errors.AsType[*aks.CouplingError](err); found {
		err = controller.Blockedf(infrav1.SettingsConflictReason, "AKS would refuse the settings, so none is sent: %v", conflict)
	}
	if behind, found := errors.AsType[*aks.PoolsBehindError](err); found {
		err = controller.Blockedf(infrav1.WaitingForPoolVersionsReason, "%v", behind)
	}
	if errors.Is(err, aks.ErrStopped) || azure.IsConflict(err) {
		// The gate saw a newer cluster than this pass did. The next pass says what is the matter.
		err = controller.Waitingf(infrav1.AzureBusyReason, "%v", err)
	}
	ready := controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, "")
	switch _, unseen := errors.AsType[unseenError](err); {
	case unseen && controller.Unreadable(err) && controller.WasReady(controlPlane) && controller.Serving(s.Cluster):
		ready = controller.StillReady(err)
	case err != nil:
		ready = controller.Failed(infrav1.ReadyCondition, err)
	case controlPlane.Status.PowerState == infrav1.AKSStopped:
		ready = controller.True(infrav1.ReadyCondition, infrav1.ManagedClusterStoppedReason,
			"The cluster is stopped, as spec.powerState says. Other changes wait until it runs")
	}
	if needsAttention(ready.Reason) && ready.Message != conditions.GetMessage(controlPlane, infrav1.ReadyCondition) {
		r.Recorder.Event(controlPlane, corev1.EventTypeWarning, ready.Reason, ready.Message)
	}
	controller.SetReady(controlPlane, ready)
	conditions.Set(controlPlane, controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, ""))
	if err != nil && !everReached(controlPlane) {
		conditions.Set(controlPlane, controller.Failed(infrav1.ControlPlaneAvailableCondition, err))
	}

	if _, waiting := r.windowsPutOff.Get(controlPlane); waiting && controlPlane.Status.PowerState == infrav1.AKSRunning {
		return r.Poll(), err
	}
	return r.Resync(), err
}

func everReached(controlPlane *infrav1.AKSControlPlane) bool {
	return controlPlane.Status.Initialization.ControlPlaneInitialized != nil
}

func needsAttention(reason string) bool {
	switch reason {
	case infrav1.ConflictReason, infrav1.ManagedClusterGoneReason, infrav1.ManagedClusterFailedReason, infrav1.AzureRefusedReason,
		infrav1.MinorVersionSkippedReason, infrav1.ClusterSettingFixedReason, infrav1.ClusterPatchInvalidReason,
		infrav1.AdoptionNotAllowedReason, infrav1.NothingToAdoptReason, infrav1.VersionNotOfferedReason, infrav1.WaitingForPoolVersionsReason,
		infrav1.OperationAbortedReason, infrav1.SettingsConflictReason, infrav1.WindowsPasswordUnavailableReason:
		return true
	default:
		return false
	}
}

// publish copies what Azure says into status, and keeps the kubeconfig and the endpoint current.
func (r *Reconciler) publish(ctx context.Context, s *scope, managed *managedCluster) error {
	controlPlane, live := s.Object, managed.live
	setObserved(controlPlane, live)
	unfinished := live.Creating() || (stage(controlPlane) == requested && !live.Succeeded())
	switch {
	case !managed.owned():
	case !unfinished:
		setStage(controlPlane, created)
	case stage(controlPlane) == "":
		setStage(controlPlane, requested)
	}
	if unfinished {
		return nil
	}
	// Pools and Cluster API take this version as their ceiling, so it moves only once an upgrade has ended.
	if live.Succeeded() || (controlPlane.RunningVersion() == "" && !live.Upgrading()) {
		controlPlane.Status.Versions = []clusterv1.StatusVersion{{Version: "v" + live.Version}}
	}
	conditions.Set(controlPlane, rollingOut(controlPlane, live))
	if live.Power != infrav1.AKSRunning {
		conditions.Set(controlPlane, controller.False(infrav1.ControlPlaneAvailableCondition, infrav1.ManagedClusterStoppedReason, "The cluster is "+string(live.Power)))
		return nil
	}

	stored, err := r.ensureKubeconfig(ctx, s, managed)
	if !stored.usable(r.Clock.Now()) {
		conditions.Set(controlPlane, controller.Failed(infrav1.KubeconfigReadyCondition, err))
		conditions.Set(controlPlane, controller.Failed(infrav1.ControlPlaneAvailableCondition, err))
		return err
	}
	controlPlane.Spec.ControlPlaneEndpoint = stored.endpoint
	controlPlane.Status.Initialization.ControlPlaneInitialized = new(true)
	conditions.Set(controlPlane, controller.True(infrav1.KubeconfigReadyCondition, infrav1.AvailableReason, "It holds "+stored.describe()))
	conditions.Set(controlPlane, controller.True(infrav1.ControlPlaneAvailableCondition, infrav1.AvailableReason, ""))
	return err
}

// rollingOut is true from when a newer version is asked for until it runs. Cluster API shows it on the Cluster.
func rollingOut(controlPlane *infrav1.AKSControlPlane, live *aks.Cluster) metav1.Condition {
	switch running := cmp.Or(controlPlane.RunningVersion(), "v"+live.Version); {
	case live.Upgrading():
		return controller.True(clusterv1.RollingOutCondition, infrav1.ControlPlaneUpgradingReason, "Azure is upgrading the control plane")
	case aks.Newer(controlPlane.Spec.Version, running) && !controlPlane.Observing():
		return controller.True(clusterv1.RollingOutCondition, infrav1.ControlPlaneOutdatedReason,
			fmt.Sprintf("The control plane runs %s, and spec.version is %s", running, controlPlane.Spec.Version))
	default:
		return controller.False(clusterv1.RollingOutCondition, infrav1.ControlPlaneSettledReason, "")
	}
}

func setObserved(controlPlane *infrav1.AKSControlPlane, live *aks.Cluster) {
	status := &controlPlane.Status
	status.ID, status.ProvisioningState, status.PowerState = live.ID, live.ProvisioningState, live.Power
	status.NodeResourceGroup, status.OIDCIssuerURL, status.Identities = live.NodeResourceGroup, live.OIDCIssuerURL, live.Identities
}

func forgetObserved(controlPlane *infrav1.AKSControlPlane) {
	setObserved(controlPlane, &aks.Cluster{})
	controlPlane.Status.Differences, controlPlane.Status.Undeclared = nil, infrav1.AKSUndeclared{}
	conditions.Delete(controlPlane, infrav1.AzureDiffersCondition)
	conditions.Delete(controlPlane, infrav1.FieldsIgnoredCondition)
	conditions.Delete(controlPlane, clusterv1.RollingOutCondition)
}

func setDifferences(controlPlane *infrav1.AKSControlPlane, managed *managedCluster, plan aks.ClusterPlan, windows []infrav1.AKSMaintenanceKind, lasting []string) {
	var differences []string
	for _, change := range slices.Concat(plan.Changes, plan.Implied) {
		if !strings.EqualFold(change.Field, "tags."+azure.OwnerTagKey) && (plan.Upgrade == nil || change.Field != plan.Upgrade.Field) {
			differences = append(differences, change.String())
		}
	}
	differences = append(differences, versionDifference(controlPlane, managed.live, plan)...)
	if want := controlPlane.Spec.PowerState; want != "" && want != managed.live.Power {
		differences = append(differences, fmt.Sprintf("powerState: %q -> %q", managed.live.Power, want))
	}
	for _, kind := range windows {
		differences = append(differences, aks.WindowField(kind))
	}
	for _, fixed := range fixedDifferences(managed, plan) {
		differences = append(differences, fixed+" (Azure cannot change it)")
	}
	for _, text := range lasting {
		differences = append(differences, fmt.Sprintf("%.*s", maxDifferenceLength, text))
	}
	controlPlane.Status.Differences = differences[:min(len(differences), maxDifferences)]
}
