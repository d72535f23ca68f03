package controller

import (
	"strings"

	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// SetAzureDiffers reports the differences that no write would remove.
func SetAzureDiffers(object conditions.Setter, differences []string) {
	Report(object, infrav1.AzureDiffersCondition, infrav1.ValueNotKeptReason, differences)
}

// SetFieldsIgnored reports the fields of a Cluster or a MachinePool that have no effect.
func SetFieldsIgnored(object conditions.Setter, fields []string) {
	Report(object, infrav1.FieldsIgnoredCondition, infrav1.NoEffectReason, fields)
}

// Report keeps a condition that is present while there are findings.
func Report(object conditions.Setter, conditionType, reason string, findings []string) {
	if len(findings) == 0 {
		conditions.Delete(object, conditionType)
		return
	}
	conditions.Set(object, True(conditionType, reason, strings.Join(findings, "\n")))
}
