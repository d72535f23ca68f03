package controller

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Reporter is an object with conditions.
type Reporter interface {
	client.Object
	conditions.Setter
}

// SetAzureDiffers reports the differences that no write would remove.
func SetAzureDiffers(recorder record.EventRecorder, object Reporter, differences []string) {
	Report(recorder, object, infrav1.AzureDiffersCondition, infrav1.ValueNotKeptReason, differences)
}

// SetFieldsIgnored reports the fields of a Cluster or a MachinePool that have no effect.
func SetFieldsIgnored(recorder record.EventRecorder, object Reporter, fields []string) {
	Report(recorder, object, infrav1.FieldsIgnoredCondition, infrav1.NoEffectReason, fields)
}

// Report keeps a condition that is present while there are findings, with an Event when they change.
func Report(recorder record.EventRecorder, object Reporter, conditionType, reason string, findings []string) {
	if len(findings) == 0 {
		conditions.Delete(object, conditionType)
		return
	}
	report := True(conditionType, reason, strings.Join(findings, "\n"))
	if report.Message != conditions.GetMessage(object, conditionType) {
		recorder.Event(object, corev1.EventTypeWarning, reason, fmt.Sprintf("%.800s", strings.Join(findings, "; ")))
	}
	conditions.Set(object, report)
}
