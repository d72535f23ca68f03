package azuresim

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// unlimitedCores is the limit that a subscription without a quota shows.
const unlimitedCores = 1_000_000

var digits = regexp.MustCompile(`\d`)

func (s *Simulator) addEntitlementRoutes() {
	s.on(http.MethodGet, "Microsoft.Authorization/permissions", route{serve: (*call).listPermissions})
	s.on(http.MethodGet, "Microsoft.Compute/locations/usages", route{serve: (*call).listUsages})
}

// selects is false for a pattern that is empty or does not compile.
func selects(pattern, text string) bool {
	matched, _ := regexp.MatchString("(?i)"+pattern, text)
	return pattern != "" && matched
}

// checkRegistered refuses a write to a provider that the subscription has not registered.
// https://learn.microsoft.com/azure/azure-resource-manager/troubleshooting/error-register-resource-provider
func (c *call) checkRegistered() *refusal {
	if c.request.Method == http.MethodPut && selects(c.behaviour.UnregisteredProviders, c.provider()) {
		return conflict("MissingSubscriptionRegistration", "The subscription is not registered to use namespace '%s'.", c.provider())
	}
	return nil
}

// selectsZone matches a pattern against a size in a zone, spelt as Standard_D2s_v5/1.
func selectsZone(pattern, size, zone string) bool {
	return zone != "" && selects(pattern, size+"/"+zone)
}

// restrictions say where a subscription may not use a size. The SKU's locationInfo lists those zones all the same.
func (c *call) restrictions(size string, r region) []document {
	restrictions := []document{}
	add := func(kind string, info document) {
		info["locations"] = []string{r.name}
		restrictions = append(restrictions, document{"type": kind, "reasonCode": "NotAvailableForSubscription", "values": []string{r.name}, "restrictionInfo": info})
	}
	if selects(c.behaviour.ClosedSizes, size) {
		add("Location", document{})
	}
	if closed := slices.DeleteFunc(r.zones(), func(zone string) bool { return !selectsZone(c.behaviour.ClosedZones, size, zone) }); len(closed) > 0 {
		add("Zone", document{"zones": closed})
	}
	return restrictions
}

// checkOffered refuses a VM where its size is restricted.
func (c *call) checkOffered(body document) *refusal {
	size, zone := body.text(vmSizePath), zoneOf(body)
	if selects(c.behaviour.ClosedSizes, size) || selectsZone(c.behaviour.ClosedZones, size, zone) {
		return conflict("SkuNotAvailable", "The requested size '%s' is currently not available in location '%s' zones '%s'.", size, body.text("location"), zone)
	}
	return nil
}

// listPermissions shows a principal as an Owner of its scopes.
func (c *call) listPermissions() response {
	if !c.maySee(c.parentID) {
		return valueList(nil)
	}
	return valueList([]document{{"actions": []string{"*"}, "notActions": []string{}}})
}

// listUsages counts Spot VMs with the others, as exceededQuota does.
func (c *call) listUsages() response {
	usage := func(name, title, family string, limit int) document {
		return document{"name": document{"value": name, "localizedValue": title}, "currentValue": c.usedCores(family), "limit": cmp.Or(limit, unlimitedCores), "unit": "Count"}
	}
	usages := []document{
		usage("cores", "Total Regional vCPUs", "", c.behaviour.CoreQuota), usage("lowPriorityCores", "Total Regional Low-priority vCPUs", "", c.behaviour.CoreQuota),
	}
	families := sets.New[string]()
	for _, s := range sizes {
		families.Insert(quotaFamily(s.name))
	}
	for _, family := range sets.List(families) {
		usages = append(usages, usage(family, family+" vCPUs", family, c.behaviour.FamilyCoreQuota))
	}
	return valueList(usages)
}

// exceededQuota words the quota that so many more vCPUs of a size would pass, or returns "".
func (c *call) exceededQuota(size string, additional int) string {
	passes := func(family string, limit int) bool {
		return limit != 0 && additional > 0 && c.usedCores(family)+additional > limit
	}
	switch family := quotaFamily(size); {
	case passes("", c.behaviour.CoreQuota):
		return fmt.Sprint("Total Regional Cores quota of ", c.behaviour.CoreQuota)
	case passes(family, c.behaviour.FamilyCoreQuota):
		return fmt.Sprint(family, " Cores quota of ", c.behaviour.FamilyCoreQuota)
	default:
		return ""
	}
}

// usedCores counts those of one family, or of all if it is "".
func (c *call) usedCores(family string) (used int) {
	counts := func(size string) bool { return family == "" || strings.EqualFold(family, quotaFamily(size)) }
	for _, vm := range c.ofType(c.subscription, typeVM) {
		if size := sizeNamed(vm.body.text(vmSizePath)); vm.vm.power != "" && counts(size.name) {
			used += size.cores
		}
	}
	for _, pool := range c.ofType(c.subscription, typePool) {
		if counts(pool.body.text("properties.vmSize")) {
			used += poolCores(pool.body)
		}
	}
	return used
}

// quotaFamily spells a size's family as Azure does for most, such as standardDSv5Family.
func quotaFamily(size string) string {
	letters, version, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(size), "standard_"), "_")
	return "standard" + strings.ToUpper(digits.ReplaceAllString(letters, "")) + version + "Family"
}
