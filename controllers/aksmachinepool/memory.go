package aksmachinepool

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// creationKey stands for the pool that does not exist yet. No agent pool can have this name.
const creationKey = "+"

// memory is what this process knows of its own writes to one pool. All of it is a hint: after a restart
// a write may be repeated sooner than its back-off, and nothing else changes.
type memory struct {
	uid types.UID
	// written names the agent pools that may have an operation of ours.
	written []string
	// attempts holds the last write of each kind to each agent pool, until the pool has settled.
	attempts map[string]attempt
	// removals holds the last deletion of single nodes from each agent pool.
	removals map[string]removal
	// overriding holds the agent pools whose running DELETE ignores PodDisruptionBudgets.
	overriding sets.Set[string]
	// doubts holds what contradicts each agent pool's list of machines.
	doubts map[string]doubt
}

type doubt struct {
	contradiction
	since time.Time
}

// write identifies a request to Azure, so that a repeat can be told from a new one.
type write struct {
	key, pool, content string
}

type attempt struct {
	content string
	tries   int
	retryAt time.Time
	err     error
}

type removal struct {
	names       []string
	countBefore int32
	succeeded   bool
}

func (r *reconciler) memoryOf(pool *infrav1.AKSMachinePool) *memory {
	key := client.ObjectKeyFromObject(pool)
	stored, _ := r.memories.Load(key)
	if known, ok := stored.(*memory); ok && known.uid == pool.UID {
		return known
	}
	fresh := &memory{
		uid: pool.UID, attempts: map[string]attempt{}, removals: map[string]removal{}, overriding: sets.New[string](), doubts: map[string]doubt{},
	}
	r.memories.Store(key, fresh)
	return fresh
}

// settle forgets what a pool that is as wanted no longer needs.
func (m *memory) settle(pool string) {
	clear(m.attempts)
	clear(m.removals)
	clear(m.overriding)
	m.written = slices.DeleteFunc(m.written, func(name string) bool { return name != pool })
}

// age returns how long a contradiction has stood unchanged.
func (m *memory) age(pool string, found contradiction, now time.Time) time.Duration {
	if found == (contradiction{}) {
		delete(m.doubts, pool)
		return 0
	}
	if m.doubts[pool].contradiction != found {
		m.doubts[pool] = doubt{contradiction: found, since: now}
	}
	return now.Sub(m.doubts[pool].since)
}

// removedFrom names the machines that Azure has confirmed deleting, which a list may still show.
func (m *memory) removedFrom(pool *agentPool) []string {
	last, operation := m.removals[pool.Name], pool.operation
	if last.names != nil && operation.Action == "deletemachines" && !operation.Running && operation.Err == nil {
		last.succeeded = true
		m.removals[pool.Name] = last
	}
	if !last.succeeded {
		return nil
	}
	return last.names
}

// refilled reports whether deleting machines left the count as it was. Azure does not document which it does.
func (m *memory) refilled(pool *agentPool) bool {
	last := m.removals[pool.Name]
	if last.succeeded && pool.Count != last.countBefore {
		last.countBefore = -1
		m.removals[pool.Name] = last
	}
	return last.succeeded && !pool.Busy && pool.Count == last.countBefore
}

func (p *pass) due(w write) bool {
	last := p.memory.attempts[w.key]
	return last.content != w.content || !p.env.Clock.Now().Before(last.retryAt)
}

// send makes a write, unless the same one was made too recently. Watches wake a pool far more often
// than its back-off, and AKS refills only one write a minute for each pool.
func (p *pass) send(ctx context.Context, w write, call func() error) (sent bool, err error) {
	last := p.memory.attempts[w.key]
	if !p.due(w) {
		return false, cmp.Or(last.err, p.account.Session.Operation(ctx, aks.PoolID(p.client.ClusterID(p.ref), w.pool)).Err)
	}
	if !slices.Contains(p.memory.written, w.pool) {
		p.memory.written = append(p.memory.written, w.pool)
	}
	err = call()
	switch {
	case errors.Is(err, aks.ErrStopped):
		return false, controller.Waitingf(infrav1.ManagedClusterStoppedReason, "%v", err)
	case azure.IsBusy(err) || azure.IsThrottled(err) || apierrors.IsConflict(err):
		return false, err
	case last.content != w.content:
		last = attempt{content: w.content}
	}
	const mostDoublings = 10
	last.tries, last.err = last.tries+1, err
	last.retryAt = p.env.Clock.Now().Add(min(p.env.PollInterval<<min(last.tries, mostDoublings), p.env.SyncPeriod))
	p.memory.attempts[w.key] = last
	return err == nil, err
}
