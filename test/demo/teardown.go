package main

import (
	"net/http"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/story"
)

func init() {
	chapters = append(chapters, chapter{order: 40, name: "teardown", title: "A teardown that finishes, in order", cluster: flavor("machineset", 0), tell: teardown})
}

func teardown(s *story.Story) {
	s.Say("A cluster of VMs gets a Service's load balancer, a persistent volume, and a lock on its network.")
	s.WaitCondition("KubeadmControlPlane", "-control-plane", "Initialized", "True")
	s.PutServiceLoadBalancer()
	volume := s.PutDisk("pvc-orders", `"kubernetes.io-created-for-pv-name": "pvc-orders"`)
	lock := s.ID("Microsoft.Network/virtualNetworks", s.Name+"-vnet") + "/providers/Microsoft.Authorization/locks/keep"
	s.ARM(http.MethodPut, lock, `{"properties": {"level": "CanNotDelete"}}`)

	s.Say("Deleting the whole manifest at once, as a Git prune does. It gets as far as the lock, and says so.")
	s.Kubectl(s.Manifest.YAML(), "delete", "--wait=false", "--ignore-not-found", "-f", "-")
	story.Show(s.WaitCondition("CapstanCluster", "", "Deleting", "virtual network: ScopeLocked").Message)
	require.Empty(s, s.ResourcesMatching("/virtualMachines/"))
	require.Empty(s, s.Writes(http.MethodDelete, "/(natGateways|networkSecurityGroups)/"))

	s.Say("Removing the lock. These are the deletes, in the order that Azure accepted them:")
	s.ARM(http.MethodDelete, lock, "")
	s.WaitNoObjects()
	s.ShowRequests(s.Writes(http.MethodDelete, "").Accepted())

	s.Say("No object is left. The volume is not Capstan's to delete, so it stays, and its group with it.")
	require.ElementsMatch(s, []string{s.GroupID(), volume}, s.Resources())
	story.Show(s.WaitEvent("ResourceGroupKept", "pvc-orders"))
}
