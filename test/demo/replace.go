package main

import (
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/story"
)

func init() {
	chapters = append(chapters, chapter{order: 50, name: "replace", title: "Changing an AKS pool's VM size", cluster: zonalPool, tell: replacePool})
}

func zonalPool(w *harness.World) harness.Manifest {
	return w.Generate("aks", 2).Without("AKSMachineTemplate", "-workers").
		Edit("AKSMachinePool", "-workers", `spec: {templateRef: null, machine: {vmSize: Standard_D4s_v5, zones: ["1", "2"]}}`)
}

func replacePool(s *story.Story) {
	s.Say("An AKS cluster with two workers in two zones gets a Deployment that must keep one pod up.")
	s.WaitMachines("-workers", 2)
	s.WaitReady("AKSMachinePool", "-workers")
	app := s.App("shop", 2, 1, corev1.PodSpec{NodeSelector: map[string]string{infrav1.AKSPoolLabel: s.Name + "-workers"}})
	showPlacement(app)

	s.Say("Azure cannot resize a pool. A server-side dry run says what the edit would do:")
	larger := s.Manifest.Only("AKSMachinePool", "-workers").Edit("", "", `spec: {machine: {vmSize: Standard_D8s_v5, zones: ["1"]}}`)
	plan, err := s.DryRun(larger)
	require.NoError(s, err)
	require.Contains(s, plan, "replaces 2 nodes")
	story.Show(plan)

	s.Say("Applying it. Capstan makes a new pool, waits for its nodes, then drains and deletes the old one.")
	since := s.Mark()
	s.Apply(larger)
	s.WaitReady("AKSMachinePool", "-workers")
	pools := harness.Get[infrav1.AKSMachinePool](s.World, "-workers").Status.Pools
	require.Len(s, pools, 1)
	require.Equal(s, "Standard_D8s_v5", s.Field(s.AgentPoolID(pools[0].Name), "properties", "vmSize"))
	writes := s.Writes("", "").After(since).Accepted()
	require.Len(s, writes, 2)
	require.Contains(s, writes[1].URL, "ignore-pod-disruption-budget=false")
	s.ShowRequests(writes)

	s.Say("The pods moved once, within their budget, and their node selector still matches.")
	s.Until("both pods to run", func() bool { return len(app.Pods()) == 2 })
	for _, pod := range app.Pods() {
		require.Contains(s, pod.Spec.NodeName, pools[0].Name)
	}
	showPlacement(app)
}

func showPlacement(app *harness.App) {
	for _, pod := range app.Pods() {
		story.Show(pod.Name + " runs on " + pod.Spec.NodeName)
	}
}
