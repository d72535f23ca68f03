// Package controllers wires every controller into a manager.
package controllers

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/capstan-provider/capstan/controllers/aksbootstrapconfig"
	"github.com/capstan-provider/capstan/controllers/akscontrolplane"
	"github.com/capstan-provider/capstan/controllers/aksmachine"
	"github.com/capstan-provider/capstan/controllers/aksmachinepool"
	"github.com/capstan-provider/capstan/controllers/capstancluster"
	"github.com/capstan-provider/capstan/controllers/capstanidentity"
	"github.com/capstan-provider/capstan/controllers/capstanmachine"
	"github.com/capstan-provider/capstan/controllers/capstanmachineset"
	"github.com/capstan-provider/capstan/controllers/capstanmachinetemplate"
	"github.com/capstan-provider/capstan/controllers/capstanremediation"
	"github.com/capstan-provider/capstan/controllers/cloudconfig"
	"github.com/capstan-provider/capstan/controllers/gateway"
	"github.com/capstan-provider/capstan/controllers/machinedeployment"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/manager"
	"github.com/capstan-provider/capstan/internal/metrics"
	"github.com/capstan-provider/capstan/internal/preserve"
	"github.com/capstan-provider/capstan/internal/workload"
)

// Setup adds all controllers to a manager that was made with the options of package manager.
func Setup(ctx context.Context, mgr ctrl.Manager, settings manager.Settings, connector *azure.Connector) error {
	recorder, err := manager.NewRecorder(ctx, mgr)
	if err != nil {
		return err
	}
	clusterCache, err := manager.NewClusterCache(ctx, mgr, settings.Settings)
	if err != nil {
		return err
	}
	var (
		now      = clock.RealClock{}
		kube     = controller.Client{Client: mgr.GetClient(), Live: mgr.GetAPIReader()}
		accounts = account.Resolver{Client: kube, Secrets: mgr.GetCache(), Namespace: settings.Namespace, Azure: connector}
		clusters = &workload.Clusters{ClusterCache: clusterCache, Clock: now}
		drainer  = &drain.Drainer{Client: kube, Clusters: clusters, Recorder: recorder, Clock: now}
		store    = &preserve.Store{Client: kube, Clusters: clusters, Recorder: recorder, Clock: now}
	)
	frame := func() *controller.Frame {
		return &controller.Frame{Settings: settings.Settings, Client: kube, Clock: now}
	}
	secondary := func() *controller.Frame {
		return &controller.Frame{Settings: settings.Settings, Client: kube, Clock: now, Secondary: true}
	}
	objects := metrics.Objects{Reader: kube, Clock: now, Serves: frame().Serves}
	if err := errors.Join(ctrlmetrics.Registry.Register(objects), metrics.ForgetDeletedClusters(ctx, mgr.GetCache())); err != nil {
		return fmt.Errorf("registering metrics: %w", err)
	}

	for _, reconciler := range []interface {
		SetupWithManager(context.Context, ctrl.Manager) error
	}{
		&capstanidentity.Reconciler{Frame: frame(), Accounts: accounts},
		&capstancluster.Reconciler{Frame: frame(), Accounts: accounts, Clusters: clusters, Recorder: recorder, LeftoverScanPeriod: settings.LeftoverScanPeriod},
		&gateway.Reconciler{Frame: secondary(), Recorder: recorder, Gateway: settings.Gateway, WatchNamespace: settings.WatchNamespace},
		&akscontrolplane.Reconciler{Frame: frame(), TokenFrame: secondary(), Accounts: accounts, Recorder: recorder},
		&aksbootstrapconfig.Reconciler{Frame: frame()},
		&aksmachinepool.Reconciler{Frame: frame(), Accounts: accounts, Clusters: clusters, Drainer: drainer, Recorder: recorder},
		&aksmachine.Reconciler{Frame: frame(), Clusters: clusters, Drainer: drainer},
		&capstanmachine.Reconciler{Frame: frame(), Accounts: accounts, Clusters: clusters, Drainer: drainer, Recorder: recorder},
		&capstanmachinetemplate.Reconciler{Frame: frame(), Accounts: accounts},
		&cloudconfig.Reconciler{Frame: secondary(), Accounts: accounts, Recorder: recorder},
		&machinedeployment.Reconciler{Frame: secondary(), Accounts: accounts, Recorder: recorder},
		&capstanmachineset.Reconciler{Frame: frame(), Accounts: accounts, Clusters: clusters, Drainer: drainer, Recorder: recorder, Store: store},
		&capstanremediation.Reconciler{
			Frame: frame(), MachineFrame: secondary(), Accounts: accounts, Clusters: clusters, Drainer: drainer, Recorder: recorder, Store: store,
		},
	} {
		if err := reconciler.SetupWithManager(ctx, mgr); err != nil {
			return err
		}
	}
	return nil
}
