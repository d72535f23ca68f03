package webhooks

import (
	"cmp"
	"fmt"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func weakening(nodes int, was, is infrav1.DeletionPolicy) string {
	return fmt.Sprintf("This change weakens the policy for %d nodes from %s to %s. It applies to drains under way too.",
		nodes, describePolicy(was), describePolicy(is))
}

func describePolicy(policy infrav1.DeletionPolicy) string {
	text := "podDisruptionBudgets: " + string(cmp.Or(policy.PodDisruptionBudgets, infrav1.PodDisruptionBudgetsRespect))
	if policy.IgnoreAfterSeconds != nil {
		text += fmt.Sprintf(" (%d seconds)", *policy.IgnoreAfterSeconds)
	}
	return text
}
