package azuresim

import (
	"net/http"
	"regexp"
	"strings"
)

// unlimitedCores is the limit that a subscription without a quota shows.
const unlimitedCores = 1_000_000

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

// listPermissions shows a principal as an Owner of its scopes.
func (c *call) listPermissions() response {
	if !c.maySee(c.parentID) {
		return valueList(nil)
	}
	return valueList([]document{{"actions": []string{"*"}, "notActions": []string{}}})
}

// listUsages shows the one quota that is enforced, for regular and for Spot VMs.
func (c *call) listUsages() response {
	limit := c.behaviour.CoreQuota
	if limit == 0 {
		limit = unlimitedCores
	}
	usage := func(name, title string) document {
		return document{"name": document{"value": name, "localizedValue": title}, "currentValue": c.usedCores(), "limit": limit, "unit": "Count"}
	}
	return valueList([]document{usage("cores", "Total Regional vCPUs"), usage("lowPriorityCores", "Total Regional Low-priority vCPUs")})
}

// quotaFamily spells a size's family as Azure does for most, such as standardDSv5Family.
func quotaFamily(size string) string {
	letters, version, _ := strings.Cut(strings.TrimPrefix(size, "Standard_"), "_")
	return "standard" + strings.ToUpper(regexp.MustCompile(`\d`).ReplaceAllString(letters, "")) + version + "Family"
}
