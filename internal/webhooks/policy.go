package webhooks

import (
	"fmt"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/words"
)

func weakening(nodes int, was, is infrav1.DeletionPolicy) string {
	return fmt.Sprintf("This change weakens the policy for %s from %s to %s. It applies to drains under way too.",
		words.Count(nodes, "node"), drain.Describe(was), drain.Describe(is))
}
