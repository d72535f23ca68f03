package azuresim

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const alignedSet = `{"location": "westeurope", "sku": {"name": "Aligned"}, "properties": {"platformFaultDomainCount": 3}}`

var (
	vmID, setID        = idOf(typeVM, "vm"), idOf(typeAvailabilitySet, "set")
	osDiskID, etcdDisk = idOf(typeDisk, "os"), idOf(typeDisk, "etcd")
	inSet              = `{"properties": {"availabilitySet": {"id": "` + setID + `"}}}`
)

func vmWith(overlay string) string {
	return merged(`{"location": "westeurope", "tags": {"team": "a"}, "properties": {
		"hardwareProfile": {"vmSize": "standard_d2s_v3"},
		"osProfile": {"computerName": "vm", "adminUsername": "capi", "adminPassword": "hunter2", "customData": "Y2xvdWQ="},
		"diagnosticsProfile": {"bootDiagnostics": {"enabled": true}},
		"networkProfile": {"networkInterfaces": [{"id": "`+nicID+`", "properties": {"deleteOption": "Delete"}}]},
		"storageProfile": {
			"imageReference": {"communityGalleryImageId": "/CommunityGalleries/g/Images/i/Versions/1.34.2"},
			"osDisk": {"name": "os", "createOption": "FromImage", "deleteOption": "Delete"},
			"dataDisks": [{"name": "etcd", "lun": 0, "createOption": "Empty", "diskSizeGB": 64}]}}}`, overlay)
}

func newComputeWorld(t *testing.T) *world {
	t.Helper()
	w := newNetworkWorld(t, Options{})
	w.put(nicID, nicWith(""))
	return w
}

func (w *world) statuses() (codes []string) {
	w.t.Helper()
	for _, status := range w.get(vmID + "?$expand=instanceView").objects("properties.instanceView.statuses") {
		codes = append(codes, status.text("code"))
	}
	return codes
}

func TestVMLife(t *testing.T) {
	w := newComputeWorld(t)
	created := w.put(vmID, vmWith(`{"zones": ["2"]}`))
	require.Equal(t, "Creating", created.body.text(statePath))
	for _, shown := range [][]byte{created.raw, w.Requests(Filter{Last: 1})[0].Body} {
		require.NotRegexp(t, "hunter2|Y2xvdWQ", string(shown))
		require.Contains(t, string(shown), "computerName")
	}
	require.Equal(t, []Host{{
		ID: vmID, ComputerName: "vm", Size: "Standard_D2s_v3", Location: "westeurope", Zone: "2", CustomData: []byte("cloud"), Version: "1.34.2",
	}}, w.guests.hosts())
	require.Equal(t, vmID, w.get(osDiskID).text("managedBy"))
	require.Equal(t, "a", w.get(osDiskID).text("tags.team"))
	w.refused("400 NicInUse", http.MethodDelete, nicID, "")
	w.refused("409 OperationNotAllowed", http.MethodDelete, osDiskID, "")
	w.refused("409 PropertyChangeNotAllowed", http.MethodPut, vmID, vmWith(`{"properties": {"osProfile": {"customData": "b3RoZXI="}}}`))

	logURL := w.do(http.MethodPost, vmID+"/retrieveBootDiagnosticsData", "").body.text("serialConsoleLogBlobUri")
	require.Equal(t, "console", string(w.send(http.MethodGet, logURL, "", "x-ms-range", "bytes=0-6").raw))
	require.Equal(t, http.StatusForbidden, w.send(http.MethodGet, logURL+"x", "").status)

	for _, step := range [][2]string{{"powerOff", "stopped"}, {"start", "running"}, {"deallocate", "deallocated"}} {
		w.do(http.MethodPost, vmID+"/"+step[0], "")
		require.Equal(t, []string{"ProvisioningState/succeeded", "PowerState/" + step[1]}, w.statuses())
		require.Equal(t, step[1] == "running", len(w.guests.hosts()) == 1)
	}

	release := w.fault(Fault{Method: "DELETE", Effect: Hold})
	w.do(http.MethodDelete, vmID, "")
	w.refused("409 OperationNotAllowed", http.MethodPost, vmID+"/start", "")
	w.refused("409 OperationNotAllowed", http.MethodPatch, vmID, `{"tags": {}}`)
	release()
	require.Equal(t, []string{groupID, etcdDisk, vnetID, subnetID}, w.ResourceIDs(), "a disk with no delete option stays")
}

