package capstancluster

import (
	"encoding/json"
	"net/http"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// admin acts in Azure behind the manager's back, and waits for the outcome.
func (r *rig) admin(method, id, body string) []byte {
	r.Helper()
	status, answer, err := r.sim.Admin(r.Context(), method, id, body)
	require.NoError(r, err)
	require.Less(r, status, http.StatusBadRequest, "%s %s: %s", method, id, answer)
	require.NoError(r, r.sim.Settle(r.Context()))
	return answer
}

func (r *rig) put(id, body string) {
	r.Helper()
	r.admin(http.MethodPut, id, body)
}

// field returns part of a resource as JSON.
func (r *rig) field(id string, path ...string) string {
	r.Helper()
	value, _, err := unstructured.NestedFieldNoCopy(r.read(id), path...)
	require.NoError(r, err)
	encoded, err := json.Marshal(value)
	require.NoError(r, err)
	return string(encoded)
}

func (r *rig) read(id string) map[string]any {
	r.Helper()
	var resource map[string]any
	require.NoError(r, json.Unmarshal(r.admin(http.MethodGet, id, ""), &resource))
	return resource
}

// set replaces one field of a resource with a JSON value.
func (r *rig) set(id, value string, path ...string) {
	r.Helper()
	resource := r.read(id)
	var decoded any
	require.NoError(r, json.Unmarshal([]byte(value), &decoded))
	require.NoError(r, unstructured.SetNestedField(resource, decoded, path...))
	body, err := json.Marshal(resource)
	require.NoError(r, err)
	r.put(id, string(body))
}

// putNIC makes a network interface in the nodes' subnet. tags are JSON members.
func (r *rig) putNIC(name, tags string) {
	r.Helper()
	r.put(networkID+"/networkInterfaces/"+name, `{"location": "westeurope", "tags": {`+tags+`}, "properties": {"ipConfigurations": [
		{"name": "primary", "properties": {"subnet": {"id": "`+vnetID+`/subnets/nodes"}}}]}}`)
}

func (r *rig) putDisk(name, tags string) {
	r.Helper()
	r.put(computeID+"/disks/"+name, `{"location": "westeurope", "tags": {`+tags+`}, "sku": {"name": "Standard_LRS"},
		"properties": {"diskSizeGB": 4, "creationData": {"createOption": "Empty"}}}`)
}

// putVM makes a marked VM whose network interface and disk outlive it.
func (r *rig) putVM(name string) {
	r.Helper()
	r.putNIC(name+"-nic", ownerTagJSON)
	r.put(computeID+"/virtualMachines/"+name, `{"location": "westeurope", "tags": {`+ownerTagJSON+`}, "properties": {
		"hardwareProfile": {"vmSize": "Standard_D2s_v5"},
		"osProfile": {"computerName": "`+name+`", "adminUsername": "capi", "adminPassword": "Only-for-a-test-1"},
		"storageProfile": {"imageReference": {"publisher": "Canonical", "offer": "ubuntu", "sku": "server", "version": "latest"},
			"osDisk": {"name": "`+name+`_OSDisk", "createOption": "FromImage", "managedDisk": {"storageAccountType": "Standard_LRS"}}},
		"networkProfile": {"networkInterfaces": [{"id": "`+networkID+`/networkInterfaces/`+name+`-nic"}]}}}`)
}

// putServiceBalancers makes what cloud-provider-azure does for a public and an internal Service.
func (r *rig) putServiceBalancers() {
	r.Helper()
	common := `"location": "westeurope", "sku": {"name": "Standard"}, "tags": {` + ownerTagJSON + `}`
	r.put(networkID+"/publicIPAddresses/prod-service", `{`+common+`, "properties": {"publicIPAllocationMethod": "Static"}}`)
	r.put(networkID+"/loadBalancers/prod", `{`+common+`, "properties": {"frontendIPConfigurations": [
		{"name": "service", "properties": {"publicIPAddress": {"id": "`+networkID+`/publicIPAddresses/prod-service"}}}]}}`)
	r.put(networkID+"/loadBalancers/prod-internal", `{`+common+`, "properties": {"frontendIPConfigurations": [
		{"name": "service", "properties": {"subnet": {"id": "`+vnetID+`/subnets/nodes"}}}]}}`)
}
