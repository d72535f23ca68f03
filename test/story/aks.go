package story

import "github.com/stretchr/testify/require"

// AKSLife takes a cluster of the aks flavor with three workers to its end. Only the simulator can show what was sent.
func AKSLife(s *Story) {
	s.Say("Waiting for an AKS cluster with three workers.")
	s.WaitMachines("-workers", 3)
	s.WaitReady("AKSMachinePool", "-workers")
	Show(s.Kubectl("", "get", "akscontrolplanes,aksmachinepools"))

	s.Say("Pruning the pool's template, as a Git sync might, and scaling down to two.")
	s.Delete("AKSMachineTemplate", "-workers")
	missing := s.WaitCondition("AKSMachinePool", "-workers", "TemplateAvailable", "False NotFound")
	s.Scale("MachinePool", "-workers", 2)
	workers := s.WaitMachines("-workers", 2)
	s.WaitField(s.AgentPoolID("workers"), "2", "properties", "count")
	Show("TemplateAvailable: "+missing.Message, "The pool has two nodes in Azure.")

	s.Say("Running a Deployment on those nodes, with a PodDisruptionBudget that lets no pod go.")
	app := s.PinnedApp("shop", workers...)
	pods := app.PodNames()
	Show(pods...)

	s.Say("Deleting the pool. Its policy is Respect, so the deletion waits and names what blocks it.")
	s.Delete("MachinePool", "-workers")
	blocked := s.WaitCondition("AKSMachinePool", "-workers", "Deleting", app.Budget, pods[0], pods[1])
	s.WaitField(s.AgentPoolID("workers"), "Succeeded", "properties", "provisioningState")
	require.Equal(s, pods, app.PodNames())
	Show("Deleting: "+blocked.Message, "No pod has moved, and the pool is whole in Azure.")

	s.Say("Changing the policy to Ignore frees the deletion.")
	s.Patch("AKSMachinePool", "-workers", "spec: {deletion: {podDisruptionBudgets: Ignore}}")
	s.WaitGone("AKSMachinePool", "-workers")
	require.Empty(s, s.Field(s.AgentPoolID("workers"), "name"))
	if s.Simulated() {
		deletes := s.Writes("DELETE", "/agentPools/")
		require.Len(s, deletes.Accepted(), 1)
		for _, sent := range deletes {
			require.Contains(s, sent.URL, "ignore-pod-disruption-budget=true")
		}
		s.ShowRequests(deletes)
	}
	Show(s.WaitEvent("PodDisruptionBudgetOverridden", app.Budget))

	s.Say("Deleting the Cluster. It takes one DELETE for AKS, and none for the System pool.")
	s.Delete("Cluster", "")
	s.WaitNoObjects()
	require.Empty(s, s.Field(s.ManagedClusterID(), "name"))
	if s.Simulated() {
		require.Empty(s, s.Resources())
		require.Empty(s, s.Writes("DELETE", "/agentPools/system"))
		require.Len(s, s.Writes("DELETE", "/managedClusters/[^/]+$").Accepted(), 1)
		s.ShowRequests(s.Writes("DELETE", "/(managedClusters|resourceGroups)/[^/]+$"))
	}
	Show("No object is left, and the cluster is gone from Azure.")
}
