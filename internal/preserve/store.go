package preserve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"k8s.io/utils/keymutex"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/metrics"
	"github.com/capstan-provider/capstan/internal/workload"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines/status,verbs=patch

// Reasons of the Events on a Machine.
const (
	StartedEvent   = "PreservationStarted"
	RecoveredEvent = "PreservationRecovered"
	ReleasedEvent  = "PreservationReleased"
	ReplacedEvent  = "ReplacingFailedMachine"
)

// Store reads groups of Machines, and stores on them who is preserved.
type Store struct {
	Client   controller.Client
	Clusters *workload.Clusters
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
}

// groupLocks lets one decision at a time be made for a group, by whichever controller. Together with live
// reads, that is what keeps a cap.
var groupLocks = keymutex.NewHashed(256)

// Reconcile decides on a group from live reads and writes the result. ScalingDown names the Machines that the caller
// is about to remove, and it may remove only those that are returned. None is if the group has changed, since the
// caller must then count again. A machine whose decision cannot be stored holds up no other.
func (s *Store) Reconcile(ctx context.Context, cluster *clusterv1.Cluster, group Group, scalingDown ...string) (cleared []string, err error) {
	key := group.Key().String()
	groupLocks.LockKey(key)
	defer groupLocks.UnlockKey(key) //nolint:errcheck // It never fails.

	// The caches only say which Nodes are worth reading live.
	o := observer{Store: s, reader: s.Client, cluster: cluster, group: group, scalingDown: scalingDown}
	seen, err := o.observe(ctx)
	if err != nil {
		return nil, err
	}
	o.reader, o.liveNodes = s.Client.Live, slices.Clone(scalingDown)
	for _, action := range seen.Actions(s.Clock.Now()) {
		o.liveNodes = append(o.liveNodes, action.Name)
	}
	if seen, err = o.observe(ctx); err != nil {
		return nil, err
	}

	undecided := o.awaitingNodes(ctx, seen)
	var failures []error
	changed := false
	for _, action := range Decide(seen.Input, s.Clock.Now()) {
		undecided = append(undecided, action.Name)
		switch machine := seen.objects[action.Name]; {
		case annotations.HasPaused(machine):
		case !slices.Contains(o.liveNodes, action.Name):
			changed = true
		default:
			err := s.apply(ctx, machine, action)
			failures, changed = append(failures, err), changed || err == nil || apierrors.IsConflict(err)
		}
	}
	if !changed {
		cleared = slices.DeleteFunc(slices.Clone(scalingDown), func(name string) bool { return slices.Contains(undecided, name) })
	}
	return cleared, errors.Join(failures...)
}

// Actions returns the writes that the group needs. Paused Machines are counted and left alone.
func (o Observation) Actions(now time.Time) []Action {
	return slices.DeleteFunc(Decide(o.Input, now), func(action Action) bool {
		return annotations.HasPaused(o.objects[action.Name])
	})
}

// awaitingNodes returns the scalingDown machines whose Node, which may ask to be kept, is only out of our sight for
// the moment. A cluster that is down for everyone does not hold up a scale-down.
func (o observer) awaitingNodes(ctx context.Context, seen Observation) []string {
	var names []string
	for _, m := range seen.Machines {
		if m.Node == NodeUnseen && slices.Contains(o.scalingDown, m.Name) &&
			(workload.NodeIsDown(seen.objects[m.Name]) || o.Clusters.Connecting(ctx, o.cluster)) {
			names = append(names, m.Name)
		}
	}
	return names
}

func (s *Store) apply(ctx context.Context, read *clusterv1.Machine, action Action) error {
	machine := read.DeepCopy()
	if action.Delete {
		if err := controller.Delete(ctx, s.Client, machine); err != nil {
			return err
		}
		s.announce(read, action)
		return nil
	}
	// A health check never takes back OwnerRemediated. Left false, it would have the recovered machine replaced.
	recovered := RecordOf(read.Annotations).Failed && !RecordOf(action.Annotations).Failed
	if recovered && conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition) {
		conditions.Set(machine, controller.True(clusterv1.MachineOwnerRemediatedCondition, RecoveredEvent, ""))
		if err := s.Client.Status().Patch(ctx, machine, controller.Locked(read)); err != nil {
			return fmt.Errorf("returning Machine %s to service: %w", read.Name, err)
		}
	}
	before := machine.DeepCopy()
	machine.Annotations = action.Annotations
	if err := s.Client.Patch(ctx, machine, controller.Locked(before)); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("recording the preservation of Machine %s: %w", read.Name, err))
	}
	s.announce(read, action)
	return nil
}

func (s *Store) announce(machine *clusterv1.Machine, action Action) {
	event := func(reason, format string, args ...any) {
		s.Recorder.Eventf(machine, corev1.EventTypeNormal, reason, format, args...)
	}
	fate := "The machine carries on."
	if action.Delete {
		fate = "The machine is still failed and is being deleted."
	}
	switch action.Change {
	case Started:
		event(StartedEvent, "Preserved (%s) until %s", RecordOf(action.Annotations).Mode, action.Annotations[infrav1.PreserveUntilAnnotation])
	case Recovered:
		event(RecoveredEvent, "The machine has recovered and is back in service.")
	case Expired:
		event(ReleasedEvent, "The preservation has expired. %s", fate)
	case Withdrawn:
		event(ReleasedEvent, "The preserve annotation no longer asks for the machine. %s", fate)
	case OverCap:
		event(ReleasedEvent, "More machines were kept than maxMachines now allows. %s", fate)
	default:
		if action.Delete {
			event(ReplacedEvent, "The machine has failed its health check and is not preserved, so it is being deleted.")
		}
		return
	}
	metrics.PreservationChanges.WithLabelValues(machine.Namespace, machine.Spec.ClusterName, string(action.Change)).Inc()
}
