// Package stack puts a sandbox together: a management cluster, Cluster API, Capstan and a simulated Azure.
package stack

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/capstan-provider/capstan/hack/release/repository"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/sandbox/envfile"
	"github.com/capstan-provider/capstan/test/sandbox/management"
	"github.com/capstan-provider/capstan/test/sandbox/managers"
)

const startTimeout = 15 * time.Minute

// Sandbox is a running sandbox.
type Sandbox struct {
	// Env is what DIR/env exports.
	Env     map[string]string
	Cluster *management.Cluster
	Capstan *managers.Manager
	// Simulator is nil when the sandbox has none of its own.
	Simulator *azuresim.Simulator

	options      Options
	closers      []func()
	reinstalling sync.Mutex
}

// Up starts a sandbox and returns once DIR/env is written. Only the start is bounded by ctx.
func Up(ctx context.Context, options Options) (*Sandbox, error) {
	if err := options.checkPrograms(); err != nil {
		return nil, err
	}
	release, err := claimDirectory(options.Dir)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{options: options, Env: options.variables(), closers: []func(){release}}
	maps.Copy(s.Env, map[string]string{
		"PATH":              options.Bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"KUBECONFIG":        options.file(kubeconfigFile),
		"CLUSTERCTL_CONFIG": options.file(clusterctlConfig),
		"SANDBOX_DIR":       options.Dir,
		"SANDBOX_ISSUER":    management.Issuer,
	})

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for _, step := range []struct {
		announcement string
		run          func(context.Context) error
		simulates    bool
	}{
		{"Starting the management cluster", s.startCluster, false},
		{"Connecting to the simulated Azure", s.connectAzure, true},
		{"Installing Cluster API and Capstan with clusterctl", s.install, false},
		{"Starting the managers", s.startManagers, false},
		{"Creating the identity " + identityName, s.createIdentity, true},
		{"Writing " + envfile.Path(options.Dir), s.publish, false},
	} {
		if step.simulates && options.WithoutAzure {
			continue
		}
		options.Log.Info(step.announcement)
		if err := step.run(ctx); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Close ends every process of the sandbox, and removes its files but for the logs.
func (s *Sandbox) Close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
	s.closers = nil
}

func (s *Sandbox) onClose(closer func()) { s.closers = append(s.closers, closer) }

func (s *Sandbox) startCluster(ctx context.Context) error {
	o := s.options
	steps, ctx := errgroup.WithContext(ctx)
	steps.Go(func() error { return o.writeClusterctlConfig(ctx) })
	steps.Go(func() (err error) {
		s.Cluster, err = management.Start(ctx, management.Options{
			Bin: o.Bin, StateDir: o.file(stateDir), LogDir: o.file(logsDir), Kubeconfig: o.file(kubeconfigFile),
		})
		if err == nil {
			s.onClose(s.Cluster.Close)
		}
		return err
	})
	return steps.Wait()
}

func (s *Sandbox) connectAzure(context.Context) error {
	if s.options.AzureFrom != "" {
		return s.joinAzure()
	}
	return s.startAzure()
}

func (s *Sandbox) startManagers(ctx context.Context) error {
	o := s.options
	// Cluster API's managers find the namespace for their lease only inside a pod.
	outsidePod := []string{"--leader-elect=false"}
	// On few cores the default of 100 starves the API server's watch cache, and most writes then conflict.
	const fewMachines = "--machine-concurrency=6"
	providers := []managers.Provider{
		{Label: "cluster-api", Name: "capi-core", Binary: o.bin("capi-core"), ExtraArgs: append(outsidePod, fewMachines)},
		{Label: "bootstrap-kubeadm", Name: "capi-bootstrap", Binary: o.bin("capi-bootstrap"), ExtraArgs: outsidePod},
		{Label: "control-plane-kubeadm", Name: "capi-control-plane", Binary: o.bin("capi-control-plane"), ExtraArgs: outsidePod},
		{Label: repository.Label, Name: "manager", Binary: o.Manager, Images: o.Images, ExtraArgs: append([]string{"--webhook-host=127.0.0.1"}, o.ManagerArgs...)},
	}
	runner, err := managers.New(ctx, managers.Options{
		Cluster: s.Cluster, Providers: providers, StateDir: o.file(stateDir), LogDir: o.file(logsDir),
		ProxyURL: s.Env["SIM_PROXY_URL"], Log: o.Log,
	})
	if err != nil {
		return err
	}
	s.Capstan = runner.Manager(repository.Label)
	s.onClose(runner.Close)
	steps, ctx := errgroup.WithContext(ctx)
	steps.Go(func() error { return s.Cluster.StartControllers(ctx) })
	steps.Go(func() error { return runner.Start(ctx) })
	return steps.Wait()
}

func (s *Sandbox) publish(ctx context.Context) error {
	if err := s.serveControl(ctx); err != nil {
		return err
	}
	return envfile.Write(s.options.Dir, s.Env)
}
