package webhooks

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	controlPlane = "AKSControlPlane shop"
	systemPool   = "AKSMachinePool shop-system"
	workerPool   = "AKSMachinePool shop-workers"
	workers      = "MachinePool shop-workers"

	ofShop   = "labels: {cluster.x-k8s.io/cluster-name: shop}"
	misspelt = "patch: {properties: {azureMonitorProfil: {key: " + secret + "}}}"
)

func machinePool(kind, name string) string {
	return fmt.Sprintf(`spec: {clusterName: shop, replicas: 1, template: {spec: {version: v1.33.5, infrastructureRef: {kind: %s, name: %s}}}}`, kind, name)
}

func inTemplateSpec(fields string) string { return "spec: {template: {spec: {" + fields + "}}}" }

var aksCluster = map[string]string{
	"Cluster shop":        "spec: {infrastructureRef: {kind: CapstanCluster, name: shop}, controlPlaneRef: {kind: AKSControlPlane, name: shop}}",
	"CapstanCluster shop": "spec: {identityRef: {name: main}, location: westeurope}",
	controlPlane: `
spec: {version: v1.33.5}
status:
  observedSettings:
    sku: {tier: Free}
    identity: {type: SystemAssigned}
    properties:
      kubernetesVersion: 1.33.5
      dnsPrefix: shop
      oidcIssuerProfile: {enabled: true}
      networkProfile: {networkPlugin: azure, networkPluginMode: overlay, podCidr: 10.244.0.0/16, serviceCidr: 10.0.0.0/16}
      agentPoolProfiles: [{name: system, mode: System, tags: {capstan-pool: shop-system}}]`,
	"MachinePool shop-system":  machinePool("AKSMachinePool", "shop-system"),
	workers:                    machinePool("AKSMachinePool", "shop-workers"),
	systemPool:                 "{metadata: {" + ofShop + "}, spec: {mode: System, templateRef: {name: plain}}, status: {pools: [{name: system, version: v1.33.5}]}}",
	workerPool:                 "{metadata: {" + ofShop + "}, spec: {mode: User, templateRef: {name: spot}}, status: {pools: [{name: workers, version: v1.33.5}]}}",
	"AKSMachineTemplate plain": inTemplateSpec("vmSize: Standard_D4s_v5"),
	"AKSMachineTemplate spot":  inTemplateSpec("vmSize: Standard_D4s_v5, spot: {}"),
}

func given(object, edit string) map[string]string { return map[string]string{object: edit} }

func observed(properties string) map[string]string {
	return given(controlPlane, "status: {observedSettings: {properties: {"+properties+"}}}")
}

// recorded is a control plane whose spec the controller has seen, and has noted one field of.
func recorded(spec, pointer string) map[string]string {
	return given(controlPlane, fmt.Sprintf(`{metadata: {annotations: {capstan.cluster.x-k8s.io/applied-fields: '{%q:""}'}}, spec: %s}`, pointer, spec))
}

