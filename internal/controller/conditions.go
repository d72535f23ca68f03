package controller

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const maxConditionMessage = 8000

// True returns a condition that holds.
func True(conditionType, reason, message string) metav1.Condition {
	return condition(conditionType, metav1.ConditionTrue, reason, message)
}

// False returns a condition that does not hold.
func False(conditionType, reason, message string) metav1.Condition {
	return condition(conditionType, metav1.ConditionFalse, reason, message)
}

// Unknown returns a condition that could not be checked.
func Unknown(conditionType, reason, message string) metav1.Condition {
	return condition(conditionType, metav1.ConditionUnknown, reason, message)
}

func condition(conditionType string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	if len(message) > maxConditionMessage {
		message = strings.ToValidUTF8(message[:maxConditionMessage], "") + "..."
	}
	return metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: message}
}

// Failed explains an error as a condition: False if there was a verdict, Unknown if none could be had.
func Failed(conditionType string, err error) metav1.Condition {
	switch reason := Reason(err); reason {
	case infrav1.AzureThrottledReason, infrav1.AzureUnavailableReason, infrav1.InternalErrorReason:
		return Unknown(conditionType, reason, err.Error())
	default:
		return False(conditionType, reason, err.Error())
	}
}

// SetReady sets the Ready condition. Flux and other kstatus users wait until it is true
// and status.observedGeneration, which Run keeps, is current.
func SetReady(object conditions.Setter, ready metav1.Condition) {
	ready.Type = infrav1.ReadyCondition
	conditions.Set(object, ready)
}

// setReconciling keeps kstatus waiting while a pool's template is missing. The pool may well be Ready,
// but nobody can tell whether it has the shape that the manifest asks for.
func setReconciling(object conditions.Setter) {
	if missing := conditions.Get(object, infrav1.TemplateAvailableCondition); missing != nil && missing.Status == metav1.ConditionFalse {
		conditions.Set(object, True(infrav1.ReconcilingCondition, missing.Reason, missing.Message))
	} else {
		conditions.Delete(object, infrav1.ReconcilingCondition)
	}
}
