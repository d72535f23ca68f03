//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// heldDelete is a DELETE that Azure keeps running until the test lets it finish.
type heldDelete struct {
	// path is a regular expression for the end of the resource's ID.
	path string
	// starts are the deletes that can start only when this one has finished.
	starts []string
}

func TestTeardownHoldsEachStepInTurn(t *testing.T) {
	w := newWorld(t, "steps")
	w.Apply(w.Generate("machinedeployment", 1))
	w.WaitMachines("-workers", 1)
	w.PutServiceLoadBalancer()

	const (
		worker, controlPlane        = `/virtualMachines/\S*-workers-[^/]*`, `/virtualMachines/\S*-control-plane-[^/]*`
		serviceBalancer, serviceIP  = `/loadBalancers/steps-\w+`, `/publicIPAddresses/\S*-service`
		apiBalancer, apiIP          = `/loadBalancers/\S*-apiserver`, `/publicIPAddresses/\S*-apiserver`
		network, securityGroups     = `/virtualNetworks/\S*-vnet`, `/networkSecurityGroups/[^/]*`
		natGateway, egressIP, group = `/natGateways/[^/]*`, `/publicIPAddresses/\S*-egress`, `/resourceGroups/[^/]*`
	)
	// The API server's load balancer and the security groups stay held to the end, to show that others pass them.
	turns := []heldDelete{
		{worker, []string{controlPlane}},
		{controlPlane, []string{serviceBalancer, apiBalancer}},
		{serviceBalancer, []string{serviceIP}},
		{serviceIP, []string{network}},
		{network, []string{securityGroups, natGateway}},
		{natGateway, []string{egressIP}},
		{egressIP, nil},
		{securityGroups, nil},
		{apiBalancer, []string{apiIP}},
		{apiIP, []string{group}},
		{group, nil},
	}
	lift := map[string]func(){}
	for _, turn := range turns {
		lift[turn.path] = w.Fault(azuresim.Fault{Method: http.MethodDelete, Path: turn.path + "$", Effect: azuresim.Hold})
	}

	w.Delete("Cluster", "")
	allowed := []string{worker}
	for _, turn := range turns {
		for _, path := range allowed {
			w.Until("the DELETE of "+path, func() bool { return len(w.Writes(http.MethodDelete, path+"$")) > 0 })
		}
		waitForAnotherLook(w)
		for _, other := range turns {
			if !slices.Contains(allowed, other.path) {
				require.Empty(t, w.Writes(http.MethodDelete, other.path+"$").Lines(), "started while %s was held", turn.path)
			}
		}
		lift[turn.path]()
		w.Until(turn.path+" to be gone", func() bool { return len(w.ResourcesMatching(turn.path+"$")) == 0 })
		allowed = append(allowed, turn.starts...)
	}
	w.WaitEmpty()
	require.Equal(t, w.Writes(http.MethodDelete, "").Lines(), w.Writes(http.MethodDelete, "").Accepted().Lines(), "no DELETE came too early")
}

// waitForAnotherLook waits until the manager has read one resource twice more, and so has made a whole pass.
func waitForAnotherLook(w *harness.World) {
	since := w.Mark()
	w.Until("another pass of the manager", func() bool {
		reads := map[string]int{}
		return slices.ContainsFunc(w.Requests(http.MethodGet, "").After(since), func(request azuresim.Request) bool {
			reads[request.URL]++
			return reads[request.URL] > 1
		})
	})
}

// bareInfrastructure is a Cluster without machines.
func bareInfrastructure(w *harness.World, flavor string) harness.Manifest {
	manifest := w.Generate(flavor, 0)
	return manifest.Only("Cluster", "").Edit("Cluster", "", "spec: {controlPlaneRef: null}").Plus(manifest.Only("CapstanCluster", ""))
}

func TestAStuckTeardownSaysWhyAndKeepsWhatIsNotOurs(t *testing.T) {
	w := newWorld(t, "stuck")
	w.Apply(bareInfrastructure(w, "private"))
	w.WaitReady("CapstanCluster", "")
	require.Regexp(t, `^apiserver\.`, w.Kubectl("", "get", "capstancluster", w.Name, "-o", "jsonpath={.spec.controlPlaneEndpoint.host}"))
	require.Len(t, w.ResourcesMatching("/privateDnsZones/.*/A/apiserver$"), 1)
	w.Until("the zones to reach the Cluster", func() bool {
		return w.Kubectl("", "get", "cluster", w.Name, "-o", "jsonpath={.status.failureDomains[*].name}") == "1 2 3"
	})

	volume := w.PutDisk("pvc-orders", w.MarkTag()+`, "kubernetes.io-created-for-pv-name": "pvc-orders"`)
	lock := w.ID("Microsoft.Authorization/locks", "keep")
	w.ARM(http.MethodPut, lock, `{"properties": {"level": "CanNotDelete"}}`)
	w.Delete("Cluster", "")
	w.WaitCondition("CapstanCluster", "", "Deleting", "True AzureRefused", "ScopeLocked", "Then: ", "Orphan")

	w.HoldRestarts(func() {
		w.ARM(http.MethodDelete, lock, "")
		w.WaitNoObjects()
		w.WaitEvent("Warning ResourceGroupKept", "disks/pvc-orders")
	})
	require.ElementsMatch(t, []string{w.GroupID(), volume}, w.Resources())
}

func TestOrphanFreesAStuckTeardown(t *testing.T) {
	w := newWorld(t, "way-out")
	w.Apply(bareInfrastructure(w, "machineset"))
	w.WaitReady("CapstanCluster", "")
	inAzure := w.Resources()

	w.Fault(azuresim.Fault{Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
	w.Delete("Cluster", "")
	w.WaitCondition("CapstanCluster", "", "Deleting", "AuthorizationFailed")
	w.HoldRestarts(func() {
		w.Patch("CapstanCluster", "", orphanEverything)
		w.WaitNoObjects()
		w.WaitEvent("Orphaned", "resource group "+w.Name)
	})
	require.Equal(t, inAzure, w.Resources())
}
