package aksmachinepool

import (
	"context"
	"hash/crc32"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// imagePeriods is the number of sync periods from one look for a new node image to the next. AKS releases one a week.
const imagePeriods = 36

// latestImage asks once a sync period while the answer decides something, and otherwise only at the pool's turn.
func (r *Reconciler) latestImage(ctx context.Context, t target, pools []agentPool) string {
	was := t.pool.Status.NodeImage
	if len(pools) == 0 {
		return was.Latest
	}
	pool, now := pools[0], r.Clock.Now()
	notBefore := lastImageTurn(pool.Pool, now, r.SyncPeriod)
	switch {
	case agentpool.ImageOlder(pool.NodeImage, t.pool.Spec.MinimumNodeImageVersion):
		notBefore = now.Truncate(r.SyncPeriod)
	case was.Latest == "":
	case !aks.CanBeLatest(was.Latest, pool.NodeImage):
		notBefore = now.Truncate(r.SyncPeriod)
	case notBefore.Before(t.client.Began()):
		// A restart is no reason for every pool to ask.
		return was.Latest
	}
	return readLatestImage(ctx, t, pool, notBefore)
}

// lastImageTurn spreads the clusters over the sync periods.
func lastImageTurn(pool aks.Pool, now time.Time, period time.Duration) time.Time {
	offset := time.Duration(crc32.ChecksumIEEE([]byte(pool.ImageLine()))%imagePeriods) * period
	return now.Add(-offset).Truncate(imagePeriods * period).Add(offset)
}

// readLatestImage falls back on the last answer, since nothing else should wait for this one.
func readLatestImage(ctx context.Context, t target, pool agentPool, notBefore time.Time) string {
	if !pool.busy() && !t.deleting() {
		latest, err := t.client.LatestNodeImage(ctx, pool.Pool, notBefore)
		if err == nil {
			return latest
		}
		ctrl.LoggerFrom(ctx).V(2).Info("Could not read the latest node image", "cause", err.Error())
	}
	return t.pool.Status.NodeImage.Latest
}
