package harness

import "fmt"

// PromptChecks is a merge patch for a flavor's MachineHealthCheck. With it a Node fails after so many seconds
// of being unready, however many others have failed, so that a test may break all of its few workers.
func PromptChecks(seconds int) string {
	return fmt.Sprintf(`spec: {remediation: {triggerIf: null}, checks: {unhealthyNodeConditions: [{type: Ready, status: "False", timeoutSeconds: %d}]}}`, seconds)
}
