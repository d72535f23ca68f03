//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFlavorAKSProduction(t *testing.T) {
	w := newWorld(t, "flavor-production")
	w.Apply(w.Generate("aks-production", 2, "AKS_ADMIN_GROUP_IDS=["+adminGroup+"]"))
	w.WaitMachines("-system", 3)
	w.WaitMachines("-workers", 2)
	w.WaitReady("AKSControlPlane", "")

	assertFields(w, w.ManagedClusterID(), map[string]string{
		"sku.tier":                                            "Standard",
		"properties.networkProfile.outboundType":              "userAssignedNATGateway",
		"properties.networkProfile.networkPolicy":             "cilium",
		"properties.aadProfile.adminGroupObjectIDs":           "[" + adminGroup + "]",
		"properties.securityProfile.workloadIdentity.enabled": "true",
	})
	assert.NotContains(t, w.Field(w.ManagedClusterID(), "properties", "apiServerAccessProfile"), "/32", "no ranges must not mean the egress address alone")
	assertFields(w, w.AgentPoolID("system"), map[string]string{"properties.availabilityZones": "[1 2 3]", "properties.nodeTaints": "[CriticalAddonsOnly=true:NoSchedule]"})
	assertFields(w, w.AgentPoolID("workers"), map[string]string{"properties.availabilityZones": "[1 2 3]", "properties.minCount": "2", "properties.maxCount": "10"})
	w.Until("both maintenance windows", func() bool { return len(w.ResourcesMatching("/maintenanceConfigurations/")) == 2 })
	deleteFlavorCluster(t, w)
}
