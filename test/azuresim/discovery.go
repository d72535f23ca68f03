package azuresim

import (
	"net/http"
	"slices"
)

// serveEndpoints tells clients that know only Resource Manager's address where the rest of the cloud is.
// The shapes are those that hashicorp/go-azure-sdk (sdk/internal/metadata) and cloud-provider-azure (pkg/azclient) read.
func (s *Simulator) serveEndpoints(w http.ResponseWriter, r *http.Request) {
	cloud := func(name string) document {
		return document{
			"name": name, "resourceManager": s.URL, "microsoftGraphResourceId": s.URL + graphPath,
			"authentication": document{"loginEndpoint": s.URL, "audiences": []string{s.URL}, "tenant": "common", "identityProvider": "AAD"},
			"suffixes":       document{"storage": "storage.invalid", "keyVaultDns": "vault.invalid", "acrLoginServer": "registry.invalid"},
		}
	}
	switch r.URL.Query().Get("api-version") {
	case "2022-09-01":
		writeJSON(w, http.StatusOK, cloud("AzureCloud"))
	case "2019-05-01":
		// Clients pick by name, and azure.json has only the second for a custom cloud.
		writeJSON(w, http.StatusOK, []document{cloud("AzureCloud"), cloud("AzureStackCloud")})
	default:
		status, body := badRequest("InvalidApiVersionParameter", "The simulator describes its endpoints in 2019-05-01 and 2022-09-01.").content()
		writeJSON(w, status, body)
	}
}

// namespaces are the providers of all that is served.
func (s *Simulator) namespaces() []string {
	var all []string
	for _, k := range s.kinds {
		all = append(all, k.namespace())
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (c *call) listProviders() response {
	var providers []document
	for _, namespace := range c.namespaces() {
		providers = append(providers, c.providerNamed(namespace))
	}
	return valueList(providers)
}

// describeProvider also serves the SDK, which registers a provider itself on MissingSubscriptionRegistration.
func (c *call) describeProvider() response {
	all := c.namespaces()
	return ok(c.providerNamed(all[slices.IndexFunc(all, func(namespace string) bool { return key(namespace) == c.provider() })]))
}

func (c *call) providerNamed(namespace string) document {
	provider := document{"id": "/subscriptions/" + c.subscription + "/providers/" + namespace, "namespace": namespace, "registrationState": "Registered"}
	if selects(c.behaviour.UnregisteredProviders, namespace) {
		provider["registrationState"] = "NotRegistered"
	}
	if namespace == "Microsoft.Compute" {
		var zones []document
		for _, region := range regions {
			zones = append(zones, document{"location": region.name, "zones": region.zones()})
		}
		provider["resourceTypes"] = []document{{"resourceType": "virtualMachines", "zoneMappings": zones}}
	}
	return provider
}
