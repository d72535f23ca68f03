package subscription

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/capstan-provider/capstan/internal/azure"
)

// quotasLifetime spares Azure a read at each pass over a pool that waits for quota.
const quotasLifetime = time.Minute

// Left is how many vCPUs the quota still allows.
func (q Quota) Left() int64 { return max(q.Limit-q.CurrentValue, 0) }

// RecentQuotas is Quotas from a read that all callers of a session share. The answer must not be changed.
func RecentQuotas(ctx context.Context, session *azure.Session, location string) (map[string]Quota, error) {
	// Building it cannot fail.
	reads, _ := azure.Shared(session, func(session *azure.Session) (*azure.SharedReads[map[string]Quota], error) {
		return azure.NewSharedReads[map[string]Quota](session, quotasLifetime), nil
	})
	return reads.Get(ctx, location, session.Now().Add(-quotasLifetime), func(ctx context.Context) (map[string]Quota, error) {
		return Quotas(ctx, session, location)
	})
}

// Use is what one VM takes of each quota that it counts against.
type Use struct {
	Quotas []string
	CPUs   int64
}

// UseOf returns that for a VM of a family.
func UseOf(family string, cpus int64, spot bool) Use {
	if spot {
		return Use{Quotas: []string{SpotCores}, CPUs: cpus}
	}
	return Use{Quotas: []string{RegionalCores, strings.ToLower(family)}, CPUs: cpus}
}

// Of is what the VM takes of one quota.
func (u Use) Of(quota string) int64 {
	if slices.Contains(u.Quotas, quota) {
		return u.CPUs
	}
	return 0
}
