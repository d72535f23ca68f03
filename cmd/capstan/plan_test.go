package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/internal/plan"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func TestPlanOfNewClusters(t *testing.T) {
	r := newRig(t)
	assert.Equal(t, []string{"create shop", "create system", "create workers"}, brief(r.plan(r.flavor("aks"))))

	vms := r.plan(r.flavor("private", `resourceGroup: "shop"`, "resourceGroup: new"))
	assert.Subset(t, brief(vms), []string{"create new", "create shop-vnet", "create shop-nodes", "create shop-apiserver", "create shop.capstan.internal", "create apiserver"})
	assert.Subset(t, vms.NotCovered, []string{"KubeadmControlPlane default/shop-control-plane", "CapstanMachineSet default/shop-workers"})
	ofClass := r.plan(r.flavor("aks-topology"))
	assert.Contains(t, ofClass.NotCovered[0], "since a ClusterClass makes its objects")
	assert.Equal(t, "Plan: no change in Azure. Not covered: 1.", ofClass.Summary())
}

func TestPlanOfARoutedSpoke(t *testing.T) {
	r := newRig(t)
	hub := "/subscriptions/" + azuretest.SubscriptionID + "/resourceGroups/shop/providers/Microsoft.Network/virtualNetworks/hub"
	spoke := r.flavor("aks", `resourceGroup: "shop"`, `resourceGroup: "shop"
  network: {managed: {natGateway: {enabled: false}, peering: {virtualNetworkIDs: [`+hub+`]},
    routeTable: {routes: [{name: out, addressPrefix: 0.0.0.0/0, nextHopType: VirtualAppliance, nextHopIPAddress: 10.9.0.4}]}}}`)
	printed := r.run(spoke, "plan", "-f", "-").stdout
	for _, part := range []string{"routeTables/shop-routes", "shop-vnet/virtualNetworkPeerings/capstan-", "hub/virtualNetworkPeerings/capstan-", "userDefinedRouting"} {
		assert.Contains(t, printed, part)
	}
	assert.NotContains(t, printed, "shop-egress")
}

func TestPlanReadsTheControlPlanesPort(t *testing.T) {
	r := newRig(t)
	moved := r.flavor("private", "  clusterNetwork:\n", "  clusterNetwork:\n    apiServerPort: 443\n")
	assert.Contains(t, r.run(moved, "plan", "-f", "-").stdout, "bindPort")
}

func TestPlanOfEdits(t *testing.T) {
	r := newRig(t)
	r.putCluster("", `"count": 3, "osDiskSizeGB": 64`)
	observed := r.imported().stdout
	const pool, version = "  poolName: workers\n", "  version: v1.34.2\n---\napiVersion: cluster"
	for _, c := range []struct {
		old, new string
		want     []string
		says     string
	}{
		{"  oidcIssuer:", "  tier: Standard\n  oidcIssuer:", []string{"update shop sku.tier"}, `sku.tier: "Free" -> "Standard"`},
		{"  oidcIssuer:", "  dnsPrefix: other\n  oidcIssuer:", []string{"refuse shop"}, "Azure cannot change"},
		{"  oidcIssuer:", "  powerState: Stopped\n  oidcIssuer:", []string{"update shop powerState"}, "once its adoption is Confirmed"},
		{"  oidcIssuer:", "  patch: {properties: {nonsense: 1}}\n  oidcIssuer:", []string{"refuse shop"}, "nonsense is not a field"},
		{"  oidcIssuer:", "  maintenanceWindows: [{for: NodeOSUpgrades, frequency: Daily, startTime: '01:00', durationHours: 4}]\n  oidcIssuer:",
			[]string{"create aksManagedNodeOSUpgradeSchedule"}, "01:00"},
		{version, strings.Replace(version, "34.2", "36.0", 1), []string{"refuse shop"}, "set spec.version to v1.35"},
		{"v1.34.2", "v1.35.1", []string{"update shop kubernetesVersion", "update system orchestratorVersion", "update workers orchestratorVersion"}, "Nodes to drain: 3"},
		{"      version: v1.34.2", "      version: v1.35.1", []string{"refuse system", "refuse workers"}, "pools never lead it"},
		{"replicas: 3", "replicas: 1", []string{"update workers count"}, "Nodes to drain: 2, under podDisruptionBudgets: Respect"},
		{"replicas: 3", "replicas: 5000", []string{"refuse workers"}, "at most 1000"},
		{pool, pool + "  nodeLabels: {team: a}\n  autoscaling: {minCount: 1, maxCount: 9}\n", []string{"update workers nodeLabels.team autoscaling"}, `"maxCount":9`},
		{"sizeGB: 64", "sizeGB: 96", []string{"replace workers name osDiskSizeGB nodeLabels.capstan.cluster.x-k8s.io/pool"}, "Nodes to drain: 3, under podDisruptionBudgets: Respect"},
		{pool, "  poolName: extra\n", []string{"create extra"}, `vmSize: "Standard_D4s_v5"`},
		{"  mode: System\n", "  mode: User\n", []string{"refuse system"}, "last System pool"},
		{"  adoption: Observe\n", "", []string{"refuse shop"}, "exists without the tag"},
		{"resourceGroup: shop", "resourceGroup: shop\n  network: {managed: {}}", []string{"create shop-egress", "create shop-egress", "create shop-vnet"}, "natGateways/shop-egress"},
	} {
		edited := r.edited(observed, c.old, c.new)
		assert.Equal(t, c.want, brief(r.plan(edited)), c.new)
		assert.Contains(t, r.run(edited, "plan", "-f", "-").stdout, c.says)
	}
}

