//go:build e2e

package model

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/harness"
)

// What can be broken, as a failure names it.
const (
	needsNoTemplate = "a missing template never stops a scale-down or a delete"
	keepsBudgets    = "a budget is overridden only when the manifest says so, and a blocked deletion names it"
	readyExists     = "Ready means it exists in Azure"
	tearsDown       = "teardown finishes, in reverse, and touches nothing that is not ours"
	keepsFailed     = "a failed machine that asks to be kept is kept, with an expiry"
	converges       = "Azure comes to match the last manifest"
)

// run plays one plan on a cluster of its own.
type run struct {
	*harness.World
	plan
	workload client.Client
	// base is the cluster without the pool under test.
	base harness.Manifest
	// applied is what Git has applied and not pruned.
	applied harness.Manifest
	// highestPatch is the newest version that any revision has had.
	highestPatch int
	// bystander is the ID of a resource of somebody else's, beside the pool's own.
	bystander string

	guard    *guard
	keeper   *keeper
	losses   losses
	unfollow context.CancelFunc

	mu      sync.Mutex
	started time.Time
	diary   []string
	breach  string
}

func play(t *testing.T, sandbox *harness.Sandbox, p plan) {
	r := &run{World: sandbox.World(t, fmt.Sprintf("%s%d", p.kind.name, p.seed)), plan: p, started: time.Now()}
	t.Cleanup(func() {
		if r.unfollow != nil {
			r.unfollow()
		}
		if t.Failed() {
			r.mu.Lock()
			defer r.mu.Unlock()
			t.Logf("%s\nWhat happened:\n%s\nReplay it with: make test-model SEEDS=%d RUN=TestModel/%s", p, strings.Join(r.diary, "\n"), p.seed, p.kind.name)
		}
	})
	r.create()
	overlapped := r.playEdits()
	r.settle()
	r.shrinkWithoutTemplate()
	r.tearDown()
	t.Logf("%d of %d edits came while Azure was at work; %s", overlapped, len(p.edits), r.guard)
}

func (r *run) create() {
	r.Behave(r.behaviour)
	if r.kind == aks {
		r.base = r.Generate(r.kind.flavor, 0, "KUBERNETES_VERSION="+version(0)).Without("", workers).
			// AKS adds its own hosts to this list, which must not keep the cluster from coming to rest.
			Edit("AKSControlPlane", "", `spec: {patch: {properties: {httpProxyConfig: {httpsProxy: "http://proxy.invalid:3128/", noProxy: [.corp.invalid]}}}}`)
	} else {
		all := r.Generate(r.kind.flavor, 0, "KUBERNETES_VERSION="+version(newestPatch))
		r.base = all.Without("", workers).Plus(all.Only("CapstanRemediationTemplate", ""), all.Only("MachineHealthCheck", workers).Edit("", "",
			`spec: {remediation: {triggerIf: null}, checks: {unhealthyNodeConditions: [{type: Ready, status: "False", timeoutSeconds: 1}, {type: Ready, status: Unknown, timeoutSeconds: 1}]}}`))
	}
	r.Apply(r.base)
	r.applied = r.Parse("")
	r.sync(r.first)
	r.workload = r.Workload()
	r.WaitMachines(workers, r.first.replicas)

	var following context.Context
	following, r.unfollow = context.WithCancel(r.Ctx)
	r.guard, r.keeper = newGuard(following, r), newKeeper(following, r)
	r.plantBystander()
	r.guard.waitForPods(r.first.replicas)
}

func (r *run) plantBystander() {
	if r.kind == set {
		r.bystander = r.PutDisk(r.Name+"-a-theirs", "")
		return
	}
	r.WaitReady("AKSControlPlane", "")
	r.bystander = r.AgentPoolID("theirs")
	r.ARM(http.MethodPut, r.bystander, `{"properties": {"mode": "User", "count": 0, "vmSize": "`+sizes[0]+`"}}`)
}

// note adds to what a failure prints.
func (r *run) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.diary = append(r.diary, fmt.Sprintf("%s %4.0fs %s", time.Now().Format("15:04:05.0"), time.Since(r.started).Seconds(), fmt.Sprintf(format, args...)))
}

// broke records a breach from any goroutine. The first ends the run at its next check.
func (r *run) broke(promise, format string, args ...any) {
	breach := fmt.Sprintf("Broke the promise %q: %s", promise, fmt.Sprintf(format, args...))
	r.note("%s", breach)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.breach == "" {
		r.breach = breach
	}
}

// lostTrack is for a watch that has missed something, and so can vouch for nothing.
func (r *run) lostTrack(err error) { r.broke("the test sees every change", "%v", err) }

func (r *run) stopIfBroken() {
	r.T.Helper()
	r.mu.Lock()
	breach := r.breach
	r.mu.Unlock()
	if breach != "" {
		require.FailNow(r.T, breach)
	}
}

// await waits for something that a promise says will happen, and checks the others meanwhile.
func (r *run) await(promise string, check func() error) {
	r.T.Helper()
	const interval = time.Second
	for deadline := time.Now().Add(harness.Patience); ; time.Sleep(interval) {
		r.checkReady()
		err := check()
		if err != nil && time.Now().After(deadline) {
			r.broke(promise, "after %s, %v", harness.Patience, err)
		}
		if r.stopIfBroken(); err == nil {
			return
		}
	}
}

// follow is Follow for one type of object in the run's namespace.
func follow[O client.Object](ctx context.Context, r *run, list client.ObjectList, see func(object O, gone bool)) {
	r.Follow(ctx, list, typed(see), r.lostTrack, client.InNamespace(r.Namespace))
}

func typed[O client.Object](see func(object O, gone bool)) func(watch.EventType, client.Object) {
	return func(change watch.EventType, object client.Object) {
		if object, ok := object.(O); ok {
			see(object, change == watch.Deleted)
		}
	}
}
