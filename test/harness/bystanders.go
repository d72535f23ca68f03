package harness

import "net/http"

// MarkTag is the cluster's mark, as a member of a JSON object.
func (w *World) MarkTag() string { return `"capstan-cluster": "` + w.Namespace + "/" + w.Name + `"` }

// PutDisk makes an empty disk in the cluster's group, and returns its ID. tags are members of a JSON object.
func (w *World) PutDisk(name, tags string) string {
	w.T.Helper()
	return w.putAndWait("Microsoft.Compute/disks", name, "Standard_LRS", tags, `"diskSizeGB": 4, "creationData": {"createOption": "Empty"}`)
}

// PutServiceLoadBalancer makes what cloud-provider-azure does for a Service of type LoadBalancer.
func (w *World) PutServiceLoadBalancer() {
	w.T.Helper()
	address := w.putAndWait("Microsoft.Network/publicIPAddresses", w.Name+"-service", "Standard", w.MarkTag(), `"publicIPAllocationMethod": "Static"`)
	w.putAndWait("Microsoft.Network/loadBalancers", w.Name, "Standard", w.MarkTag(),
		`"frontendIPConfigurations": [{"name": "service", "properties": {"publicIPAddress": {"id": "`+address+`"}}}]`)
}

func (w *World) putAndWait(resourceType, name, sku, tags, properties string) string {
	w.T.Helper()
	id := w.ID(resourceType, name)
	w.ARM(http.MethodPut, id, `{"location": "`+w.Env["AZURE_LOCATION"]+`", "sku": {"name": "`+sku+`"}, "tags": {`+tags+`}, "properties": {`+properties+`}}`)
	w.WaitField(id, "Succeeded", "properties", "provisioningState")
	return id
}
