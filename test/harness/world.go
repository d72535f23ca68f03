package harness

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/uuid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Patience is how long anything is waited for. It is generous, since a passing test never uses it up.
var Patience = 4 * time.Minute

// PollInterval is the pause between two looks.
var PollInterval = 300 * time.Millisecond

// T is the part of testing.T that the harness needs, so that the demo can stand in for a test.
type T interface {
	require.TestingT
	Helper()
	Logf(format string, args ...any)
	Cleanup(func())
	Failed() bool
}

// World is one test's share of a sandbox: a namespace and an Azure subscription of its own.
// Its methods fail the test when something goes wrong, unless their name starts with Try.
type World struct {
	*Sandbox
	T   T
	Ctx context.Context
	// Name is the name of the namespace, of the cluster that Generate makes, and of that cluster's resource group.
	Name         string
	Namespace    string
	Subscription string
}

// World makes a namespace whose name starts with prefix. When the test ends, everything of the world
// is deleted, after being printed if the test failed.
func (s *Sandbox) World(t T, prefix string) *World {
	t.Helper()
	name := prefix + "-" + rand.String(4)
	w := &World{Sandbox: s, T: t, Ctx: context.Background(), Name: name, Namespace: name, Subscription: string(uuid.NewUUID())}
	require.NoError(t, s.Client.Create(w.Ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	t.Cleanup(w.close)
	return w
}

// For returns the same world for a subtest.
func (w *World) For(t T) *World {
	sub := *w
	sub.T = t
	return &sub
}

// Named returns a view of another cluster in the same namespace and subscription.
func (w *World) Named(name string) *World {
	other := *w
	other.Name = name
	return &other
}

// close does not wait. Removing the groups too stops the processes of clusters that were orphaned or are stuck.
func (w *World) close() {
	if w.T.Failed() {
		w.T.Logf("%s", w.Report())
	}
	w.ClearFaults()
	_ = w.Client.DeleteAllOf(w.Ctx, &clusterv1.Cluster{}, client.InNamespace(w.Namespace))
	for _, group := range w.ResourcesMatching(`/resourcegroups/[^/]+$`) {
		w.TryARM(http.MethodDelete, group, "")
	}
	_ = w.Client.Delete(w.Ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}})
}

// Eventually waits until check returns no error, and fails with its last one otherwise.
func (w *World) Eventually(what string, check func() error) {
	w.T.Helper()
	deadline := time.Now().Add(Patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) || w.Ctx.Err() != nil {
			require.FailNow(w.T, "Gave up waiting for "+what, "last seen: %v", err)
		}
		time.Sleep(PollInterval)
	}
}

// Until waits until done is true.
func (w *World) Until(what string, done func() bool) {
	w.T.Helper()
	w.Eventually(what, func() error {
		if !done() {
			return errors.New("not yet")
		}
		return nil
	})
}
