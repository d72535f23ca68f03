package azuresim

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// bucket is one of Azure's documented token buckets, named within its subscription.
type bucket struct {
	name string
	size int
	// refill tokens are added in each period.
	refill int
	period time.Duration
	code   string
	// header reports what remains, after prefix.
	header, prefix string
}

// throttle takes a token from every bucket that the call draws on, or from none.
func (c *call) throttle() *refusal {
	enforced := !c.admin && (c.options.RateLimits || c.behaviour.RateLimits)
	now := time.Now()
	buckets := append(c.gatewayBuckets(), c.providerBuckets()...)
	for _, b := range buckets {
		if !enforced {
			b.report(c.header, b.size-1)
		} else if limiter := c.limiter(b); limiter.TokensAt(now) < 1 {
			b.report(c.header, 0)
			c.setRetryAfter(time.Duration((1 - limiter.TokensAt(now)) / float64(limiter.Limit()) * float64(time.Second)))
			return refuse(http.StatusTooManyRequests, b.code, "Too many requests: the limit '%s' of subscription '%s' is used up.", b.name, c.subscription)
		}
	}
	if enforced {
		for _, b := range buckets {
			c.limiter(b).AllowN(now, 1)
			b.report(c.header, int(c.limiter(b).TokensAt(now)))
		}
	}
	return nil
}

func (b bucket) report(header http.Header, remaining int) {
	if b.header != "" {
		header.Set(b.header, b.prefix+strconv.Itoa(remaining))
	}
}

func (c *call) limiter(b bucket) *rate.Limiter {
	name := key(c.subscription + "/" + b.name)
	if c.buckets[name] == nil {
		c.buckets[name] = rate.NewLimiter(rate.Limit(float64(b.refill)/b.period.Seconds()), b.size)
	}
	return c.buckets[name]
}

// gatewayBuckets are ARM's own: one for each principal, and 15 times that for all together.
func (c *call) gatewayBuckets() []bucket {
	class, size, refill := "writes", 200, 10
	switch c.request.Method {
	case http.MethodGet, http.MethodHead:
		class, size, refill = "reads", 250, 25
	case http.MethodDelete:
		class = "deletes"
	}
	const code, header = "SubscriptionRequestsThrottled", "x-ms-ratelimit-remaining-subscription-"
	return []bucket{
		{class + " of " + c.principal.ClientID, size, refill, time.Second, code, header + class, ""},
		{class, 15 * size, 15 * refill, time.Second, code, header + "global-" + class, ""},
	}
}

func (c *call) providerBuckets() []bucket {
	switch c.provider() {
	case providerAKS:
		return []bucket{c.aksBucket()}
	case providerCompute:
		return c.computeBuckets()
	case providerNetwork:
		if c.entry.write {
			return []bucket{{name: "network writes", size: 1000, refill: 1000, period: 5 * time.Minute, code: "TooManyRequests"}}
		}
		return []bucket{{name: "network reads", size: 10000, refill: 10000, period: 5 * time.Minute, code: "TooManyRequests"}}
	}
	return nil
}

func (c *call) isPoll() bool { return strings.Contains(c.typeName, "/locations/operation") }

func (c *call) aksBucket() bucket {
	b := bucket{name: "other AKS calls", size: 60, refill: 1, period: time.Second, code: "Throttled"}
	reads := c.request.Method == http.MethodGet
	switch {
	case c.request.Method == http.MethodPut && (c.is(typeCluster) || c.is(typePool)):
		b.name, b.size, b.period = "PUT "+c.id, 20, time.Minute
	case c.isPoll():
		b.name, b.size, b.refill = "AKS polls", 200, 2
	case reads && c.is(typeCluster):
		b.name = "GET " + c.id
		if c.group == "" {
			b.size = 500
		}
	}
	return b
}

func (c *call) computeBuckets() []bucket {
	policy, each, all, subject := "UpdateVM", 12, 1500, c.id
	if c.name == "" {
		subject = c.parentID
	}
	switch method := c.request.Method; {
	case !c.isPoll() && !within(c.typeName, typeVM) && !c.is(typeAvailabilitySet):
		return nil
	case c.isPoll():
		policy, each, all = "GetOperation", 45, 15000
	case method == http.MethodGet && c.name == "" && (c.is(typeVM) || c.is(typeAvailabilitySet)):
		policy, each, all = "HighCostGet", 0, 900
	case !c.entry.write:
		policy, each, all = "LowCostGet", 36, 24000
	case method == http.MethodDelete:
		policy = "DeleteVM"
	case method == http.MethodPut && c.find(c.id) == nil:
		policy = "PutVM"
	}
	buckets := []bucket{{
		policy, all, all / 3, time.Minute, codeOperationNotAllowed,
		"x-ms-ratelimit-remaining-resource", fmt.Sprintf("Microsoft.Compute/%sSubscriptionMaximum;", policy),
	}}
	if each > 0 {
		buckets = append(buckets, bucket{name: policy + " " + subject, size: each, refill: each / 3, period: time.Minute, code: codeOperationNotAllowed})
	}
	return buckets
}
