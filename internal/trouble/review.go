package trouble

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const (
	// resolvedEvent is the reason of the Event that ends a Warning.
	resolvedEvent = "Resolved"
	// linger is how long a trouble must stay away from an unsettled object to have ended. A retry shows other
	// reasons for a moment, and must not end the trouble and begin it anew.
	linger = 2 * time.Minute
	// maxMessage keeps an Event within 1 KiB.
	maxMessage = 1000
)

// Object is any Capstan object that has conditions.
type Object interface {
	client.Object
	conditions.Getter
	TroubleStatus() *infrav1.TroubleStatus
}

// Event announces that a trouble has begun or ended.
type Event struct{ Type, Reason, Message string }

// Review brings an object's status.troubles in line with its conditions, and returns the Events for what has changed.
func Review(object Object, now time.Time) (events []Event) {
	status, present := object.TroubleStatus(), presentIn(object)
	stamp := metav1.NewTime(now.Truncate(time.Second))
	unsettled := slices.ContainsFunc(slices.Collect(maps.Keys(present)), func(reason string) bool { return classes[reason].Kind != Notice })

	var next []infrav1.Trouble
	known := map[string]infrav1.Trouble{}
	for _, trouble := range status.Troubles {
		switch _, found := present[trouble.Reason]; {
		case found:
			known[trouble.Reason] = trouble
		case !warned(trouble):
			// A pass that has no verdict does not start a wait's clock again.
			if unsettled && conditions.IsUnknown(object, infrav1.ReadyCondition) {
				next = append(next, absent(trouble, stamp))
			}
		case unsettled && now.Sub(absent(trouble, stamp).AbsentSince.Time) < linger:
			next = append(next, absent(trouble, stamp))
		default:
			events = append(events, resolved(trouble.Reason))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(present)) {
		before, seen := known[reason]
		trouble := infrav1.Trouble{Reason: reason, Since: cmp.Or(before.Since, stamp)}
		trouble.NeedsPerson = before.NeedsPerson || now.Sub(trouble.Since.Time) >= classes[reason].After
		if warned(trouble) && (!seen || !warned(before)) {
			events = append(events, warning(reason, present[reason]))
		}
		next = append(next, trouble)
	}
	slices.SortFunc(next, func(a, b infrav1.Trouble) int { return cmp.Compare(a.Reason, b.Reason) })
	status.Troubles = next
	return events
}

// presentIn returns the reasons of an object that may need a person, each with the fullest of its messages.
func presentIn(object Object) map[string]string {
	present := map[string]string{}
	for _, condition := range object.GetConditions() {
		// A deletion keeps only these two up to date.
		current := object.GetDeletionTimestamp().IsZero() || condition.Type == infrav1.ReadyCondition || condition.Type == infrav1.DeletingCondition
		if current && classes[condition.Reason].Alert != "" && len(condition.Message) >= len(present[condition.Reason]) {
			present[condition.Reason] = condition.Message
		}
	}
	return present
}

func absent(trouble infrav1.Trouble, now metav1.Time) infrav1.Trouble {
	trouble.AbsentSince = cmp.Or(trouble.AbsentSince, now)
	return trouble
}

func warned(trouble infrav1.Trouble) bool {
	return trouble.NeedsPerson || classes[trouble.Reason].Kind != Wait
}

// Warned returns the reasons that an object has been given a Warning for, and that have not ended.
func Warned(object Object) (reasons []string) {
	for _, trouble := range object.TroubleStatus().Troubles {
		if warned(trouble) {
			reasons = append(reasons, trouble.Reason)
		}
	}
	return reasons
}

// Suspend forgets how long a paused object has waited, since nothing can end a wait during a pause.
func Suspend(object Object) {
	status := object.TroubleStatus()
	status.Troubles = slices.DeleteFunc(status.Troubles, func(trouble infrav1.Trouble) bool { return !warned(trouble) })
}

// EndAll ends the troubles of an object that is about to go.
func EndAll(object Object) (events []Event) {
	for _, reason := range Warned(object) {
		events = append(events, resolved(reason))
	}
	object.TroubleStatus().Troubles = nil
	return events
}

// NextReview returns when a Review would next change anything although the conditions have not.
func NextReview(object Object) (_ time.Time, due bool) {
	var times []time.Time
	for _, trouble := range object.TroubleStatus().Troubles {
		switch {
		case trouble.AbsentSince.IsZero() && !trouble.NeedsPerson:
			times = append(times, trouble.Since.Add(classes[trouble.Reason].After))
		case !trouble.AbsentSince.IsZero() && warned(trouble):
			times = append(times, trouble.AbsentSince.Add(linger))
		}
	}
	if len(times) == 0 || conditions.IsTrue(object, infrav1.PausedCondition) {
		return time.Time{}, false
	}
	return slices.MinFunc(times, time.Time.Compare), true
}

func warning(reason, message string) Event {
	message = strings.ReplaceAll(message, "\n", "; ")
	if class := classes[reason]; class.Kind == Wait {
		message = strings.TrimSpace(fmt.Sprintf("This has lasted %s. %s", duration.ShortHumanDuration(class.After), message))
	}
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "..."
	}
	return Event{Type: corev1.EventTypeWarning, Reason: reason, Message: message}
}

func resolved(reason string) Event {
	return Event{Type: corev1.EventTypeNormal, Reason: resolvedEvent, Message: reason + " has ended"}
}
