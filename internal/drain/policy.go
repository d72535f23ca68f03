package drain

import (
	"cmp"
	"fmt"
	"time"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Decision is what a policy says at one moment.
type Decision struct {
	// Override is true when budgets no longer hold the removal. It is the value of
	// ignore-pod-disruption-budget on an agent pool's DELETE.
	Override bool
	// Deadline is when overriding starts. It is zero under Respect.
	Deadline time.Time
}

// overdue reports whether pods have had their time to leave by eviction. Those that remain are then deleted.
func (d Decision) overdue(now time.Time) bool {
	const evictionTime = 2 * time.Minute
	return d.Override && now.After(d.Deadline.Add(evictionTime))
}

// Decide applies a policy to a removal that began at since. That must be a stored time, such as a
// deletion timestamp, so that a restart does not move the deadline.
func Decide(policy infrav1.DeletionPolicy, since, now time.Time) Decision {
	switch {
	case policy.PodDisruptionBudgets == infrav1.PodDisruptionBudgetsIgnore:
		return Decision{Override: true, Deadline: since}
	case policy.PodDisruptionBudgets == infrav1.PodDisruptionBudgetsIgnoreAfter && policy.IgnoreAfterSeconds != nil && !since.IsZero():
		deadline := since.Add(time.Duration(*policy.IgnoreAfterSeconds) * time.Second)
		return Decision{Override: !now.Before(deadline), Deadline: deadline}
	default:
		return Decision{}
	}
}

// Weakens reports whether a change of policy lets budgets be overridden sooner.
func Weakens(before, after infrav1.DeletionPolicy) bool {
	start := time.Unix(0, 0)
	was, is := Decide(before, start, start).Deadline, Decide(after, start, start).Deadline
	return !is.IsZero() && (was.IsZero() || is.Before(was))
}

// Describe words a policy as a manifest has it.
func Describe(policy infrav1.DeletionPolicy) string {
	text := "podDisruptionBudgets: " + string(cmp.Or(policy.PodDisruptionBudgets, infrav1.PodDisruptionBudgetsRespect))
	if policy.IgnoreAfterSeconds != nil {
		text += fmt.Sprintf(" (%d seconds)", *policy.IgnoreAfterSeconds)
	}
	return text
}
