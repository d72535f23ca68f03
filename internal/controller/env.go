// Package controller holds what Capstan's controllers share: their environment, the frame of a
// reconcile pass, and the lookups that every kind needs.
package controller

import (
	"math/rand/v2"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/disruption"
)

// Settings are the manager's flags, as controllers see them.
type Settings struct {
	// Namespace is the manager's own, where identities' Secrets live.
	Namespace string
	// WatchNamespace, if set, is the only namespace whose clusters are reconciled.
	WatchNamespace     string
	WatchFilter        string
	Concurrency        int
	SyncPeriod         time.Duration
	PollInterval       time.Duration
	LeftoverScanPeriod time.Duration
	Gateway            GatewaySettings
}

// GatewaySettings name the shared gateway that publishes API servers. The name is empty if there is none.
type GatewaySettings struct {
	types.NamespacedName
	Port   int32
	Domain string
}

// Env is what a controller works with.
type Env struct {
	Settings

	// Client reads from the cache, except for Secrets, Services and EndpointSlices, which it reads live.
	Client client.Client
	// Live always reads from the API server.
	Live client.Reader
	// Secrets reads cached Secrets. All in the manager's namespace are there. Elsewhere only those with a
	// cluster-name label are, and of those only kubeconfigs have their data.
	Secrets  client.Reader
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	// Clusters reaches workload clusters. Their Nodes are cached, and nothing else.
	Clusters clustercache.ClusterCache
	Azure    *azure.Connector
	Drainer  *disruption.Drainer

	// saved maps an object's UID to the resource version of our last write, until the cache shows it.
	saved sync.Map
}

// Poll is the result of a pass that is waiting for something to change.
func (e *Env) Poll() ctrl.Result { return ctrl.Result{RequeueAfter: e.PollInterval} }

// Rest is the result of a pass that found nothing to do. All objects wake early in the next
// sync period, so that they share that period's lists.
func (e *Env) Rest() ctrl.Result {
	now := e.Clock.Now()
	next := now.Truncate(e.SyncPeriod).Add(e.SyncPeriod)
	return ctrl.Result{RequeueAfter: next.Sub(now) + jitter(e.SyncPeriod/20)}
}

func jitter(most time.Duration) time.Duration {
	return rand.N(max(most, 1))
}
