package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

// run takes one cluster through a chain under one effect, with managers that see only its namespace.
type run struct {
	*harness.World
	site     *site
	injector *injector
	promises *promises

	// behaviour is the simulator's, which a stage may add to.
	behaviour azuresim.Behaviour
	// app and kept pass from one stage to the next.
	app  *harness.App
	kept clusterv1.Machine
}

// play fills in an outcome. The first failure ends the run.
func (s *site) play(ctx context.Context, result *outcome) {
	if result.effect == handover {
		s.lease.Lock()
		defer s.lease.Unlock()
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	started := time.Now()
	script := &harness.Script{Print: func(text string) { result.details = append(result.details, text) }}
	passed := script.Run(func() {
		// The world's own context outlives a failure, for its report and its clean-up.
		r := &run{World: s.sandbox.World(script, strings.ReplaceAll(result.String(), "/", "-")).For(script), site: s}
		r.Ctx = ctx
		r.setUp(result, fail)
		defer func() { result.seen, result.faulted = r.injector.tally() }()
		for _, stage := range result.chain.stages {
			result.stage = stage.name
			r.injector.begin(stage.name)
			r.promises.allow(stage.makes)
			unwatch := r.guardNodes(stage)
			stage.play(r)
			result.states = append(result.states, r.settle(stage))
			r.promises.atRest(r.World, stage)
			unwatch()
			r.requireCleanLog()
			require.NoError(script, os.WriteFile(r.logFile(stage.name+".state"), []byte(strings.Join(result.states[len(result.states)-1], "\n")+"\n"), 0o600))
			fmt.Printf("%s: %s is done after %s\n", result, stage.name, time.Since(started).Round(time.Second))
		}
	})
	if cause := context.Cause(ctx); cause != nil {
		result.fail(result.stage, cause.Error())
	} else if !passed {
		result.fail(result.stage, result.details[0])
	}
	if len(result.failures) > 0 {
		fmt.Printf("%s FAILED in %s: %s\n", result, result.stage, result.failures[0].cause)
	}
}

func (r *run) logFile(name string) string { return filepath.Join(r.Dir, "logs", r.Name, name) }

func (r *run) setUp(result *outcome, fail func(error)) {
	effect := result.effect
	require.NoError(r.T, os.MkdirAll(r.logFile(""), 0o750))
	journal, err := os.Create(r.logFile("writes.log"))
	require.NoError(r.T, err)
	private, err := os.MkdirTemp("", "capstan-faults")
	require.NoError(r.T, err)
	r.T.Cleanup(func() {
		_ = journal.Close()
		_ = os.RemoveAll(private)
	})
	serving, err := r.site.stack.Cluster.CA.Server()
	require.NoError(r.T, err)
	_, _, err = serving.Write(private, "tls")
	require.NoError(r.T, err)

	kubeconfig, proxy := filepath.Join(private, "kubeconfig"), r.Env["SIM_PROXY_URL"]
	own := &managers{elect: effect == handover, client: r.Client, fail: fail, spec: process.Spec{
		Name: "the manager", Path: r.site.manager, LogFile: r.logFile("manager.log"),
		Args: slices.Concat(r.site.stack.Capstan.Status().Args, []string{
			"--namespace=" + r.Namespace, "--kubeconfig=" + kubeconfig, "--leader-elect-retry-period=500ms",
			"--webhook-host=127.0.0.1", "--webhook-cert-dir=" + private, "--health-addr=0", "--diagnostics-address=0",
		}),
		// Most managers live for a second, so collecting their garbage is wasted work.
		Env: []string{"GOGC=400", "POD_NAMESPACE=" + managerNamespace, "HTTPS_PROXY=" + proxy, "HTTP_PROXY=" + proxy, "NO_PROXY=", "no_proxy="},
	}}
	r.promises = watchPromises(r.World, r.site.stack.Simulator, fail)
	r.injector = &injector{
		chosen: r.site.points, effect: effect, seed: result.seed, only: result.only,
		cluster: r.Name, managers: own, promises: r.promises, journal: journal,
	}
	r.site.injectors.Store(r.Subscription, r.injector)
	r.serveManagement(serving, kubeconfig)
	if effect == lag {
		r.behaviour = azuresim.Behaviour{ListLagMilliseconds: int((2 * syncPeriod).Milliseconds()), PageSize: 2}
		r.Behave(r.behaviour)
	}
	r.T.Cleanup(func() {
		own.stop()
		r.site.injectors.Delete(r.Subscription)
	})
	own.start(r.Ctx)
}

// settle returns the state once it has lasted a whole sync period, in which the manager compared it
// with Azure, met no fault and wrote nothing.
func (r *run) settle(stage stage) []string {
	var state []string
	var since time.Time
	r.Eventually("the manager to come to rest", func() error {
		require.NoError(r.T, r.Ctx.Err())
		disturbed, lastRead := r.injector.activity()
		if time.Since(disturbed) < time.Second {
			return fmt.Errorf("it is still writing, or a read is still faulted: see %s", r.logFile("writes.log"))
		}
		if !since.After(disturbed) {
			since, state = time.Now(), r.state(stage)
		}
		if resynced := stage.last || lastRead.After(since.Truncate(syncPeriod).Add(syncPeriod)); !resynced || time.Since(since) < syncPeriod {
			return fmt.Errorf("no resync since %s", since.Format(time.TimeOnly))
		}
		if now := r.state(stage); !slices.Equal(state, now) {
			changes := difference(state, now)
			since, state = time.Now(), now
			return fmt.Errorf("the state changed:\n%s", changes)
		}
		return nil
	})
	return state
}

func (r *run) requireCleanLog() {
	log, err := os.ReadFile(r.logFile("manager.log"))
	require.NoError(r.T, err)
	for _, sign := range []string{"Observed a panic", "DATA RACE", "system:serviceaccount:" + managerNamespace, r.Env["AZURE_CLIENT_SECRET"], "PRIVATE KEY"} {
		require.False(r.T, strings.Contains(string(log), sign), "%s holds %q", r.logFile("manager.log"), sign)
	}
}
