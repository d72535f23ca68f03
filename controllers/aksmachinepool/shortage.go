package aksmachinepool

import (
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// shortage names the size and zones that Azure has no room for. It is empty if that is not the trouble.
func shortage(t target, res result, err error) string {
	keep, refusal := res.seen.pool(res.plan.Keep), ""
	if err != nil {
		refusal = err.Error()
	}
	switch {
	case res.plan.Create != nil && t.spec.Shape != nil:
		return aks.Shortage(refusal, t.spec.Shape.VMSize, t.spec.Zones(), t.account.Location)
	case keep != nil:
		return aks.Shortage(refusal+" "+poolState(t.spec, *keep).Failure, keep.VMSize, keep.Zones, t.account.Location)
	default:
		return ""
	}
}
