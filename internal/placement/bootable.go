package placement

import (
	"context"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// CheckVM returns a Problem if Azure would refuse a VM, or its image could not boot. It only reads.
// An image that the identity may not read is left for Azure to judge.
func CheckVM(ctx context.Context, acct *account.Account, spec compute.VMSpec) error {
	if err := spec.Validate(); err != nil {
		return controller.Problemf(infrav1.VMInvalidReason, "%v", err)
	}
	vms, err := compute.For(acct.Session)
	if err != nil {
		return err
	}
	switch problem, err := vms.CheckImage(ctx, spec); {
	case problem != "":
		return controller.Problemf(infrav1.VMInvalidReason, "%s", problem)
	case compute.ImageUnreadable(err):
		return nil
	default:
		return err
	}
}
