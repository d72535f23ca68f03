package aksmachine

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capstan-provider/capstan/internal/controller"
)

// Setup adds the controller to the manager.
func Setup(context.Context, ctrl.Manager, *controller.Env) error { return nil }
