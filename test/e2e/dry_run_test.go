//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capstan-provider/capstan/test/harness"
)

// tryPatch returns all that kubectl prints for a server-side dry run of a merge patch.
func tryPatch(w *harness.World, kind, name, patch string) string {
	said, _ := w.KubectlVerdict("", "patch", kind, w.Ref(kind, name).GetName(), "--type=merge", "--dry-run=server", "-p", patch)
	return said
}

// tryApply does the same for a manifest.
func tryApply(w *harness.World, manifest harness.Manifest) string {
	said, _ := w.DryRun(manifest)
	return said
}

// dryRunsOfAKS needs a running cluster with one System pool. The tests of internal/webhooks have the other cases.
func dryRunsOfAKS(t *testing.T, w *harness.World) {
	for _, commit := range []struct{ kind, name, spec, want string }{
		{aksControlPlane, "", "{patch: {properties: {azureMonitorProfil: {}}}}", "azureMonitorProfil is not a field"},
		{aksControlPlane, "", "{network: {serviceCIDR: 172.17.0.0/16}}", `-> "172.17.0.0/16"`},
		{aksControlPlane, "", "{version: v1.99.0}", "in one step"},
		{aksControlPlane, "", "{version: v1.20.0}", "cannot downgrade"},
		{aksPool, "-system", "{mode: User}", "system is the last System pool"},
		{"MachinePool", "-system", "{template: {spec: {version: v1.20.0}}}", "cannot downgrade"},
		{"Cluster", "", "{clusterNetwork: {services: {cidrBlocks: [172.17.0.0/16]}}}", "clusterNetwork.services has no effect"},
		{"CapstanCluster", "", `{failureDomains: {zones: ["1"]}}`, "failureDomains has no effect"},
	} {
		said := tryPatch(w, commit.kind, commit.name, "spec: "+commit.spec)
		assert.Contains(t, said, "Warning: "+commit.kind)
		assert.Contains(t, said, commit.want)
		assert.Contains(t, said, "patched")
		assert.NotContains(t, tryPatch(w, commit.kind, commit.name, "{}"), "Warning")
	}
	services := w.Field(w.ManagedClusterID(), "properties", "networkProfile", "serviceCidr")
	assert.NotContains(t, tryPatch(w, aksControlPlane, "", "spec: {network: {serviceCIDR: "+services+"}}"), "Warning")

	// A real apply takes another way through the webhooks' match conditions.
	edit := func(kind, name, spec string) string {
		return w.Kubectl("", "patch", kind, w.Ref(kind, name).GetName(), "--type=merge", "-p", "spec: "+spec)
	}
	assert.Contains(t, edit("MachinePool", "-system", "{template: {spec: {minReadySeconds: 1}}}"), "minReadySeconds has no effect")
	assert.NotContains(t, edit("MachinePool", "-system", "{template: {spec: {minReadySeconds: null}}}"), "Warning")
	assert.Contains(t, edit("Cluster", "", "{clusterNetwork: {serviceDomain: shop.local}}"), "serviceDomain has no effect")
	assert.NotContains(t, edit("Cluster", "", "{clusterNetwork: null}"), "Warning")
}

// dryRunsOfAClass needs the running cluster of a manifest of the class capstan-aks.
func dryRunsOfAClass(t *testing.T, w *harness.World, manifest harness.Manifest) {
	assert.NotContains(t, tryApply(w, manifest), "Warning")
	for variable, want := range map[string]string{
		"podNetwork: {serviceCIDR: 172.17.0.0/16}":     `-> "172.17.0.0/16"`,
		"location: northeurope":                        "location cannot be changed",
		"network: {managed: {cidrBlock: 10.8.0.0/16}}": "cidrBlock cannot be changed",
	} {
		said := tryApply(w, withVariables(w, manifest, variable).Only("Cluster", ""))
		assert.Contains(t, said, "Warning: Cluster")
		assert.Contains(t, said, want)
	}
	assert.Contains(t, tryPatch(w, "Cluster", "", "spec: {topology: {workers: {machinePools: [{class: user, name: system}]}}}"), "last System pool")
	assert.Contains(t, tryPatch(w, "AKSControlPlaneTemplate", "capstan-aks", "spec: {template: {spec: {dnsPrefix: other}}}"), "Azure cannot change")
	// Cluster API refuses these itself.
	assert.Contains(t, tryPatch(w, "Cluster", "", "spec: {topology: {version: v1.20.0}}"), "version cannot be decreased")
	assert.Contains(t, tryPatch(w, "Cluster", "", "spec: {topology: {version: v1.99.0}}"), "version cannot be increased")
}
