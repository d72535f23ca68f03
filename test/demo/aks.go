package main

import "github.com/stretchr/testify/require"

func init() {
	chapters = append(chapters, chapter{order: 10, name: "aks", title: "An AKS cluster's whole life", cluster: flavor("aks", 3), tell: aksLife})
}

func aksLife(s *story) {
	s.say("Waiting for an AKS cluster with three workers.")
	s.WaitMachines("-workers", 3)
	s.WaitReady("AKSMachinePool", "-workers")
	show(s.Kubectl("", "get", "akscontrolplanes,aksmachinepools"))

	s.say("Pruning the pool's template, as a Git sync might, and scaling down to two.")
	s.Delete("AKSMachineTemplate", "-workers")
	missing := s.WaitCondition("AKSMachinePool", "-workers", "TemplateAvailable", "False NotFound")
	s.Scale("MachinePool", "-workers", 2)
	workers := s.WaitMachines("-workers", 2)
	s.WaitField(s.AgentPoolID("workers"), "2", "properties", "count")
	show("TemplateAvailable: "+missing.Message, "The pool has two nodes in Azure.")

	s.say("Running a Deployment on those nodes, with a PodDisruptionBudget that lets no pod go.")
	app := s.PinnedApp("shop", workers...)
	pods := app.PodNames()
	show(pods...)

	s.say("Deleting the pool. Its policy is Respect, so the deletion waits and names what blocks it.")
	s.Delete("MachinePool", "-workers")
	blocked := s.WaitCondition("AKSMachinePool", "-workers", "Deleting", app.Budget, pods[0], pods[1])
	require.Empty(s, s.Writes("DELETE", "/agentPools/"))
	require.Equal(s, pods, app.PodNames())
	show("Deleting: "+blocked.Message, "No pod has moved, and no DELETE has gone to Azure.")

	s.say("Changing the policy to Ignore frees the deletion. This is the request that Azure gets:")
	s.Patch("AKSMachinePool", "-workers", "spec: {deletion: {podDisruptionBudgets: Ignore}}")
	s.WaitGone("AKSMachinePool", "-workers")
	deletes := s.Writes("DELETE", "/agentPools/").Accepted()
	require.Len(s, deletes, 1)
	require.Contains(s, deletes[0].URL, "ignore-pod-disruption-budget=true")
	s.showRequests(deletes)
	show(s.WaitEvent("PodDisruptionBudgetOverridden", app.Budget))

	s.say("Deleting the Cluster. It takes one DELETE for AKS, and none for the System pool.")
	since := s.Mark()
	s.Delete("Cluster", "")
	s.WaitEmpty()
	require.Empty(s, s.Writes("DELETE", "/agentPools/").After(since))
	require.Len(s, s.Writes("DELETE", "/managedClusters/").After(since).Accepted(), 1)
	s.showRequests(s.Writes("", "").After(since))
	show("No object is left, and Azure is empty.")
}
