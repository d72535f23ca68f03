package aksmachinepool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/subscription"
	"github.com/capstan-provider/capstan/internal/placement"
)

// quotaAdvice words what a replacement lacks, once Azure has said that quota is short. Azure alone decides that:
// its usage figures lag, and an identity may not be allowed to read them. It is empty if there is nothing to add.
func quotaAdvice(ctx context.Context, t target, res result, err error) string {
	keep, progress := res.seen.pool(res.plan.Keep), res.plan.Progress
	if keep == nil || progress == nil {
		return ""
	}
	// AKS has several codes for it, and hides Compute's in the messages of others.
	said := poolState(t.spec, *keep).Failure
	if refusal := azure.AsError(err); refusal != nil {
		said += refusal.Error()
	}
	if !strings.Contains(strings.ToLower(said), "quota") {
		return ""
	}
	advice, err := adviseOnQuota(ctx, t, res.seen, *keep, *progress)
	if err != nil {
		ctrl.LoggerFrom(ctx).V(2).Info("Could not read the quotas", "cause", err.Error())
		return "A lower spec.replacement.maxSurge needs less quota"
	}
	return advice
}

func adviseOnQuota(ctx context.Context, t target, seen snapshot, keep agentPool, progress agentpool.Progress) (string, error) {
	old := keep
	newSize, newSpot := keep.VMSize, keep.Spot()
	if i := slices.IndexFunc(seen.pools, func(pool agentPool) bool { return pool.Name != keep.Name }); i >= 0 {
		old = seen.pools[i]
	} else if shape := t.spec.Shape; shape != nil {
		newSize, newSpot = shape.VMSize, shape.Spot != nil
	}
	takes, err := quotaUse(ctx, t, newSize, newSpot)
	if err != nil {
		return "", err
	}
	frees, err := quotaUse(ctx, t, old.VMSize, old.Spot())
	if err != nil {
		return "", err
	}
	quotas, err := subscription.RecentQuotas(ctx, t.account.Session, t.account.Location)
	if err != nil {
		return "", err
	}

	var sentences []string
	fits := progress.Surge
	for _, name := range takes.Quotas {
		quota, known := quotas[name]
		if needs := progress.Peak(takes.CPUs, frees.Of(name)); known && needs > quota.Left() {
			fits = min(fits, progress.LargestSurge(takes.CPUs, frees.Of(name), quota.Left()))
			sentences = append(sentences, fmt.Sprintf("The quota %q in %s is %d vCPUs short: the replacement needs %d more, and %d of %d are left",
				quota.Name.LocalizedValue, t.account.Location, needs-quota.Left(), needs, quota.Left(), quota.Limit))
		}
	}
	switch {
	case len(sentences) == 0:
	case fits == 0:
		sentences = append(sentences, "No spec.replacement.maxSurge fits, so raise the quota or revert the shape")
	default:
		sentences = append(sentences, fmt.Sprintf("The largest spec.replacement.maxSurge that fits is %d", fits))
	}
	return strings.Join(sentences, ". "), nil
}

func quotaUse(ctx context.Context, t target, vmSize string, spot bool) (subscription.Use, error) {
	size, err := placement.Size(ctx, t.account, vmSize)
	return subscription.UseOf(size.Family, size.QuotaCPUs, spot), err
}
