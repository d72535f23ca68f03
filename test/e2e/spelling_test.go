//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnAKSManifestAsPeopleWriteItWorks(t *testing.T) {
	w := newWorld(t, "spelling")
	w = w.Named(w.Name + ".payments.europe-west.a-long-name.example")
	manifest := w.Generate("aks", 1, "AZURE_SUBSCRIPTION_ID="+strings.ToUpper(w.Subscription), "AZURE_LOCATION=West EUROPE",
		"AZURE_NODE_MACHINE_TYPE=standard_d4S_V5").
		Edit("AKSControlPlane", "", `spec: {version: "1.34"}`).
		Edit("MachinePool", "-workers", "spec: {template: {spec: {version: 1.34.2}}}").
		Edit("AKSMachinePool", "-workers", "spec: {poolName: null}")

	for _, c := range []struct{ kind, patch, message string }{
		{"AKSControlPlane", "spec: {version: 1.34}", "spec.version"},
		{"AKSControlPlane", "spec: {version: latest}", "write version as v1.34.2"},
		{"AKSMachineTemplate", "spec: {template: {spec: {zones: [1, 2]}}}", "spec.template.spec.zones"},
	} {
		_, err := w.DryRun(manifest.Only(c.kind, "").Edit(c.kind, "", c.patch))
		require.ErrorContains(t, err, c.message)
	}

	w.Apply(manifest)
	w.WaitMachines("-workers", 1)
	w.WaitReady("AKSMachinePool", "-workers")
	w.WaitReady("AKSControlPlane", "")
	w.RequireAtRest()
	w.Delete("Cluster", "")
	w.WaitEmpty()
}

func TestAVMManifestAsPeopleWriteItWorks(t *testing.T) {
	w := newWorld(t, "spelling")
	w = w.Named(w.Name + ".payments.europe-west.long-name")
	w.Apply(w.Generate("machineset", 1, "AZURE_SUBSCRIPTION_ID="+strings.ToUpper(w.Subscription), "AZURE_LOCATION=West EUROPE",
		"AZURE_NODE_MACHINE_TYPE=standard_d4S_V5", "AZURE_CONTROL_PLANE_MACHINE_TYPE=STANDARD_D2S_V5").
		Edit("MachinePool", "-workers", "spec: {template: {spec: {version: 1.34.2}}}"))
	w.WaitMachines("-workers", 1)
	w.WaitReady("CapstanMachineSet", "-workers")
	w.RequireAtRest()
	w.Delete("Cluster", "")
	w.WaitEmpty()
}
