//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

func TestAnExternallyManagedClusterGetsMachines(t *testing.T) {
	w := newWorld(t, "external")
	put := func(resourceType, name, properties string) string {
		id := w.ID("Microsoft.Network/"+resourceType, name)
		w.ARM(http.MethodPut, id, `{"location": "`+w.Env["AZURE_LOCATION"]+`", "sku": {"name": "Standard"}, "properties": {`+properties+`}}`)
		w.WaitField(id, "Succeeded", "properties", "provisioningState")
		return id
	}
	w.ARM(http.MethodPut, w.GroupID(), `{"location": "`+w.Env["AZURE_LOCATION"]+`"}`)
	securityGroup := put("networkSecurityGroups", "their-group", "")
	subnet := put("virtualNetworks", "their-network", `"addressSpace": {"addressPrefixes": ["127.77.0.0/16"]}, "subnets": [
		{"name": "all", "properties": {"addressPrefix": "127.77.1.0/24", "networkSecurityGroup": {"id": "`+securityGroup+`"}}}]`) + "/subnets/all"
	address, balancer := put("publicIPAddresses", "api", `"publicIPAllocationMethod": "Static"`), w.ID("Microsoft.Network/loadBalancers", "api")
	put("loadBalancers", "api", fmt.Sprintf(`"backendAddressPools": [{"name": "api"}],
		"frontendIPConfigurations": [{"name": "api", "properties": {"publicIPAddress": {"id": %q}}}],
		"loadBalancingRules": [{"name": "api", "properties": {"protocol": "Tcp", "frontendPort": 6443, "backendPort": 6443,
			"frontendIPConfiguration": {"id": "%[2]s/frontendIPConfigurations/api"}, "backendAddressPool": {"id": "%[2]s/backendAddressPools/api"}}}]`, address, balancer))
	theirs, mark := w.Resources(), w.Mark()

	w.Apply(w.Generate("machineset", 1).Edit("CapstanCluster", "", fmt.Sprintf(`
metadata: {annotations: {%s: terraform}}
spec: {apiServer: null, network: {managed: null, existing: {nodeSubnetID: %s}}, controlPlaneEndpoint: {host: %s, port: 6443}}`,
		clusterv1.ManagedByAnnotation, subnet, w.Field(address, "properties", "ipAddress"))))
	w.Kubectl("", "patch", "capstancluster", w.Name, "--subresource", "status", "--type", "merge", "--patch",
		`{"status": {"initialization": {"provisioned": true}, "network": {"apiServerBackendPoolID": "`+balancer+`/backendAddressPools/api"}}}`)

	w.WaitMachines("-workers", 1)
	for _, data := range []string{string(harness.Get[corev1.Secret](w, "-workers").Data["value"]), bootstrapDataOf(w, soleControlPlaneMachine(w, ""))} {
		require.Contains(t, data, `"securityGroupName": "their-group"`)
		require.Contains(t, data, `"vnetName": "their-network"`)
	}
	cluster := harness.Get[infrav1.CapstanCluster](w, "")
	require.Empty(t, cluster.Finalizers)
	require.Empty(t, cluster.Status.Conditions)
	require.Zero(t, cluster.Status.Network.NodeSubnet)

	w.Delete("Cluster", "")
	w.WaitNoObjects()
	require.ElementsMatch(t, theirs, w.Resources())
	for _, write := range w.Writes("", "").After(mark).Lines() {
		require.Regexp(t, "(?i)/(virtualMachines|networkInterfaces|disks|availabilitySets)/", write)
	}
}
