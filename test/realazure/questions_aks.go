package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func (a *asker) cluster() string    { return a.resource("ContainerService/managedClusters/questions") }
func (a *asker) systemPool() string { return a.cluster() + "/agentPools/system" }
func (a *asker) userPool() string   { return a.cluster() + "/agentPools/asked" }

func (a *asker) pool(count int, more string) string {
	return fmt.Sprintf(`{"properties": {"mode": "User", "type": "VirtualMachineScaleSets", "osType": "Linux", "vmSize": %q, "count": %d%s}}`, a.size, count, more)
}

func (a *asker) count() int {
	count, _ := strconv.Atoi(a.property(a.userPool(), "count"))
	return count
}

// machines are the User pool's, oldest first.
func (a *asker) machines() []string {
	var names []string
	for _, machine := range a.list(a.userPool() + "/machines") {
		names = append(names, field(machine, "name"))
	}
	if len(names) == 0 {
		a.err = cmp.Or(a.err, errors.New("the pool lists no machine"))
		return []string{""}
	}
	return slices.Sorted(slices.Values(names))
}

func (a *asker) deleteMachine(name string, refusals ...int) int {
	return a.send(http.MethodPost, a.userPool()+"/deleteMachines", fmt.Sprintf(`{"machineNames": [%q]}`, name), refusals...)
}

var aksSubject = subject{
	title: "Asking AKS, with a cluster that Capstan does not manage.",
	prepare: func(a *asker) {
		a.put(a.cluster(), fmt.Sprintf(`{"location": %q, "identity": {"type": "SystemAssigned"}, "properties": {
			"dnsPrefix": "questions", "kubernetesVersion": %q, "agentPoolProfiles": [
				{"name": "system", "mode": "System", "type": "VirtualMachineScaleSets", "osType": "Linux", "vmSize": %q, "count": 1}]}}`,
			a.location, strings.TrimPrefix(a.aksVersion, "v"), a.size))
	},
	clearAway: func(a *asker) { a.send(http.MethodDelete, a.cluster(), "") },
	questions: []question{
		{"aksOmitsETags", "A cluster has an ETag.", "It has none.", func(a *asker) bool {
			return field(a.get(a.cluster()), "eTag") == ""
		}},
		{"aksRefusalsConflict", "Deleting the last System pool is 400.", "It is 409.", func(a *asker) bool {
			return a.refusal(http.MethodDelete, a.systemPool()) == http.StatusConflict
		}},
		{"node label", "AKS accepts and keeps Capstan's node label.", "It refuses or drops the label.", func(a *asker) bool {
			const settings = `, "osDiskSizeGB": 64, "upgradeSettings": {"drainTimeoutInMinutes": 7}`
			labelled := a.pool(3, settings+fmt.Sprintf(`, "nodeLabels": {%q: "asked"}`, infrav1.AKSPoolLabel))
			if a.send(http.MethodPut, a.userPool(), labelled, http.StatusBadRequest) == http.StatusBadRequest {
				a.put(a.userPool(), a.pool(3, settings))
			}
			return a.property(a.userPool(), "nodeLabels", infrav1.AKSPoolLabel) != "asked"
		}},
		{"resetOmittedFields", "A pool's PUT keeps the members that it omits.", "They return to their defaults.", func(a *asker) bool {
			a.put(a.userPool(), a.pool(3, ""))
			return a.property(a.userPool(), "upgradeSettings", "drainTimeoutInMinutes") != "7"
		}},
		{"ignoreUnknownMachines", "deleteMachines refuses an unknown name.", "It skips the name.", func(a *asker) bool {
			last := slices.Max(a.machines())
			return a.deleteMachine(last[:max(0, len(last)-2)]+"zz", http.StatusBadRequest, http.StatusNotFound) < http.StatusBadRequest
		}},
		{"scaleDownOldestFirst", "A lower count removes the newest node.", "It removes another.", func(a *asker) bool {
			newest := slices.Max(a.machines())
			a.put(a.userPool(), a.pool(2, ""))
			return slices.Contains(a.machines(), newest)
		}},
		{"deleteMachinesKeepsCount", "deleteMachines lowers the count.", "It replaces the node.", func(a *asker) bool {
			before := a.count()
			a.deleteMachine(a.machines()[0])
			return a.count() == before
		}},
		{"mutablePoolSettings", "A pool's disk size is fixed.", "It can change.", func(a *asker) bool {
			a.send(http.MethodPut, a.userPool(), a.pool(a.count(), `, "osDiskSizeGB": 96`), http.StatusBadRequest, http.StatusConflict)
			return a.property(a.userPool(), "osDiskSizeGB") == "96"
		}},
		{"ignoreAutoscaledCount", "A PUT's count resizes an autoscaled pool.", "It is ignored.", func(a *asker) bool {
			const autoscaled = `, "enableAutoScaling": true, "minCount": 1, "maxCount": 3`
			before := a.count()
			a.put(a.userPool(), a.pool(before, autoscaled))
			a.put(a.userPool(), a.pool(before+1, autoscaled))
			return a.count() == before
		}},
		{"deleteWaitsForOperations", "A pool's DELETE displaces its running operation.", "It is refused with 409.", deleteDuringOperation},
		{"stoppedPoolsKeepCount", "The pools of a stopped cluster read count 0.", "They keep their count.", func(a *asker) bool {
			a.send(http.MethodPost, a.cluster()+"/stop", "")
			return a.property(a.systemPool(), "count") != "0"
		}},
	},
}

func deleteDuringOperation(a *asker) (refused bool) {
	body := a.pool(a.count()%3+1, `, "enableAutoScaling": false`)
	if a.err != nil {
		return false
	}
	var begun *http.Response
	if begun, a.err = a.begin(a.ctx, http.MethodPut, a.userPool(), body); a.err != nil {
		return false
	}
	defer begun.Body.Close()
	if begun.StatusCode >= http.StatusBadRequest {
		a.err = runtime.NewResponseError(begun)
	}
	deleted := func() bool {
		return a.send(http.MethodDelete, a.userPool(), "", http.StatusConflict) != http.StatusConflict
	}
	if refused = !deleted(); refused {
		err := a.until(a.ctx, func(context.Context) (bool, error) { return deleted(), nil })
		a.err = cmp.Or(a.err, err)
	}
	return refused
}