func TestWhatAnAKSControlPlaneWillNotGet(t *testing.T) {
	const (
		otherRange = "{network: {serviceCIDR: 172.17.0.0/16}}"
		costs      = "patch: {properties: {metricsProfile: {costAnalysis: {enabled: true}}}}"
		fresh      = "AKSControlPlane new"
		template   = "AKSControlPlaneTemplate class"
	)
	checkCommits(t, aksCluster, map[string]commit{
		"a tier":                    {nil, controlPlane, "spec: {tier: Standard}", ""},
		"a misspelt patch":          {nil, controlPlane, "spec: {" + misspelt + "}", "azureMonitorProfil.key is not a field"},
		"in a new cluster":          {nil, fresh, "spec: {" + misspelt + "}", "is not a field"},
		"in a template":             {nil, template, inTemplateSpec(misspelt), "is not a field"},
		"with a line break":         {nil, controlPlane, `spec: {patch: {"a\rb": 1}}`, "a b is not a field"},
		"its revert":                {given(controlPlane, "spec: {"+misspelt+"}"), controlPlane, "spec: {patch: null}", ""},
		"an edit that it holds up":  {given(controlPlane, "spec: {"+misspelt+"}"), controlPlane, "spec: {tier: Standard}", "No setting is sent"},
		"a field that AKS has lost": {nil, controlPlane, "spec: {patch: {properties: {enablePodSecurityPolicy: true}}}", "AKS no longer has it"},

		"another service range":    {nil, controlPlane, "spec: " + otherRange, `serviceCidr: "10.0.0.0/16" -> "172.17.0.0/16"`},
		"the range that Azure has": {nil, controlPlane, "spec: {network: {serviceCIDR: 10.0.0.0/16}}", ""},
		"a range set back":         {given(controlPlane, "spec: "+otherRange), controlPlane, "spec: {network: {serviceCIDR: 10.0.0.0/16}}", ""},
		"a range taken out again":  {recorded(otherRange, "/properties/networkProfile/serviceCidr"), controlPlane, "spec: {network: null}", ""},
		"a fixed field in a patch": {nil, controlPlane, "spec: {patch: {properties: {dnsPrefix: " + secret + "}}}", "dnsPrefix: differs from spec.patch"},
		"what cannot be undone":    {recorded("{oidcIssuer: true}", "/properties/oidcIssuerProfile/enabled"), controlPlane, "spec: {oidcIssuer: null}", "cannot undo"},
		"a move that AKS allows":   {nil, controlPlane, "spec: {network: {dataplane: cilium}}", ""},

		"a conflict with Azure's value": {nil, controlPlane, "spec: {" + costs + "}", "cost analysis needs tier"},
		"resolved in the same commit":   {nil, controlPlane, "spec: {tier: Standard, " + costs + "}", ""},
		"a conflict in a new cluster":   {nil, fresh, "spec: {" + costs + "}", "cost analysis needs tier"},
		"none in one to adopt":          {nil, fresh, "spec: {adoption: Observe, " + costs + "}", ""},
		"none in one that is moved":     {nil, fresh, "spec: {controlPlaneEndpoint: {host: a, port: 443}, " + costs + "}", ""},
		"a conflict in a template":      {nil, template, inTemplateSpec(costs), "unless its ClusterClass patches it"},

		"the next minor":               {nil, controlPlane, "spec: {version: v1.34.2}", ""},
		"a skipped minor":              {nil, controlPlane, "spec: {version: v1.35.1}", "set spec.version to v1.34, then v1.35.1"},
		"under long-term support":      {observed("supportPlan: AKSLongTermSupport"), controlPlane, "spec: {version: v1.35.1}", ""},
		"a skip taken back":            {given(controlPlane, "spec: {version: v1.35.1}"), controlPlane, "spec: {version: v1.33.5}", ""},
		"a downgrade":                  {nil, controlPlane, "spec: {version: v1.32.0}", "cannot downgrade to v1.32.0, so it stays at v1.33.5"},
		"an older patch":               {nil, controlPlane, "spec: {version: v1.33.2}", "cannot downgrade"},
		"a downgrade taken back":       {given(controlPlane, "spec: {version: v1.32.0}"), controlPlane, "spec: {version: v1.33.5}", ""},
		"a bare minor":                 {nil, controlPlane, `spec: {version: "1.33"}`, ""},
		"left behind by AKS":           {observed("kubernetesVersion: 1.34.2"), controlPlane, "spec: {tier: Standard}", ""},
		"a skip taken back behind AKS": {given(controlPlane, "spec: {version: v1.35.1}"), controlPlane, "spec: {version: v1.33.2}", ""},
	})
}