func TestVMRefusals(t *testing.T) {
	w := newComputeWorld(t)
	tooMuch := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", maxCustomDataBytes+1)))
	for properties, want := range map[string]string{
		`"osProfile": {"customData": "` + tooMuch + `"}`:                               "400 InvalidParameter",
		`"osProfile": {"computerName": "vm-"}`:                                         "400 InvalidParameter",
		`"osProfile": {"linuxConfiguration": {"disablePasswordAuthentication": true}}`: "400 InvalidParameter",
		`"hardwareProfile": {"vmSize": "Standard_Huge"}`:                               "400 InvalidParameter",
		`"networkProfile": {"networkInterfaces": [{"id": "` + nicID + `2"}]}`:          "404 NotFound",
		`"storageProfile": {"osDisk": {"diffDiskSettings": {}, "diskSizeGB": 128}}`:    "400 NotSupported",
	} {
		w.refused(want, http.MethodPut, vmID, vmWith(`{"properties": {`+properties+`}}`))
	}
	identified := vmWith(`{"identity": {"type": "UserAssigned", "userAssignedIdentities": {"` + idOf(typeIdentity, "nodes") + `": {}}}}`)
	w.behave(Behaviour{RequireIdentities: true, CoreQuota: 1})
	w.refused("400 FailedIdentityOperation", http.MethodPut, vmID, identified)
	w.put(idOf(typeIdentity, "nodes"), inRegion)
	require.Contains(t, w.refused("409 OperationNotAllowed", http.MethodPut, vmID, identified).body.text("error.message"), "quota")
	require.False(t, w.holds(vmID) || w.holds(osDiskID))

	w.behave(Behaviour{CoreQuota: 1, RefusedVMRemains: true})
	w.refused("409 OperationNotAllowed", http.MethodPut, vmID, identified)
	require.Equal(t, "Failed", w.get(vmID).text(statePath))
}

func TestFailedCreationLeavesTheVM(t *testing.T) {
	w := newComputeWorld(t)
	w.fault(Fault{Method: "PUT", Effect: FailOperation, Times: 1, Code: "AllocationFailed"})
	require.Equal(t, "AllocationFailed", w.outcome(w.put(vmID, vmWith(`{}`))).text("error.code"))
	require.Equal(t, []string{"ProvisioningState/failed/AllocationFailed"}, w.statuses())
	require.True(t, w.holds(osDiskID))
	require.Empty(t, w.guests.hosts())

	w.fault(Fault{Method: "PUT", Effect: FailOperation, Times: 1, Code: "OSProvisioningTimedOut"})
	w.put(vmID, vmWith(`{}`))
	require.Equal(t, []string{"ProvisioningState/failed/OSProvisioningTimedOut", "PowerState/running"}, w.statuses())
}

func TestNICIsReservedAfterItsVM(t *testing.T) {
	w := newComputeWorld(t)
	w.behave(Behaviour{NICReservedAfterDelete: true, NICDeleteSynchronous: true})
	w.put(vmID, vmWith(`{"properties": {"priority": "Spot", "evictionPolicy": "Delete", "networkProfile": {"networkInterfaces": [{"id": "`+nicID+`"}]}}}`))
	// With real minutes, the reservation outlasts the slowest test machine.
	w.mu.Lock()
	w.options.OperationTime = time.Minute
	w.mu.Unlock()
	w.do(http.MethodPost, vmID+"/simulateEviction", "")
	require.False(t, w.holds(vmID) || w.holds(etcdDisk))
	w.refused("400 NicReservedForAnotherVm", http.MethodDelete, nicID, "")

	w.put(nicID+"2", nicWith(""))
	require.Equal(t, http.StatusOK, w.do(http.MethodDelete, nicID+"2", "").status)
}

func TestAttachedDisksGoByTheListThatIsSent(t *testing.T) {
	w := newComputeWorld(t)
	volumeID := idOf(typeDisk, "volume")
	w.put(vmID, vmWith(`{}`))
	w.put(volumeID, merged(inRegion, `{"properties": {"diskSizeGB": 8, "creationData": {"createOption": "Empty"}}}`))
	w.do(http.MethodPatch, vmID, `{"properties": {"storageProfile": {"dataDisks": [{"lun": 1, "createOption": "Attach", "managedDisk": {"id": "`+volumeID+`"}}]}}}`)
	w.do(http.MethodPatch, vmID, `{"tags": {"other": "b"}}`)
	require.Equal(t, document{"other": "b"}, w.get(vmID).object("tags"))
	require.Equal(t, "Attached", w.get(volumeID).text("properties.diskState"))
	require.Equal(t, "Unattached", w.get(etcdDisk).text("properties.diskState"))

	w.behave(Behaviour{LateCascade: true})
	w.do(http.MethodDelete, vmID, "")
	require.True(t, w.holds(volumeID))
	require.False(t, w.holds(osDiskID) || w.holds(nicID))
}