func TestPlanOfAReplacementInBatches(t *testing.T) {
	r := newRig(t)
	r.putCluster("", `"count": 3, "osDiskSizeGB": 64`)
	batched := r.edited(r.imported().stdout, "  poolName: workers\n", "  poolName: workers\n  replacement: {maxSurge: 2}\n")
	assert.Empty(t, brief(r.plan(batched)))

	reshaped := r.edited(batched, "sizeGB: 64", "sizeGB: 96")
	assert.Equal(t, []string{"replace workers name osDiskSizeGB nodeLabels.capstan.cluster.x-k8s.io/pool"}, brief(r.plan(reshaped)))
	assert.Contains(t, r.run(reshaped, "plan", "-f", "-").stdout, "Nodes to drain: 3 in batches of 2, under")
}

func TestAStoppedClusterShowsNoChangeOfCount(t *testing.T) {
	r := newRig(t)
	r.putCluster("", `"count": 3`)
	manifests := r.edited(r.imported().stdout, "  replicas: 1\n", "", "  oidcIssuer:", "  powerState: Running\n  oidcIssuer:")
	r.admin(http.MethodPatch, r.cluster, `{"tags": {"capstan-cluster": "default/shop"}}`)
	r.settle(r.cluster)
	r.admin(http.MethodPost, r.cluster+"/stop", "")
	r.settle(r.cluster)
	p := r.plan(manifests)
	assert.Equal(t, []string{"update shop powerState"}, brief(p))
	assert.Contains(t, strings.Join(p.Notes, "\n"), "counts are not compared")
}

func TestAPausedObjectIsNamed(t *testing.T) {
	r := newRig(t)
	const controlPlane = "kind: AKSControlPlane\nmetadata:\n"
	p := r.plan(r.flavor("aks", controlPlane, controlPlane+"  annotations: {cluster.x-k8s.io/paused: ''}\n"))
	assert.Contains(t, p.Notes, "AKSControlPlane default/shop: It is paused, so its changes wait")
}

func TestUsersTextStaysTextAndSecretsStayOut(t *testing.T) {
	r := newRig(t)
	r.putCluster(`"httpProxyConfig": {"httpProxy": "http://me:hunter2@old.example"},`, "")
	edited := r.edited(r.imported().stdout, "  oidcIssuer:", "  tags: {\"a\\n```\\n# b\\e[2J\": x}\n"+
		"  addons: [{name: monitor, config: {apiKey: hunter3}}]\n  oidcIssuer:", "      httpProxyConfig:\n", "      httpProxyConfig:\n        httpProxy: http://me:hunter4@new.example\n")
	for _, format := range formats {
		o := r.run(edited, "plan", "-f", "-", "-o", format)
		assert.Equal(t, 1, o.code, o.stderr)
		assert.Contains(t, o.stdout, "httpProxyConfig.httpProxy")
		assert.NotRegexp(t, "hunter|\x1b", o.stdout+o.stderr)
	}
	markdown := r.run(edited, "plan", "-f", "-", "-o", "markdown").stdout
	assert.Regexp(t, "(?s)^\\*\\*Plan: 1 to update.\\*\\*\n\n````diff\n.*\n````\n$", markdown)
	assert.Equal(t, 2, strings.Count(markdown, "````"))
}

func TestAzureThatCannotBeReadIsAnErrorAndNoPlan(t *testing.T) {
	r := newRig(t)
	fault, err := sim.AddFault(azuresim.Fault{Path: r.cluster, Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
	require.NoError(t, err)
	defer sim.ClearFaults(fault.ID)
	o := r.run(r.flavor("aks"), "plan", "-f", "-")
	assert.Equal(t, outcome{code: 2, stderr: o.stderr}, o)
	assert.Regexp(t, "standard input:2: Cluster default/shop: .*AuthorizationFailed", o.stderr)
}

func TestAnAdoptionOfAClusterThatIsMissingIsRefused(t *testing.T) {
	r := newRig(t)
	p := r.plan(r.flavor("aks", "spec:\n  version:", "spec:\n  adoption: Observe\n  version:"))
	require.Len(t, p.Changes, 1)
	assert.Equal(t, plan.Refuse, p.Changes[0].Action)
	assert.Contains(t, p.Changes[0].Reason, "does not exist")
}

func TestManifestsThatLackAPartOfTheirClusterAreNamed(t *testing.T) {
	r := newRig(t)
	for manifests, message := range map[string]string{
		"": "standard input: there is no Cluster among its 0 objects",
		r.flavor("aks", "kind: Cluster\nmetadata:\n  name: \"shop", "kind: Cluster\nmetadata:\n  name: \"other"): "standard input:34: MachinePool default/shop-system: its Cluster shop is not among the manifests",
		r.flavor("aks", "kind: AKSControlPlane\n    name: \"shop", "kind: AKSControlPlane\n    name: \"other"):   "standard input:2: Cluster default/shop: it names AKSControlPlane other",
	} {
		for _, verb := range []string{"plan", "check"} {
			o := r.run(manifests, verb, "-f", "-")
			assert.Equal(t, 2, o.code)
			assert.Contains(t, o.stderr, message)
		}
	}
}

func TestHelpAndCompletion(t *testing.T) {
	r := newRig(t)
	for _, verb := range []string{"import", "plan", "check"} {
		assert.Regexp(t, "Examples:\n(?s:.*)capstan "+verb, r.run("", verb, "--help").stdout)
	}
	assert.Contains(t, r.run("", "completion", "bash").stdout, "__start_capstan")
	assert.Contains(t, r.run("", "__complete", "plan", "--output", "").stdout, "markdown")
	assert.Equal(t, 2, r.run("", "plan", "-f", "-", "-o", "xml").code)
}