func TestWhatAnAKSPoolWillNotGet(t *testing.T) {
	const (
		user     = "spec: {mode: User}"
		template = "AKSMachinePoolTemplate class"
		system   = "{name: system, mode: System, tags: {capstan-pool: shop-system}}"
	)
	checkCommits(t, aksCluster, map[string]commit{
		"the last System pool made User": {nil, systemPool, user, "Agent pool system is the last System pool"},
		"by removing its mode": {
			given(systemPool, `metadata: {annotations: {capstan.cluster.x-k8s.io/applied-fields: '{"/properties/mode":""}'}}`),
			systemPool, "spec: {mode: null}", "last System pool",
		},
		"an adopted one":             {given(systemPool, "spec: {mode: null}"), systemPool, user, "last System pool"},
		"with another on its way":    {given("AKSMachinePool new", "spec: {mode: System}"), systemPool, user, ""},
		"with one that is not ours":  {observed("agentPoolProfiles: [" + system + ", {name: other, mode: System}]"), systemPool, user, ""},
		"with another cluster's":     {given("AKSMachinePool new", "{metadata: {labels: {cluster.x-k8s.io/cluster-name: b}}, spec: {mode: System}}"), systemPool, user, "last System pool"},
		"with one that is deleted":   {given(workerPool, "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [a]}, spec: {mode: System}}"), systemPool, user, "last System pool"},
		"its revert":                 {given(systemPool, user), systemPool, "spec: {mode: System}", ""},
		"an edit of a User pool":     {nil, workerPool, "spec: {nodeLabels: {a: b}}", ""},
		"a System pool that is Spot": {nil, workerPool, "spec: {mode: System}", "a System pool cannot be Spot"},
		"a template that comes late": {given(systemPool, "{spec: {templateRef: {name: late}}, status: null}"), "AKSMachineTemplate late", inTemplateSpec("spot: {}"), "in AKSMachinePool shop-system, a System pool cannot be Spot"},
		"Windows in a Linux cluster": {given("MachinePool win", machinePool("AKSMachinePool", "win")), "AKSMachinePool win", "spec: {machine: {osType: Windows}}", "spec.windows"},

		// v0.1.0 accepted these.
		"a surge for Spot":      {nil, "AKSMachinePool new", `spec: {machine: {spot: {}}, upgrade: {maxSurge: "2"}}`, "remove upgrade.maxSurge"},
		"another type of pool":  {nil, "AKSMachineTemplate new", inTemplateSpec("patch: {properties: {type: AvailabilitySet}}"), "only VirtualMachineScaleSets"},
		"a template's patch":    {nil, template, inTemplateSpec(misspelt), "is not a field"},
		"a template's shape":    {nil, template, inTemplateSpec("machine: {" + misspelt + "}"), "in the machine shape"},
		"a template's IDs":      {nil, template, inTemplateSpec("providerIDList: [a]"), "providerIDList has no effect"},
		"a patch that CEL lets": {nil, "AKSMachineTemplate plain", inTemplateSpec(misspelt), "is not a field"},

		"an upgrade":              {nil, workers, inTemplateSpec("version: v1.34.2"), ""},
		"an upgrade taken back":   {given(workers, inTemplateSpec("version: v1.34.2")), workers, inTemplateSpec("version: v1.33.5"), ""},
		"a downgrade":             {nil, workers, inTemplateSpec("version: v1.32.0"), "cannot downgrade to v1.32.0"},
		"two minors ahead":        {nil, workers, inTemplateSpec("version: v1.35.1"), "pools never lead it"},
		"other zones":             {nil, workers, `spec: {failureDomains: ["1"]}`, "agent pool workers keeps the zones"},
		"a drain timeout":         {nil, workers, inTemplateSpec("deletion: {nodeDrainTimeoutSeconds: 60}"), ": spec.template.spec.deletion.nodeDrainTimeoutSeconds has no effect"},
		"too many replicas":       {nil, workers, "spec: {replicas: 1001}", "at most 1000"},
		"no User nodes":           {nil, workers, "spec: {replicas: 0}", ""},
		"no System nodes":         {nil, "MachinePool shop-system", "spec: {replicas: 0}", "keeps one node"},
		"another provider's pool": {nil, workers, inTemplateSpec("infrastructureRef: {kind: Other}, version: v1.32.0, providerID: a"), ""},
	})
}

