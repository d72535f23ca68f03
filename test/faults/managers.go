package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

const shutdownGrace = time.Minute

// managers are the Capstan processes of one run: a leader and, if they elect it, a standby.
type managers struct {
	spec   process.Spec
	elect  bool
	client client.Client
	fail   func(error)

	active atomic.Pointer[replica]
	// mu orders starts and ends.
	mu      sync.Mutex
	standby *replica
	holder  string
}

type replica struct {
	*process.Process
	dismissed atomic.Bool
}

func (m *managers) leader() *replica { return m.active.Load() }

func (m *managers) start(ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.active.Store(m.launch())
	if m.elect {
		m.awaitNewHolder(ctx)
		m.standby = m.launch()
	}
}

// kill replaces a manager, unless a concurrent write has already cost it its life.
func (m *managers) kill(sender *replica) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if sender != nil && sender == m.leader() {
		sender.end(0)
		m.active.Store(m.launch())
	}
}

// handOver has the leader resign, as in a rolling update, and the standby take the Lease.
func (m *managers) handOver(sender *replica) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if sender != nil && sender == m.leader() {
		sender.end(shutdownGrace)
		m.active.Store(m.standby)
		m.awaitNewHolder(context.Background())
		m.standby = m.launch()
	}
}

func (m *managers) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.standby.end(0)
	// The leader gives the Lease back for the next run.
	m.active.Swap(nil).end(shutdownGrace)
}

func (m *managers) launch() *replica {
	port, err := process.FreePort()
	if err != nil {
		m.fail(err)
		return nil
	}
	spec := m.spec
	spec.Args = slices.Concat(spec.Args, []string{"--webhook-port=" + strconv.Itoa(port), "--leader-elect=" + strconv.FormatBool(m.elect)})
	started, err := process.Start(spec)
	if err != nil {
		process.ReleasePort(port)
		m.fail(err)
		return nil
	}
	launched := &replica{Process: started}
	go func() {
		<-started.Done()
		process.ReleasePort(port)
		if !launched.dismissed.Load() {
			m.fail(started.Err())
		}
	}()
	return launched
}

// end sends SIGKILL, after SIGTERM if there is a grace period.
func (r *replica) end(grace time.Duration) {
	if r == nil {
		return
	}
	if r.dismissed.Store(true); grace > 0 {
		r.Stop(grace)
	}
	r.Kill()
}

func (m *managers) awaitNewHolder(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	err := process.Poll(ctx, func(ctx context.Context) error {
		lease := &coordinationv1.Lease{}
		if err := m.client.Get(ctx, client.ObjectKey{Namespace: managerNamespace, Name: "capstan-leader-election"}, lease); err != nil {
			return err
		}
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		if holder == "" || holder == m.holder {
			return errors.New("the Lease has no new holder")
		}
		m.holder = holder
		return nil
	})
	if err != nil {
		m.fail(fmt.Errorf("waiting for a leader: %w", err))
	}
}
