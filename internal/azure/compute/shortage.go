package compute

import (
	"regexp"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure"
)

// Shortage is what Azure lacked for a VM. It is empty if the VM was not refused for a lack.
type Shortage string

const (
	// NoCapacity means that there is no room for the size where it was asked for.
	NoCapacity Shortage = "capacity"
	// NoQuota means that the subscription's quota, or a Spot VM's price limit, rules the size out in every zone.
	NoQuota Shortage = "quota"
)

// Azure has no codes of their own for these two.
var (
	quotaMessage = regexp.MustCompile(`(?i)\bquota\b`)
	// An availability set that has VMs is tied to their hardware.
	hardwareMessage = regexp.MustCompile(`(?i)not available in the current hardware cluster`)
)

// ShortageOf reads the error of a VM's creation.
// https://learn.microsoft.com/troubleshoot/azure/virtual-machines/windows/allocation-failure
// https://learn.microsoft.com/azure/virtual-machines/error-codes-spot
func ShortageOf(err error) Shortage {
	refusal := azure.AsError(err)
	switch {
	case refusal == nil:
		return ""
	case azure.HasCode(err, "AllocationFailed", "ZonalAllocationFailed", "OverconstrainedAllocationRequest", "OverconstrainedZonalAllocationRequest", "SkuNotAvailable"),
		hardwareMessage.MatchString(refusal.Message):
		return NoCapacity
	case azure.HasCode(err, "QuotaExceeded", "SpotPriceGreaterThanProvidedMaxPrice"),
		azure.HasCode(err, "OperationNotAllowed") && !azure.IsThrottled(err) && quotaMessage.MatchString(refusal.Message):
		return NoQuota
	default:
		return ""
	}
}

// Shortage reads the failure that a VM keeps, which outlasts the record of its operation.
func (v VM) Shortage() Shortage {
	code, message, _ := strings.Cut(v.Failure, ": ")
	return ShortageOf(&azure.Error{Code: code, Message: message})
}
