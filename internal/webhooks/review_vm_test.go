package webhooks

import "testing"

const (
	set      = "CapstanMachineSet shop-workers"
	infra    = "CapstanCluster shop"
	vmPatch  = "patch: {properties: {licenceType: " + secret + "}}"
	nicPatch = "network: {patch: {properties: {dnsSetings: {a: " + secret + "}}}}"
)

var vmCluster = map[string]string{
	"Namespace team":       "{}",
	"CapstanIdentity main": "spec: {allowedNamespaces: {names: [team]}, allowedResourceGroups: [shop*]}",
	"Cluster shop":         "spec: {infrastructureRef: {kind: CapstanCluster, name: shop}, controlPlaneRef: {kind: KubeadmControlPlane, name: shop}}",
	infra:                  "{metadata: {annotations: {capstan.cluster.x-k8s.io/azure-reached: 'true'}}, spec: {identityRef: {name: main}, apiServer: {type: Public}}}",
	workers:                machinePool("CapstanMachineSet", "shop-workers"),
	set:                    "spec: {templateRef: {name: plain}}",

	"CapstanMachineTemplate plain":  inTemplateSpec("vmSize: Standard_D4s_v5"),
	"CapstanMachineTemplate spot":   inTemplateSpec("vmSize: Standard_D4s_v5, spot: {}"),
	"CapstanMachineTemplate placed": inTemplateSpec("vmSize: Standard_D4s_v5, placement: NoAvailabilitySet"),
}

func TestWhatVMsWillNotGet(t *testing.T) {
	const (
		template    = "CapstanMachineTemplate new"
		setTemplate = "CapstanMachineSetTemplate class"
	)
	inSet := given(set, "spec: {placement: AvailabilitySet}")
	checkCommits(t, vmCluster, map[string]commit{
		"a sound template":        {nil, template, inTemplateSpec("trustedLaunch: {}, osDisk: {ephemeral: CacheDisk}, patch: {properties: {licenseType: UBUNTU_PRO}}"), ""},
		"a template's patch":      {nil, template, inTemplateSpec(vmPatch), "licenceType is not a field"},
		"its interface's":         {nil, template, inTemplateSpec(nicPatch), "network.patch: properties.dnsSetings.a is not a field"},
		"a set's":                 {nil, set, "spec: {templateRef: null, machine: {" + vmPatch + "}}", "is not a field"},
		"a set template's":        {nil, setTemplate, inTemplateSpec("machine: {" + vmPatch + "}"), "is not a field"},
		"a machine's":             {nil, "CapstanMachine a", "spec: {" + vmPatch + "}", "is not a field"},
		"not that of a set's":     {nil, "CapstanMachine a", "{metadata: {ownerReferences: [{name: a}]}, spec: {" + vmPatch + "}}", ""},
		"settings that conflict":  {nil, template, inTemplateSpec("osDisk: {ephemeral: CacheDisk}, spot: {evictionPolicy: Deallocate}"), "cannot be deallocated"},
		"a template's placement":  {nil, set, "spec: {templateRef: {name: placed}}", "placed spec.template.spec.placement has no effect"},
		"one that the set shares": {nil, set, "spec: {templateRef: {name: placed}, placement: Zones}", ""},
		"one that comes later":    {given(set, "spec: {templateRef: {name: new}}"), template, inTemplateSpec("placement: AvailabilitySet"), "placement has no effect"},
		"one that no set names":   {nil, template, inTemplateSpec("placement: AvailabilitySet"), ""},
		"on-demand without Spot":  {nil, set, "spec: {fallback: {onDemand: true}}", "spec.fallback.onDemand has no effect"},
		"on-demand with Spot":     {nil, set, "spec: {fallback: {onDemand: true}, templateRef: {name: spot}}", ""},
		"on-demand in a class":    {nil, setTemplate, inTemplateSpec("machine: {vmSize: a}, fallback: {onDemand: true}"), "unless its ClusterClass patches it"},
		"Spot in a set":           {inSet, set, "spec: {templateRef: {name: spot}}", "refuses Spot VMs in an availability set"},
		"zones in a set":          {inSet, workers, `spec: {failureDomains: ["1"]}`, "never both"},
		"a full set":              {nil, workers, "spec: {replicas: 201}", "at most 200"},
		"too many replicas":       {given(set, "spec: {placement: Zones}"), workers, "spec: {replicas: 5001}", "at most 5000"},
		"an older version":        {nil, workers, inTemplateSpec("version: v1.32.0"), ""},
	})
}

func TestWhatANetworkWillNotGet(t *testing.T) {
	const (
		overlap = "apiServer: {type: Public}, network: {managed: {cidrBlock: 10.1.0.0/16, nodeSubnet: {cidrBlock: 10.1.0.0/17}}}"
		fresh   = "CapstanCluster new"
	)
	checkCommits(t, vmCluster, map[string]commit{
		"tags":                 {nil, infra, "spec: {tags: {a: b}}", ""},
		"subnets that overlap": {nil, fresh, "spec: {" + overlap + "}", "overlaps the nodes'"},
		"in a template":        {nil, "CapstanClusterTemplate class", inTemplateSpec(overlap), "overlaps the nodes'"},
		"diverted replies": {
			nil, infra, "spec: {network: {managed: {routeTable: {routes: [{name: a, addressPrefix: 0.0.0.0/1, nextHopType: None}]}}}}", "replies would be dropped",
		},
		"the API server's port":   {nil, infra, "spec: {apiServer: {additionalPorts: [{name: a, port: 6443}]}}", "own port"},
		"another port later":      {nil, "Cluster shop", "spec: {clusterNetwork: {apiServerPort: 8443}}", "keeps the ports"},
		"another port in time":    {given(infra, "metadata: {annotations: null}"), "Cluster shop", "spec: {clusterNetwork: {apiServerPort: 8443}}", ""},
		"IPv6":                    {nil, "Cluster shop", `spec: {clusterNetwork: {pods: {cidrBlocks: ["fd00::/48"]}}}`, "have only IPv4"},
		"a group beyond limits":   {nil, fresh, "spec: {identityRef: {name: main}, resourceGroup: other}", "does not allow resource group other"},
		"a group yet to be named": {nil, fresh, "spec: {identityRef: {name: main}}", ""},
		"an identity yet to come": {nil, fresh, "spec: {identityRef: {name: later}}", ""},
	})
	checkCommits(t, aksCluster, map[string]commit{
		"another range on AKS": {nil, "Cluster shop", "spec: {clusterNetwork: {services: {cidrBlocks: [172.17.0.0/16]}}}", "has 10.0.0.0/16"},
		"the range of AKS":     {nil, "Cluster shop", "spec: {clusterNetwork: {services: {cidrBlocks: [10.0.0.0/16]}}}", ""},
		"a range in time":      {given(controlPlane, "status: null"), "Cluster shop", "spec: {clusterNetwork: {services: {cidrBlocks: [172.17.0.0/16]}}}", ""},
		"zones on AKS":         {nil, infra, `spec: {failureDomains: {zones: ["1"]}}`, "spec.failureDomains has no effect"},
		"rules on AKS":         {nil, infra, "spec: {network: {managed: {nodeSubnet: {securityRules: [{name: a}]}}}}", "security group of its own"},
	})
}
