package main

import (
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/story"
)

func init() {
	chapters = append(chapters, chapter{order: 35, name: "import", title: "A cluster that something else made", cluster: foreignCluster, tell: importCluster})
}

// foreignCluster makes the cluster in Azure, and so has no manifest.
func foreignCluster(w *harness.World) harness.Manifest {
	w.Put(w.GroupID(), `{"location": "westeurope"}`)
	w.Put(w.ManagedClusterID(), `{"location": "westeurope", "identity": {"type": "SystemAssigned"}, "tags": {"team": "payments"}, "properties": {
		"dnsPrefix": "shop", "agentPoolProfiles": [{"name": "system", "mode": "System", "count": 1, "vmSize": "Standard_D4s_v5"}]}}`)
	return harness.Manifest{}
}

func importCluster(s *story.Story) {
	s.Say("capstan import prints the manifests of a cluster that was made in the portal. This is its AKSControlPlane:")
	identity := s.AdoptingIdentity()
	printed := s.Import(identity)
	story.Show(s.Parse(printed).Only("AKSControlPlane", "").YAML())

	s.Say("capstan plan shows what another VM size would do.")
	planned, code := s.Capstan(strings.Replace(printed, "D4s", "D8s", 1), identity, "plan", "-f", "-")
	require.Equal(s, 1, code)
	require.Contains(s, planned, "1 to replace")
	story.Show(planned)

	s.Say("Applying the manifests as they were printed, and confirming. These are all the writes:")
	s.Kubectl(printed, "apply", "-f", "-")
	s.WaitCondition("AKSControlPlane", "", "Ready", "The manifest matches Azure")
	s.Patch("AKSControlPlane", "", "spec: {adoption: Confirmed}")
	s.WaitReady("AKSMachinePool", "-system")
	require.Len(s, s.Writes("", ""), 2)
	s.ShowRequests(s.Writes("", ""))
}
