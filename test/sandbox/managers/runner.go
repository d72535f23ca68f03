// Package managers runs the managers of installed Cluster API providers as local processes.
// It stands in for what the sandbox lacks: the Deployment controller, a kubelet, Services and cert-manager.
package managers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/capstan-provider/capstan/test/sandbox/management"
)

const (
	// providerLabel is on everything that clusterctl installs.
	providerLabel = "cluster.x-k8s.io/provider"
	retryDelay    = 2 * time.Second
)

// Provider says how to run one provider's manager.
type Provider struct {
	// Label is the provider's clusterctl label, such as infrastructure-capstan.
	Label string
	// Name names the manager's log and directory.
	Name string
	// Binary stands in for every image that Images does not list.
	Binary string
	// Images maps image references to the binaries that stand in for them.
	Images map[string]string
	// ExtraArgs follow the Deployment's arguments.
	ExtraArgs []string
}

// Options configure a Runner.
type Options struct {
	Cluster          *management.Cluster
	Providers        []Provider
	StateDir, LogDir string
	// ProxyURL, if set, receives every request that a manager makes to a host other than loopback.
	ProxyURL string
	Log      logr.Logger
}

// Runner keeps one process for each provider's Deployment, and follows changes to it.
type Runner struct {
	managers map[string]*Manager
	options  Options
	changed  chan struct{}
	cancel   context.CancelFunc
	loops    sync.WaitGroup
}

// New points the providers' CRDs at their managers. Call it before anything reads their kinds: the API server
// rebuilds the watch cache of a kind in use whose CRD changes, seconds later when busy, and that breaks its watches.
func New(ctx context.Context, options Options) (*Runner, error) {
	r := &Runner{managers: map[string]*Manager{}, options: options, changed: make(chan struct{}, 1), cancel: func() {}}
	for _, provider := range options.Providers {
		m, err := newManager(provider, options, r.wake)
		if err != nil {
			return nil, err
		}
		r.managers[provider.Label] = m
	}
	if err := r.forEach(ctx, (*Manager).routeConversion); err != nil {
		return nil, err
	}
	return r, options.Cluster.AwaitCRDChanges(ctx)
}

// Start runs the managers and waits until they are ready. Only that wait is bounded by ctx.
// The caller calls Close, also after an error.
func (r *Runner) Start(ctx context.Context) error {
	var life context.Context
	life, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := r.forEach(ctx, (*Manager).sync); err != nil {
		return err
	}

	factory := informers.NewSharedInformerFactory(r.options.Cluster.Client, 0)
	admission := factory.Admissionregistration().V1()
	for _, informer := range []cache.SharedIndexInformer{
		factory.Apps().V1().Deployments().Informer(),
		admission.ValidatingWebhookConfigurations().Informer(),
		admission.MutatingWebhookConfigurations().Informer(),
	} {
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { r.wake() },
			UpdateFunc: func(_, _ any) { r.wake() },
			DeleteFunc: func(any) { r.wake() },
		}); err != nil {
			return err
		}
	}
	factory.Start(life.Done())
	r.loops.Go(func() { r.follow(life) })
	return nil
}

// Manager returns the manager of the provider with this label.
func (r *Runner) Manager(label string) *Manager { return r.managers[label] }

// Close kills every manager.
func (r *Runner) Close() {
	r.cancel()
	r.loops.Wait()
	for _, m := range r.managers {
		m.Stop()
	}
}

func (r *Runner) wake() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

func (r *Runner) follow(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-r.changed:
			if err := r.forEach(ctx, (*Manager).sync); err != nil && ctx.Err() == nil {
				r.options.Log.Error(err, "Will try again to run the managers")
				r.wake()
				select {
				case <-ctx.Done():
				case <-time.After(retryDelay):
				}
			}
		}
	}
}

func (r *Runner) forEach(ctx context.Context, step func(*Manager, context.Context) error) error {
	results := make(chan error, len(r.managers))
	for _, m := range r.managers {
		go func() {
			if err := step(m, ctx); err != nil {
				results <- fmt.Errorf("running the manager of %s: %w", m.provider.Label, err)
				return
			}
			results <- nil
		}()
	}
	var err error
	for range r.managers {
		err = errors.Join(err, <-results)
	}
	return err
}
