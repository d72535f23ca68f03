package aks

import (
	"encoding/json"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure"
)

// ClusterResource stands for the managed cluster among the names of agent pools, which have no capital letter.
const ClusterResource = "managedCluster"

// aborted includes an abort that is still under way.
// https://learn.microsoft.com/azure/aks/manage-abort-operations
func aborted(state string) bool {
	return strings.EqualFold(state, "Canceling") || strings.EqualFold(state, "Canceled")
}

// Aborted reports whether the pool's latest operation was aborted.
func (p Pool) Aborted() bool { return aborted(p.State) }

// Aborted reports whether the latest operation on the cluster itself was aborted.
func (c *Cluster) Aborted() bool { return aborted(c.ProvisioningState) }

// Aborts names all that has an aborted operation. A PUT of the cluster may start any of them again.
func (c *Cluster) Aborts() []string {
	var names []string
	if c.Aborted() {
		names = append(names, ClusterResource)
	}
	for _, pool := range c.model.Properties.AgentPoolProfiles {
		if aborted(value(pool.ProvisioningState)) {
			names = append(names, value(pool.Name))
		}
	}
	return names
}

// failureOf returns why a resource's last operation failed, whoever started it, or nil.
func failureOf(state string, detail *armcontainerservice.ErrorDetail) error {
	if detail == nil || strings.EqualFold(state, "Succeeded") {
		return nil
	}
	document, _ := json.Marshal(detail) // It was read from JSON.
	return azure.OperationError(document)
}
