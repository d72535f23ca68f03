package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"
)

// settings come from the environment, under the names that the Azure SDK and Capstan's templates use.
type settings struct {
	tenant, clientID, secret, subscription string
	location, size                         string
	// aksVersion is empty for AKS's default. vmVersion must be one that Cluster API's reference image has.
	aksVersion, vmVersion string
	// resourceManager, authority and ca are set for a custom cloud only.
	resourceManager, authority string
	ca                         []byte
	poll                       time.Duration
}

func readSettings() (s settings, err error) {
	var missing []string
	required := func(name string) string {
		if os.Getenv(name) == "" {
			missing = append(missing, name)
		}
		return os.Getenv(name)
	}
	s = settings{
		tenant: required("AZURE_TENANT_ID"), clientID: required("AZURE_CLIENT_ID"), secret: required("AZURE_CLIENT_SECRET"),
		subscription: required("AZURE_SUBSCRIPTION_ID"), location: required("AZURE_LOCATION"),
		size:       cmp.Or(os.Getenv("AZURE_NODE_MACHINE_TYPE"), "Standard_D2s_v5"),
		aksVersion: os.Getenv("AKS_KUBERNETES_VERSION"), vmVersion: cmp.Or(os.Getenv("KUBERNETES_VERSION"), "v1.34.2"),
	}
	// One of the two alone would send a custom cloud's secret or token to the public one.
	if os.Getenv("AZURE_RESOURCE_MANAGER_ENDPOINT")+os.Getenv("AZURE_AUTHORITY_HOST") != "" {
		s.resourceManager, s.authority = strings.TrimRight(required("AZURE_RESOURCE_MANAGER_ENDPOINT"), "/"), required("AZURE_AUTHORITY_HOST")
	}
	if len(missing) > 0 {
		return s, fmt.Errorf("set %s: see docs/test-azure.md", strings.Join(missing, ", "))
	}
	if s.poll, err = time.ParseDuration(cmp.Or(os.Getenv("CAPSTAN_POLL_INTERVAL"), "10s")); err != nil || s.poll <= 0 {
		return s, fmt.Errorf("CAPSTAN_POLL_INTERVAL is %q: write a duration such as 10s", os.Getenv("CAPSTAN_POLL_INTERVAL"))
	}
	if path := os.Getenv("AZURE_CA_FILE"); path != "" {
		if s.ca, err = os.ReadFile(path); err != nil {
			return s, fmt.Errorf("AZURE_CA_FILE: %w", err)
		}
	}
	return s, nil
}

func (s settings) custom() bool { return s.resourceManager != "" }
