package capstanremediation

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/preserve"
)

// report stores the machine's preservation status. A machine that was never annotated or preserved gets none.
func (r *machineReconciler) report(ctx context.Context, scope *controller.Scope[*infrav1.CapstanMachine], s snapshot, progress string) error {
	var onNode map[string]string
	if s.node != nil {
		onNode = s.node.Annotations
	}
	complaint := preserve.Complaint(s.machine.Annotations, onNode)
	// A preserved machine's condition has another reason, so its complaint needs a Warning of its own. The stored
	// message is what remembers, across restarts, that it has been given.
	warn := s.record.Preserved() && !strings.Contains(conditions.GetMessage(s.infra, infrav1.PreservedCondition), complaint)

	switch {
	case s.record.Preserved():
		if s.infra.Status.Preservation == nil {
			s.infra.Status.Preservation = &infrav1.MachinePreservationStatus{}
		}
		until, _ := preserve.Until(s.machine.Annotations)
		s.infra.Status.Preservation.Mode = string(s.record.Mode)
		s.infra.Status.Preservation.Until = metav1.NewTime(until.Truncate(time.Second))
		reason, message := s.explain()
		message = strings.TrimSpace(message + " " + progress)
		conditions.Set(s.infra, controller.True(infrav1.PreservedCondition, reason, strings.TrimSpace(message+" "+complaint)))
	case complaint != "":
		s.infra.Status.Preservation = nil
		conditions.Set(s.infra, controller.False(infrav1.PreservedCondition, infrav1.InvalidPreserveAnnotationReason, complaint))
	default:
		endPreservation(s.infra)
	}
	if err := scope.Save(ctx); err != nil {
		return err
	}
	if warn {
		r.Recorder.Event(s.machine, corev1.EventTypeWarning, infrav1.InvalidPreserveAnnotationReason, complaint)
	}
	return nil
}

func endPreservation(infra *infrav1.CapstanMachine) {
	infra.Status.Preservation = nil
	if conditions.Has(infra, infrav1.PreservedCondition) {
		conditions.Set(infra, controller.False(infrav1.PreservedCondition, infrav1.NotPreservedReason, ""))
	}
}

// explain returns the reason and message of a preserved machine's Preserved condition.
func (s snapshot) explain() (reason, message string) {
	reason = infrav1.PreservedHealthyReason
	if s.record.Failed {
		reason = infrav1.PreservedFailedReason
	}
	message = fmt.Sprintf("Kept for debugging (%s)", s.record.Mode)
	if until, ok := preserve.Until(s.machine.Annotations); ok {
		message += " until " + until.UTC().Format(time.RFC3339)
	}
	return reason, message + "."
}
