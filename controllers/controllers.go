// Package controllers wires every controller into a manager.
package controllers

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capstan-provider/capstan/controllers/aksbootstrapconfig"
	"github.com/capstan-provider/capstan/controllers/akscontrolplane"
	"github.com/capstan-provider/capstan/controllers/aksmachine"
	"github.com/capstan-provider/capstan/controllers/aksmachinepool"
	"github.com/capstan-provider/capstan/controllers/availabilityset"
	"github.com/capstan-provider/capstan/controllers/capstancluster"
	"github.com/capstan-provider/capstan/controllers/capstanidentity"
	"github.com/capstan-provider/capstan/controllers/capstanmachine"
	"github.com/capstan-provider/capstan/controllers/capstanmachineset"
	"github.com/capstan-provider/capstan/controllers/capstanmachinetemplate"
	"github.com/capstan-provider/capstan/controllers/capstanremediation"
	"github.com/capstan-provider/capstan/controllers/cloudconfig"
	"github.com/capstan-provider/capstan/controllers/gateway"
	"github.com/capstan-provider/capstan/internal/controller"
)

// Setup adds all controllers to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, env *controller.Env) error {
	for _, setup := range []func(context.Context, ctrl.Manager, *controller.Env) error{
		capstanidentity.Setup,
		capstancluster.Setup,
		gateway.Setup,
		akscontrolplane.Setup,
		aksbootstrapconfig.Setup,
		aksmachinepool.Setup,
		aksmachine.Setup,
		capstanmachine.Setup,
		capstanmachinetemplate.Setup,
		cloudconfig.Setup,
		availabilityset.Setup,
		capstanmachineset.Setup,
		capstanremediation.Setup,
	} {
		if err := setup(ctx, mgr, env); err != nil {
			return err
		}
	}
	return nil
}
