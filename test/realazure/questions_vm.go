package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func (a *asker) network() string  { return a.resource("Network/virtualNetworks/questions") }
func (a *asker) balancer() string { return a.resource("Network/loadBalancers/questions") }
func (a *asker) nic() string      { return a.resource("Network/networkInterfaces/questions") }
func (a *asker) set() string      { return a.resource("Compute/availabilitySets/questions") }
func (a *asker) vm() string       { return a.resource("Compute/virtualMachines/questions") }

// located is a body with the group's location and the other members given.
func (a *asker) located(format string, args ...any) string {
	return fmt.Sprintf(`{"location": %q, %s}`, a.location, fmt.Sprintf(format, args...))
}

const addressSpace = `"addressSpace": {"addressPrefixes": ["10.99.0.0/16"]}`

func (a *asker) putNetwork(id string) {
	a.put(id, a.located(`"properties": {%s, "subnets": [{"name": "only", "properties": {"addressPrefix": "10.99.0.0/24"}}]}`, addressSpace))
}

func (a *asker) putNIC(id, more string) {
	a.put(id, a.located(`"properties": {"ipConfigurations": [{"name": "primary", "properties": {"subnet": {"id": "%s/subnets/only"}%s}}]}`, a.network(), more))
}

// inStatusList finds the VM in the one list that gives every VM's state. That list lags.
func (a *asker) inStatusList() (vm unstructured.Unstructured) {
	err := a.until(a.ctx, func(context.Context) (bool, error) {
		all := a.list("/subscriptions/" + a.subscription + "/providers/Microsoft.Compute/virtualMachines?api-version=2024-11-01&statusOnly=true")
		i := slices.IndexFunc(all, func(other unstructured.Unstructured) bool { return strings.EqualFold(field(other, "id"), a.vm()) })
		if i >= 0 {
			vm = all[i]
		}
		return i >= 0, a.err
	})
	a.err = cmp.Or(a.err, err)
	return vm
}

var vmSubject = subject{
	title: "Asking Compute and Network, with a VM that has no public address.",
	prepare: func(a *asker) {
		a.putNetwork(a.network())
		a.putNIC(a.nic(), "")
		a.put(a.set(), a.located(`"sku": {"name": "Aligned"}, "properties": {"platformFaultDomainCount": 2, "platformUpdateDomainCount": 2}`))
		a.put(a.vm(), a.located(`"tags": {"asked": "yes"}, "properties": {
			"hardwareProfile": {"vmSize": %q}, "availabilitySet": {"id": %q}, "networkProfile": {"networkInterfaces": [{"id": %q}]},
			"osProfile": {"computerName": "questions", "adminUsername": "capstan", "adminPassword": "a1-%s"},
			"storageProfile": {
				"imageReference": {"publisher": "Canonical", "offer": "ubuntu-24_04-lts", "sku": "server", "version": "latest"},
				"osDisk": {"name": "questions", "createOption": "FromImage", "deleteOption": "Delete", "managedDisk": {"storageAccountType": "StandardSSD_LRS"}}}}`,
			a.size, a.set(), a.nic(), rand.Text()))
	},
	// The rest costs nothing and takes no quota.
	clearAway: func(a *asker) { a.send(http.MethodDelete, a.vm(), "") },
	questions: []question{
		{"computeRefusalsBadRequest", "Deleting an availability set that has a VM is 409.", "It is 400.", func(a *asker) bool {
			return a.refusal(http.MethodDelete, a.set()) == http.StatusBadRequest
		}},
		{"untaggedDisks", "A disk that is made with a VM gets its tags.", "It gets none.", func(a *asker) bool {
			return field(a.get(a.resource("Compute/disks/questions")), "tags", "asked") == ""
		}},
		{"fullStatusLists", "A statusOnly list of VMs has no tags.", "It has them.", func(a *asker) bool {
			return field(a.inStatusList(), "tags", "asked") != ""
		}},
		{"omitPowerState", "A statusOnly list of VMs has power states.", "It has none.", func(a *asker) bool {
			return !strings.Contains(field(a.inStatusList(), "properties", "instanceView"), "PowerState/")
		}},
		{"nicDeletedByDefault", "A NIC with no deleteOption outlives its VM.", "It goes with the VM.", func(a *asker) bool {
			a.send(http.MethodDelete, a.vm(), "")
			return !a.exists(a.nic())
		}},
		{"deleteBackendPoolsInUse", "A load balancer whose pool has a NIC cannot be deleted.", "It can.", func(a *asker) bool {
			a.put(a.balancer(), a.located(`"sku": {"name": "Standard"}, "properties": {"backendAddressPools": [{"name": "pool"}],
				"frontendIPConfigurations": [{"name": "front", "properties": {"subnet": {"id": "%s/subnets/only"}}}]}`, a.network()))
			a.putNIC(a.nic()+"-pooled", fmt.Sprintf(`, "loadBalancerBackendAddressPools": [{"id": "%s/backendAddressPools/pool"}]`, a.balancer()))
			return a.send(http.MethodDelete, a.balancer(), "", http.StatusBadRequest, http.StatusConflict) < http.StatusBadRequest
		}},
		{"nicDeleteSynchronous", "Deleting a NIC is a long-running operation.", "It answers 200.", func(a *asker) bool {
			a.putNIC(a.nic()+"-spare", "")
			return a.send(http.MethodDelete, a.nic()+"-spare", "") == http.StatusOK
		}},
		{"omittedSubnetsKept", "A virtual network's PUT without subnets deletes them.", "It keeps them.", func(a *asker) bool {
			spare := a.network() + "-spare"
			a.putNetwork(spare)
			a.put(spare, a.located(`"properties": {%s}`, addressSpace))
			return a.exists(spare + "/subnets/only")
		}},
	},
}
