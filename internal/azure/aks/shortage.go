package aks

import (
	"fmt"
	"regexp"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// AKS passes on Compute's codes, or hides them in the message of one of its own.
var (
	noCapacity = regexp.MustCompile(`(?i)Allocation ?Failed|Overconstrained\w*AllocationRequest|SkuNotAvailable`)
	noCPUQuota = regexp.MustCompile(`(?i)(cpu|cores?) ?quota`)
)

// Shortage words an error about a lack of capacity or quota with what was asked for, which Azure leaves out.
// It is empty for any other error.
func Shortage(said, vmSize string, zones []infrav1.Zone, location string) string {
	names := make([]string, len(zones))
	for i, zone := range zones {
		names[i] = string(zone)
	}
	switch {
	case noCPUQuota.MatchString(said):
		return fmt.Sprintf("Azure has no quota for %s in %s", vmSize, location)
	case !noCapacity.MatchString(said):
		return ""
	case len(zones) == 0:
		return fmt.Sprintf("Azure has no capacity for %s in %s", vmSize, location)
	case len(zones) == 1:
		return fmt.Sprintf("Azure has no capacity for %s in zone %s of %s", vmSize, names[0], location)
	default:
		return fmt.Sprintf("Azure has no capacity for %s in at least one of the zones %s of %s", vmSize, strings.Join(names, ", "), location)
	}
}
