package stack

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/go-logr/logr"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/sandbox/guests"
)

// Options configure a sandbox. All paths are absolute.
type Options struct {
	// Dir receives the sandbox's files.
	Dir string
	// Bin holds what `make build` makes, and Source is the checkout to install.
	Bin, Source string
	// Release, if set, is a version's directory in a provider repository. It is installed instead of Source.
	Release string
	// Manager is Capstan's binary, and Images names others for particular image references.
	Manager string
	Images  map[string]string
	// Variables are set for clusterctl and exported, over the defaults.
	Variables map[string]string
	// GatewayAPI installs the Gateway API's CRDs, and makes a namespace for the shared Gateway.
	GatewayAPI bool
	// Simulator configures Azure. Its guests are the sandbox's to set.
	Simulator azuresim.Options
	// InterceptGuests, if set, gets each request to a workload cluster's endpoint.
	InterceptGuests guests.Interceptor
	// ShareAPIServer makes all AKS clusters use one kube-apiserver.
	ShareAPIServer bool
	// ManagerArgs follow the arguments of Capstan's Deployment.
	ManagerArgs []string
	// AzureFrom, if set, is the directory of another sandbox whose simulator and guests this one uses.
	AzureFrom string
	// WithoutAzure leaves out the simulator and its identity, and lets the managers reach any host.
	WithoutAzure bool
	Log          logr.Logger
}

const (
	capstanNamespace = "capstan-system"
	gatewayNamespace = "gateway-system"
	identityName     = "sandbox"
	subscriptionID   = "5a4db0c5-0000-4000-8000-000000000001"
)

// variables are those of the providers' components and of Capstan's templates.
// AZURE_RESOURCE_GROUP is left unset, so that each cluster gets a group of its own name.
func (o Options) variables() map[string]string {
	variables := map[string]string{
		"CLUSTERCTL_DISABLE_VERSIONCHECK": "true",
		"CLUSTER_TOPOLOGY":                "true",

		"CAPSTAN_SYNC_PERIOD":          "15s",
		"CAPSTAN_POLL_INTERVAL":        "1s",
		"CAPSTAN_LEFTOVER_SCAN_PERIOD": "15s",
		"CAPSTAN_AZURE_RATE_FACTOR":    "100",
		"CAPSTAN_GATEWAY":              gatewayNamespace + "/shared",
		"CAPSTAN_GATEWAY_DOMAIN":       "clusters.test",

		"CAPSTAN_IDENTITY":                 identityName,
		"KUBERNETES_VERSION":               "v1.34.2",
		"CONTROL_PLANE_MACHINE_COUNT":      "1",
		"WORKER_MACHINE_COUNT":             "1",
		"AZURE_SUBSCRIPTION_ID":            subscriptionID,
		"AZURE_LOCATION":                   "westeurope",
		"AZURE_NODE_MACHINE_TYPE":          "Standard_D4s_v5",
		"AZURE_CONTROL_PLANE_MACHINE_TYPE": "Standard_D4s_v5",
		"AZURE_CONTROL_PLANE_IDENTITY_ID": "/subscriptions/" + subscriptionID +
			"/resourceGroups/identities/providers/Microsoft.ManagedIdentity/userAssignedIdentities/control-plane",
	}
	if o.Simulator.RateLimits {
		variables["CAPSTAN_AZURE_RATE_FACTOR"] = "1"
	}
	maps.Copy(variables, o.Variables)
	return variables
}

func (o Options) bin(name string) string  { return filepath.Join(o.Bin, name) }
func (o Options) file(name string) string { return filepath.Join(o.Dir, name) }

// checkPrograms fails before anything has started, rather than half a minute later.
func (o Options) checkPrograms() error {
	needed := []string{o.Manager}
	for _, name := range []string{
		"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kustomize", "clusterctl",
		"capi-core", "capi-bootstrap", "capi-control-plane", "capi-repository", "cert-manager-crds", "gateway-api-crds",
	} {
		needed = append(needed, o.bin(name))
	}
	for _, path := range needed {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("%s is missing: run `make build`", path)
		}
	}
	return nil
}