func TestAvailabilitySets(t *testing.T) {
	w := newComputeWorld(t)
	w.refused("404 NotFound", http.MethodPut, vmID, vmWith(inSet))
	w.refused("400 InvalidParameter", http.MethodPut, setID, merged(alignedSet, `{"location": "uksouth"}`))
	classic := w.put(setID, inRegion)
	require.Equal(t, http.StatusOK, classic.status)
	require.False(t, classic.body.has(statePath))
	w.refused("400 BadRequest", http.MethodPut, vmID, vmWith(inSet))

	w.put(setID, alignedSet)
	w.refused("409 PropertyChangeNotAllowed", http.MethodPut, setID, merged(alignedSet, `{"properties": {"platformFaultDomainCount": 2}}`))
	w.refused("409 InvalidResourceLocation", http.MethodPut, setID, merged(alignedSet, `{"location": "eastus"}`))
	w.refused("400 BadRequest", http.MethodPut, vmID, vmWith(merged(inSet, `{"zones": ["1"]}`)))
	w.refused("400 AzureSpotVMNotSupportedInAvailabilitySet", http.MethodPut, vmID, vmWith(merged(inSet, `{"properties": {"priority": "Spot"}}`)))
	require.Equal(t, idOf(typeAvailabilitySet, "SET"), w.put(vmID, vmWith(inSet)).body.text(setPath))
	require.Len(t, w.get(setID).objects("properties.virtualMachines"), 1)
	w.refused("409 OperationNotAllowed", http.MethodDelete, setID, "")
	w.behave(Behaviour{ComputeRefusalsBadRequest: true})
	w.refused("400 OperationNotAllowed", http.MethodDelete, setID, "")
}

func TestStatusLists(t *testing.T) {
	w := newComputeWorld(t)
	w.put(vmID, vmWith(`{"properties": {"priority": "Spot"}}`))
	require.NoError(t, w.Act(Action{Action: Evict, ID: vmID}))
	all := subscriptionID + "/providers/" + typeVM
	w.refused("400 BadRequest", http.MethodGet, all+"?$expand=instanceView", "")
	item := w.get(all + "?statusOnly=true").objects("value")[0]
	require.Contains(t, item.text("id"), "/resourceGroups/RG/")
	require.Equal(t, "PowerState/deallocated", item.objects("properties.instanceView.statuses")[1].text("code"))
	require.False(t, item.has("tags"))

	w.behave(Behaviour{FullStatusLists: true, OmitPowerState: true})
	item = w.get(all + "?statusOnly=true").objects("value")[0]
	require.True(t, item.has("tags"))
	require.Len(t, item.objects("properties.instanceView.statuses"), 1)
}

func TestVMLearnsItsFrontends(t *testing.T) {
	w := newComputeWorld(t)
	address := w.put(publicIPID, basePublicIP).body.text("properties.ipAddress")
	w.put(balancerID, balancerOn(6443))
	w.put(vmID, vmWith(`{}`))
	w.put(nicID, behindBalancer())
	require.Equal(t, []Frontend{{address, 6443}}, w.guests.hosts()[0].Frontends)
	w.put(balancerID, balancerOn(443))
	require.Equal(t, []Frontend{{address, 443}}, w.guests.hosts()[0].Frontends)
}

func TestResourceSKUs(t *testing.T) {
	w := newWorld(t, Options{})
	facts := map[string]string{}
	for _, location := range []string{"uksouth", "westus"} {
		for _, sku := range w.get(subscriptionID + "/providers/Microsoft.Compute/skus?$filter=location+eq+'" + location + "'").objects("value") {
			prefix := location + " " + sku.text("name") + " "
			facts[prefix+"zones"] = fmt.Sprint(sku.objects("locationInfo")[0].texts("zones"))
			for _, capability := range sku.objects("capabilities") {
				facts[prefix+capability.text("name")] = capability.text("value")
			}
		}
	}
	require.Subset(t, facts, map[string]string{
		"uksouth Aligned MaximumPlatformFaultDomainCount": "2", "westus Aligned MaximumPlatformFaultDomainCount": "3",
		"uksouth Standard_D4s_v3 zones": "[2 3 1]", "westus Standard_D4s_v3 zones": "[]", "westus Standard_D4s_v3 MemoryGB": "16",
		"westus Standard_D2ps_v5 CpuArchitectureType": "Arm64", "westus Standard_NC6s_v3 GPUs": "1",
	})
}
