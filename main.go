// Capstan is a Cluster API infrastructure provider for Azure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"k8s.io/component-base/logs"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register"
	"k8s.io/klog/v2"
	"sigs.k8s.io/cluster-api/util/flags"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capstan-provider/capstan/controllers"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/manager"
	"github.com/capstan-provider/capstan/internal/webhooks"
)

// The metrics endpoint checks its callers with the API server.
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// version is set when a release is built.
var version = "dev"

func main() {
	chosen := options{logs: logs.NewOptions()}
	chosen.addFlags(pflag.CommandLine)
	pflag.CommandLine.AddGoFlagSet(flag.CommandLine)
	pflag.Parse()
	if err := run(ctrl.SetupSignalHandler(), &chosen); err != nil {
		fmt.Fprintln(os.Stderr, "capstan:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, chosen *options) error {
	if err := errors.Join(chosen.complete(), logsv1.ValidateAndApply(chosen.logs, nil)); err != nil {
		return err
	}
	ctrl.SetLogger(klog.Background())
	mgr, err := newManager(chosen)
	if err != nil {
		return fmt.Errorf("creating the manager: %w", err)
	}
	serving := mgr.GetWebhookServer().StartedChecker()
	if err := errors.Join(controllers.Setup(ctx, mgr, chosen.controllers, azure.NewConnector(chosen.azure)), webhooks.Setup(mgr),
		mgr.AddReadyzCheck("webhook", serving), mgr.AddHealthzCheck("webhook", serving)); err != nil {
		return err
	}
	ctrl.Log.Info("Starting Capstan", "version", version)
	return mgr.Start(ctx)
}

func newManager(chosen *options) (ctrl.Manager, error) {
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst, config.UserAgent = chosen.kubeQPS, chosen.kubeBurst, manager.Name+"/"+version
	tlsOptions, metricsOptions, err := flags.GetManagerOptions(chosen.manager)
	if err != nil {
		return nil, err
	}
	cacheOptions, err := chosen.controllers.CacheOptions()
	if err != nil {
		return nil, err
	}
	chosen.webhook.TLSOpts = tlsOptions
	return ctrl.NewManager(config, ctrl.Options{
		Scheme:                        manager.Scheme(),
		Cache:                         cacheOptions,
		Client:                        manager.ClientOptions(),
		Metrics:                       *metricsOptions,
		WebhookServer:                 webhook.NewServer(chosen.webhook),
		HealthProbeBindAddress:        chosen.healthAddress,
		PprofBindAddress:              chosen.profilerAddress,
		LeaderElection:                chosen.leaderElect,
		LeaderElectionID:              chosen.leaseName,
		LeaderElectionNamespace:       chosen.controllers.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &chosen.leaseDuration,
		RenewDeadline:                 &chosen.renewDeadline,
		RetryPeriod:                   &chosen.retryPeriod,
	})
}
