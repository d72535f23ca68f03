package keeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/keymutex"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/metrics"
	"github.com/capstan-provider/capstan/internal/preserve"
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

// groupLocks lets one decision at a time be made for a group, by whichever controller. Together with live
// reads, that is what keeps a cap.
var groupLocks = keymutex.NewHashed(256)

// Settle decides on a group from live reads and writes the result. Leaving names the Machines that the caller
// is about to remove, and it may remove only those that are returned. None is if the group has changed, since the
// caller must then count again. A machine whose decision cannot be stored holds up no other.
func Settle(ctx context.Context, env *controller.Env, cluster *clusterv1.Cluster, group Group, leaving ...string) (cleared []string, err error) {
	key := group.Key().String()
	groupLocks.LockKey(key)
	defer groupLocks.UnlockKey(key) //nolint:errcheck // It never fails.

	// The caches only say which Nodes are worth reading live.
	v := view{env: env, reader: env.Client, cluster: cluster, group: group, leaving: leaving}
	seen, err := v.observe(ctx)
	if err != nil {
		return nil, err
	}
	v.reader, v.liveNodes = env.Live, slices.Clone(leaving)
	for _, action := range seen.Actions(env.Clock.Now()) {
		v.liveNodes = append(v.liveNodes, action.Name)
	}
	if seen, err = v.observe(ctx); err != nil {
		return nil, err
	}

	undecided := v.awaitingNodes(ctx, seen)
	var failures []error
	changed := false
	for _, action := range preserve.Decide(seen.Group, env.Clock.Now()) {
		undecided = append(undecided, action.Name)
		switch machine := seen.objects[action.Name]; {
		case annotations.HasPaused(machine):
		case !slices.Contains(v.liveNodes, action.Name):
			changed = true
		default:
			err := apply(ctx, env, machine, action)
			failures, changed = append(failures, err), changed || err == nil || apierrors.IsConflict(err)
		}
	}
	if !changed {
		cleared = slices.DeleteFunc(slices.Clone(leaving), func(name string) bool { return slices.Contains(undecided, name) })
	}
	return cleared, errors.Join(failures...)
}

// Actions returns the writes that the group needs. Paused Machines are counted and left alone.
func (o Observation) Actions(now time.Time) []preserve.Action {
	return slices.DeleteFunc(preserve.Decide(o.Group, now), func(action preserve.Action) bool {
		return annotations.HasPaused(o.objects[action.Name])
	})
}

// awaitingNodes returns the leaving machines whose Node, which may ask to be kept, is only out of our sight for
// the moment. A cluster that is down for everyone does not hold up a scale-down.
func (v view) awaitingNodes(ctx context.Context, seen Observation) []string {
	var names []string
	for _, m := range seen.Machines {
		if m.Node == preserve.NodeUnseen && slices.Contains(v.leaving, m.Name) &&
			(NodeIsDown(seen.objects[m.Name]) || v.env.Drainer.Connecting(ctx, v.cluster)) {
			names = append(names, m.Name)
		}
	}
	return names
}

// Delete deletes an object unless it has changed since it was read.
func Delete(ctx context.Context, writer client.Writer, object client.Object) error {
	uid, version := object.GetUID(), object.GetResourceVersion()
	if err := writer.Delete(ctx, object, client.Preconditions{UID: &uid, ResourceVersion: &version}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", object.GetName(), err)
	}
	return nil
}

func apply(ctx context.Context, env *controller.Env, read *clusterv1.Machine, action preserve.Action) error {
	machine := read.DeepCopy()
	if action.Delete {
		if err := Delete(ctx, env.Client, machine); err != nil {
			return err
		}
		announce(env, read, action)
		return nil
	}
	// A health check never takes back OwnerRemediated. Left false, it would have the recovered machine replaced.
	recovered := preserve.RecordOf(read.Annotations).Failed && !preserve.RecordOf(action.Annotations).Failed
	if recovered && conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition) {
		conditions.Set(machine, controller.True(clusterv1.MachineOwnerRemediatedCondition, RecoveredEvent, ""))
		if err := env.Client.Status().Patch(ctx, machine, controller.Locked(read)); err != nil {
			return fmt.Errorf("returning Machine %s to service: %w", read.Name, err)
		}
	}
	before := machine.DeepCopy()
	machine.Annotations = action.Annotations
	if err := env.Client.Patch(ctx, machine, controller.Locked(before)); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("recording the preservation of Machine %s: %w", read.Name, err))
	}
	announce(env, read, action)
	return nil
}

func announce(env *controller.Env, machine *clusterv1.Machine, action preserve.Action) {
	event := func(reason, format string, args ...any) {
		env.Recorder.Eventf(machine, corev1.EventTypeNormal, reason, format, args...)
	}
	fate := "The machine carries on."
	if action.Delete {
		fate = "The machine is still failed and is being deleted."
	}
	switch action.Change {
	case preserve.Started:
		event(StartedEvent, "Preserved (%s) until %s", preserve.RecordOf(action.Annotations).Mode, action.Annotations[infrav1.PreserveUntilAnnotation])
	case preserve.Recovered:
		event(RecoveredEvent, "The machine has recovered and is back in service.")
	case preserve.Expired:
		event(ReleasedEvent, "The preservation has expired. %s", fate)
	case preserve.Withdrawn:
		event(ReleasedEvent, "The preserve annotation no longer asks for the machine. %s", fate)
	case preserve.OverCap:
		event(ReleasedEvent, "More machines were kept than maxMachines now allows. %s", fate)
	default:
		if action.Delete {
			event(ReplacedEvent, "The machine has failed its health check and is not preserved, so it is being deleted.")
		}
		return
	}
	metrics.PreservationChanges.WithLabelValues(machine.Namespace, machine.Spec.ClusterName, string(action.Change)).Inc()
}
