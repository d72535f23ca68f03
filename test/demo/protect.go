package main

import (
	"strings"

	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/story"
)

func init() {
	chapters = append(chapters, chapter{order: 35, name: "protect", title: "A bad prune is refused", cluster: flavor("aks", 1), tell: protect})
}

func protect(s *story.Story) {
	s.WaitMachines("-workers", 1)
	s.WaitReady("AKSMachinePool", "-workers")
	s.Say("One label protects the Cluster.")
	s.Kubectl("", "label", "cluster", s.Name, infrav1.ProtectLabel+"=true")
	s.WaitDeletable("CapstanCluster", "", false)
	since := s.Mark()

	s.Say("A commit prunes the whole manifest by mistake. The API server refuses all but the templates.")
	output, err := s.TryKubectl(s.Manifest.YAML(), "delete", "--wait=false", "-f", "-")
	require.Error(s, err)
	require.Equal(s, 7, strings.Count(output, "is protected"))
	story.Show(output[strings.LastIndex(output, "denied request"):])
	s.Resync()
	require.Empty(s, s.Writes("", "").After(since).Lines())

	s.Say("Nothing was sent to Azure. The commit is reverted, and the workers' pool is let go on purpose.")
	s.Apply(s.Manifest)
	s.Kubectl("", "label", "machinepool", s.Name+"-workers", infrav1.ProtectLabel+"=false")
	s.Delete("MachinePool", "-workers")
	s.WaitGone("MachinePool", "-workers")
	s.ShowRequests(s.Writes("DELETE", "/agentPools/workers").Accepted())
	require.Len(s, s.ResourcesMatching("/agentPools/[^/]+$"), 1)
}
