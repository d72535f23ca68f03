package azure

import (
	"net/http"
	"slices"
)

// limit is a token bucket that Azure documents.
type limit struct {
	name string
	// resource is set when each resource has a bucket of its own.
	resource  string
	size      float64
	perSecond float64
}

const minute = 60.0

// limitsOf returns the buckets that a call draws on: Resource Manager's, then its provider's.
//
// https://learn.microsoft.com/azure/azure-resource-manager/management/request-limits-and-throttling
// https://learn.microsoft.com/azure/virtual-machines/compute-throttling-limits
// https://learn.microsoft.com/azure/aks/quotas-skus-regions
func limitsOf(c call) []limit {
	general := limit{name: "writes", size: 200, perSecond: 10}
	switch c.method {
	case http.MethodGet, http.MethodHead:
		general = limit{name: "reads", size: 250, perSecond: 25}
	case http.MethodDelete:
		general.name = "deletes"
	}
	switch c.service {
	case "compute":
		return append([]limit{general}, computeLimits(c)...)
	case "containerservice":
		return []limit{general, aksLimit(c)}
	case "network":
		if c.method == http.MethodGet {
			return []limit{general, {name: "network reads", size: 10000, perSecond: 10000 / (5 * minute)}}
		}
		return []limit{general, {name: "network writes", size: 1000, perSecond: 1000 / (5 * minute)}}
	default:
		return []limit{general}
	}
}

func (c call) polls() bool {
	return slices.Contains(c.segments, "operations") || slices.Contains(c.segments, "operationresults")
}

func computeLimits(c call) []limit {
	pair := func(name string, size, perMinute, sizeEach, perMinuteEach float64) []limit {
		return []limit{
			{name: name, size: size, perSecond: perMinute / minute},
			{name: name, resource: c.path, size: sizeEach, perSecond: perMinuteEach / minute},
		}
	}
	switch {
	case c.method == http.MethodDelete:
		return pair("compute deletes", 1500, 500, 12, 4)
	case c.method != http.MethodGet:
		return pair("compute writes", 1500, 500, 12, 4)
	case c.polls():
		return pair("compute polls", 15000, 5000, 45, 15)
	case len(c.segments) == 1:
		return []limit{{name: "compute lists", size: 900, perSecond: 300 / minute}}
	default:
		return pair("compute reads", 24000, 8000, 36, 12)
	}
}

func aksLimit(c call) limit {
	reads := c.method == http.MethodGet
	switch {
	case c.method == http.MethodPut && (len(c.segments) == 2 || slices.Contains(c.segments, "agentpools")):
		return limit{name: "AKS writes", resource: c.path, size: 20, perSecond: 1 / minute}
	case reads && c.polls():
		return limit{name: "AKS polls", size: 200, perSecond: 2}
	case reads && len(c.segments) == 1:
		return limit{name: "AKS cluster lists", size: 60, perSecond: 1}
	case reads && len(c.segments) == 2:
		return limit{name: "AKS cluster reads", resource: c.path, size: 60, perSecond: 1}
	default:
		return limit{name: "other AKS calls", size: 60, perSecond: 1}
	}
}