func TestOnlyAPersonIsToldOfAFaultThatIsStored(t *testing.T) {
	r := newRig(t, aksCluster)
	r.store(controlPlane, "spec: {"+misspelt+"}")
	r.store(systemPool, "spec: {mode: User}")
	r.store(workers, inTemplateSpec("bootstrap: {configRef: {kind: KubeadmConfig, name: a}}"))
	r.store("Cluster shop", "spec: {clusterNetwork: {apiServerPort: 6443}}")
	r.store("CapstanCluster shop", `spec: {failureDomains: {zones: ["1"]}}`)
	for object, bookkeeping := range map[string]string{
		controlPlane:          "spec: {controlPlaneEndpoint: {host: a, port: 443}}",
		"CapstanCluster shop": "spec: {controlPlaneEndpoint: {host: a, port: 443}}",
		"Cluster shop":        "spec: {paused: true, controlPlaneEndpoint: {host: a, port: 443}}",
		systemPool:            "spec: {providerIDList: [a]}",
		workers:               "spec: {providerIDList: [a], template: {spec: {bootstrap: {dataSecretName: a}}}}",
	} {
		r.dryRun, r.manager = false, "manager"
		assert.Empty(t, r.apply(object, bookkeeping), object)
		assert.Empty(t, r.apply(object, "metadata: {finalizers: [a]}"), object)
		r.dryRun = true
		assert.Len(t, r.apply(object, "{}"), 1, object)
		assert.Empty(t, r.apply(object, "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}"), object)
		r.manager = "capi-topology"
		assert.Empty(t, r.apply(object, "{}"), object)
	}
}

func TestAPoolsBadPatchIsStillRefused(t *testing.T) {
	r := newRig(t, aksCluster)
	response := r.send(r.stored[workerPool], r.patched(workerPool, "spec: {"+misspelt+"}"))
	require.False(t, response.Allowed)
	assert.Contains(t, response.Result.Message, "is not a field")
}

func TestAnEditOfAClassIsTriedOnItsClusters(t *testing.T) {
	const (
		cloned   = "metadata: {labels: {topology.cluster.x-k8s.io/owned: ''}, annotations: {cluster.x-k8s.io/cloned-from-name: %s}}"
		template = "AKSControlPlaneTemplate class"
	)
	class := func(more ...string) map[string]string {
		objects := map[string]string{
			"ClusterClass class": `
spec:
  workers:
    machinePools:
      - {class: system, infrastructure: {templateRef: {name: system}}}
      - {class: user, infrastructure: {templateRef: {name: user}}}
  patches:
    - definitions:
        - selector: {matchResources: {controlPlane: true}}
          jsonPatches: [{op: add, path: /spec/template/spec/network, valueFrom: {variable: podNetwork}}]`,
			"Cluster shop":                  "spec: {topology: {classRef: {name: class}, version: v1.33.5, workers: {machinePools: [{class: system, name: a}]}}}",
			"AKSMachinePoolTemplate system": inTemplateSpec("mode: System"),
			"AKSMachinePoolTemplate user":   inTemplateSpec("mode: User"),
			template:                        inTemplateSpec("tier: Free"),
			controlPlane:                    fmt.Sprintf(cloned, "class"),
			systemPool:                      fmt.Sprintf(cloned, "system"),
		}
		for i := 0; i < len(more); i += 2 {
			objects[more[i]] += "\n" + more[i+1]
		}
		return objects
	}
	variable := func(value string) string {
		return "spec: {topology: {variables: [{name: podNetwork, value: " + value + "}]}}"
	}
	checkCommits(t, aksCluster, map[string]commit{
		"a template's range":          {class(), template, inTemplateSpec("network: {serviceCIDR: 172.17.0.0/16}"), "in AKSControlPlane shop, Azure cannot change"},
		"one that a patch overrides":  {class(controlPlane, "spec: {network: {serviceCIDR: 10.0.0.0/16}}"), template, inTemplateSpec("network: {serviceCIDR: 172.17.0.0/16}"), ""},
		"a template that is not used": {given(template, inTemplateSpec("tier: Free")), template, inTemplateSpec("dnsPrefix: other"), ""},
		"a variable's range":          {class(), "Cluster shop", variable("{serviceCIDR: 172.17.0.0/16}"), "in AKSControlPlane shop, Azure cannot change"},
		"a variable that can change":  {class(), "Cluster shop", variable("{dataplane: cilium}"), ""},
		"the System template":         {class(), "AKSMachinePoolTemplate system", inTemplateSpec("mode: User"), "in AKSMachinePool shop-system, Agent pool system is the last"},
		"the System pool's class":     {class(), "Cluster shop", "spec: {topology: {workers: {machinePools: [{class: user, name: a}]}}}", "last System pool"},
		"a renamed System pool":       {class(), "Cluster shop", "spec: {topology: {workers: {machinePools: [{class: system, name: b}]}}}", ""},
	})
}
