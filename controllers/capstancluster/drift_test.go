package capstancluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/drift"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

// meddledRig is a rig whose PUTs can be changed on their way.
type meddledRig struct {
	*rig
	*azuretest.Meddler
}

func newMeddledRig(t *testing.T, spec infrav1.CapstanClusterSpec, tags infrav1.Tags) meddledRig {
	spec.Tags = tags
	r := meddledRig{rig: newRig(t, spec)}
	r.Meddler = &azuretest.Meddler{Next: r.sim.Client()}
	r.move()
	return r
}

// move loses the manager's memory and the object's status, as clusterctl move does.
func (r meddledRig) move() {
	r.restart(r.Client.Client)
	r.Accounts.Azure = azure.NewConnector(azure.Settings{
		SyncPeriod: r.SyncPeriod, PollInterval: r.PollInterval, RateFactor: 1000, Clock: r.clock, Transport: r.Meddler,
	})
	cluster := r.object()
	cluster.Status = infrav1.CapstanClusterStatus{}
	require.NoError(r, r.Client.Status().Update(r.Context(), cluster))
}

// requireSettled shows that the cluster is Ready and reports each text, and writes nothing later or after a move.
func (r meddledRig) requireSettled(texts ...string) {
	r.Helper()
	r.requireReady()
	r.writes()
	version := r.object().ResourceVersion
	r.later()
	assert.Equal(r, version, r.object().ResourceVersion)
	r.move()
	r.requireReady()
	assert.Empty(r, r.writes())
	if len(texts) == 0 {
		assert.Nil(r, conditions.Get(r.object(), infrav1.AzureDiffersCondition))
		assert.Subset(r, []string{"networkSecurityGroups/prod-nodes"}, slices.Collect(maps.Keys(drift.Load(r.object()))))
		return
	}
	r.requireProblem(infrav1.AzureDiffersCondition, infrav1.ValueNotKeptReason, texts...)
}

func (r meddledRig) requireEachWrittenOnce() {
	r.Helper()
	counts := map[string]int{}
	for _, write := range r.writes() {
		counts[write]++
		assert.Equal(r, 1, counts[write], write)
	}
	require.NotEmpty(r, counts)
}

func (r meddledRig) setTag(key string, value infrav1.TagValue) {
	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.Tags[key] = value })
}

func TestTagsThatPrivateDNSDropsDoNotHoldBackTheEndpoint(t *testing.T) {
	r := newMeddledRig(t, privateSpec(), infrav1.Tags{"Cost Center": "7", "app:tier": "web", "team": "a"})
	r.requireReady()
	r.requireEachWrittenOnce()
	assert.Equal(t, "apiserver.prod.capstan.internal", r.object().Spec.ControlPlaneEndpoint.Host)
	assert.JSONEq(t, `{`+ownerTagJSON+`, "team": "a"}`, r.field(zoneID, "tags"))
	assert.JSONEq(t, `"7"`, r.field(vnetID, "tags", "Cost Center"))
	assert.Equal(t, 1, strings.Count(r.events(), infrav1.ValueNotKeptReason))
	r.requireSettled("privateDnsZones/prod.capstan.internal", "virtualNetworkLinks/", "Cost Center", "app:tier")

	r.setTag("Cost Center", "8")
	r.requireReady()
	assert.NotContains(t, r.writes(), "PUT privatednszones/prod.capstan.internal")

	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.Tags = infrav1.Tags{"team": "a"} })
	r.requireSettled()
}

func TestPrivateDNSTakesFifteenTagsAndKeepsThoseThatItHas(t *testing.T) {
	tags := infrav1.Tags{}
	for i := range 20 {
		tags[fmt.Sprintf("b%02d", i)] = "x"
	}
	r := newMeddledRig(t, privateSpec(), tags)
	r.requireReady()
	r.requireEachWrittenOnce()
	assert.Len(t, r.read(zoneID)["tags"], 15)
	assert.JSONEq(t, `"team/prod"`, r.field(zoneID, "tags", azure.OwnerTagKey))

	r.setTag("a", "x")
	r.requireReady()
	assert.NotContains(t, r.writes(), "PUT privatednszones/prod.capstan.internal")
	r.requireSettled("a, b14, b15")

	r.edit(func(spec *infrav1.CapstanClusterSpec) { delete(spec.Tags, "b00") })
	r.requireReady()
	assert.JSONEq(t, `"x"`, r.field(zoneID, "tags", "a"))
	r.delete()
	r.requireGone()
}

func TestTagKeysThatDifferOnlyInCaseAreOneTag(t *testing.T) {
	r := newMeddledRig(t, privateSpec(), infrav1.Tags{"Team": "a", "team": "b", "TEAM": "c"})
	r.requireReady()
	r.requireEachWrittenOnce()
	assert.JSONEq(t, `{`+ownerTagJSON+`, "team": "b"}`, r.field(vnetID, "tags"))
	r.requireSettled("tags.Team", "tags.TEAM")
}

func TestAPolicyThatRewritesATagCostsNoWrite(t *testing.T) {
	r := newMeddledRig(t, privateSpec(), infrav1.Tags{"stamp": "mine", "team": "a"})
	stamps := 0
	r.Rewrite("", func(body azuretest.Body) { stamps++; body.Set(fmt.Sprint(stamps), "tags", "stamp") })
	r.requireReady()
	r.requireEachWrittenOnce()
	r.requireSettled("resourceGroups/prod", "virtualNetworks/prod-vnet", "loadBalancers/prod-apiserver", "privateDnsZones/", "tags.stamp")

	r.setTag("team", "b")
	r.requireReady()
	r.requireEachWrittenOnce()
	assert.JSONEq(t, `"b"`, r.field(vnetID, "tags", "team"))

	r.set(vnetID, `"somebody's"`, "tags", "stamp")
	r.later()
	assert.Equal(t, []string{"PUT virtualnetworks/prod-vnet"}, r.writes(), "Azure's value has changed")

	r.Rewrite("", nil)
	r.setTag("stamp", "new")
	r.requireSettled()
	assert.JSONEq(t, `"new"`, r.field(vnetID, "tags", "stamp"))
}

func TestWhatOnlyALaterReadShowsDroppedSettlesToo(t *testing.T) {
	for _, id := range []string{groupID, vnetID} {
		t.Run(shortName(id), func(t *testing.T) {
			r := newMeddledRig(t, publicSpec(), infrav1.Tags{"team": "a"})
			r.requireReady()
			r.RewriteQuietly(id, func(body azuretest.Body) { body.Set(nil, "tags", "cost") })
			r.setTag("cost", "7")
			r.requireSettled(`tags.cost: unset -> "7"`)
		})
	}
}

func TestDriftIsCorrectedEveryTimeBesideASettledDifference(t *testing.T) {
	r := newMeddledRig(t, publicSpec(), infrav1.Tags{"stamp": "mine", "team": "a"})
	r.Rewrite("", func(body azuretest.Body) { body.Set("policy", "tags", "stamp") })
	r.requireReady()
	for range 5 {
		r.set(groupID, `"b"`, "tags", "team")
		r.set(vnetID, `"b"`, "tags", "team")
		r.clock.Step(r.SyncPeriod)
		// The pass that makes the cluster Ready is the last before the next sync period.
		for r.pass(); !conditions.IsTrue(r.object(), infrav1.ReadyCondition); {
			r.pass()
			require.Less(t, len(r.sim.Requests(azuresim.Filter{})), 1000)
		}
		assert.JSONEq(t, `"a"`, r.field(groupID, "tags", "team"))
		assert.JSONEq(t, `"a"`, r.field(vnetID, "tags", "team"))
	}
}

func TestAFailedWriteSettlesNothing(t *testing.T) {
	r := newMeddledRig(t, publicSpec(), infrav1.Tags{"team": "a"})
	r.requireReady()
	r.Rewrite(vnetID, func(body azuretest.Body) { body.Set("a", "tags", "team") })
	r.fault(azuresim.Fault{Method: "PUT", Path: "prod-vnet", Effect: azuresim.FailOperation, Times: 1})
	r.setTag("team", "b")
	for passes := 0; r.sim.Faults()[0].Hits == 0; passes++ {
		require.Less(t, passes, enoughPasses)
		r.pass()
	}
	r.Rewrite("", nil)
	r.requireSettled()
	assert.JSONEq(t, `"b"`, r.field(vnetID, "tags", "team"))
}

// items returns the objects of a list among a body's properties.
func items(body azuretest.Body, list string) (all []azuretest.Body) {
	properties, _ := body["properties"].(map[string]any)
	found, _ := properties[list].([]any)
	for _, item := range found {
		object, _ := item.(map[string]any)
		all = append(all, object)
	}
	return all
}

func TestRewrittenPropertiesSettle(t *testing.T) {
	rules := publicSpec()
	rules.Network = &infrav1.Network{Managed: &infrav1.ManagedNetwork{NodeSubnet: infrav1.Subnet{
		SecurityRules: []infrav1.SecurityRule{{Name: "ssh", Priority: 200, Ports: []string{"22"}}},
	}}}
	for name, test := range map[string]struct {
		spec         infrav1.CapstanClusterSpec
		id, reported string
		change       func(azuretest.Body)
	}{
		"a rule is narrowed": {rules, nodeNSGID, "securityRules.capstan-rule-ssh.sourceAddressPrefix", func(body azuretest.Body) {
			items(body, "securityRules")[0].Set("VirtualNetwork", "properties", "sourceAddressPrefix")
		}},
		"a rule is dropped": {rules, nodeNSGID, "securityRules.capstan-rule-ssh: unset", func(body azuretest.Body) {
			body.Set([]any{}, "properties", "securityRules")
		}},
		"a probe is changed": {publicSpec(), balancerID, "probes.apiserver.requestPath", func(body azuretest.Body) {
			items(body, "probes")[0].Set("/healthz", "properties", "requestPath")
		}},
		"a record gains an address": {privateSpec(), "/A/apiserver", "aRecords", func(body azuretest.Body) {
			body.Set([]any{map[string]any(items(body, "aRecords")[0]), map[string]any{"ipv4Address": "192.0.2.1"}}, "properties", "aRecords")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newMeddledRig(t, test.spec, nil)
			r.Rewrite(test.id, test.change)
			r.requireReady()
			r.requireEachWrittenOnce()
			r.requireSettled(test.reported)
		})
	}
}

func TestAResourceThatCannotWorkAsAzureKeepsItIsNotReady(t *testing.T) {
	for list, test := range map[string]struct {
		spec infrav1.CapstanClusterSpec
		id   string
	}{
		"loadBalancingRules": {publicSpec(), balancerID},
		"securityRules":      {publicSpec(), controlPlaneNSGID},
		"publicIpAddresses":  {publicSpec(), "natGateways/prod-egress"},
		"aRecords":           {privateSpec(), "/A/apiserver"},
	} {
		t.Run(list, func(t *testing.T) {
			r := newMeddledRig(t, test.spec, nil)
			r.Rewrite(test.id, func(body azuretest.Body) { body.Set([]any{}, "properties", list) })
			r.settle()
			r.later()
			r.requireEachWrittenOnce()
			r.requireProblem(infrav1.ReadyCondition, infrav1.InfrastructureDiffersReason)
			r.requireProblem(infrav1.AzureDiffersCondition, infrav1.ValueNotKeptReason, list)

			r.Rewrite("", nil)
			cluster := r.object()
			delete(cluster.Annotations, infrav1.UnconfirmedWritesAnnotation)
			require.NoError(t, r.Client.Update(t.Context(), cluster))
			r.requireSettled()
		})
	}
}

func TestARuleWhoseDuplicatesAzureFoldsIsAsWanted(t *testing.T) {
	spec := publicSpec()
	spec.Network = &infrav1.Network{Managed: &infrav1.ManagedNetwork{NodeSubnet: infrav1.Subnet{
		SecurityRules: []infrav1.SecurityRule{{Name: "web", Priority: 200, Ports: []string{"80", "443", "80"}}},
	}}}
	r := newMeddledRig(t, spec, nil)
	r.Rewrite(nodeNSGID, func(body azuretest.Body) {
		items(body, "securityRules")[0].Set([]any{"443", "80"}, "properties", "destinationPortRanges")
	})
	r.requireReady()
	r.requireEachWrittenOnce()
	r.requireSettled()
}

func TestATagThatTheCloudProviderPutsBackIsReportedAndLeft(t *testing.T) {
	const nodeGroupID = networkID + "/networkSecurityGroups/prod-nodes"
	r := newMeddledRig(t, publicSpec(), infrav1.Tags{"env": "staging"})
	r.requireReady()
	r.setTag("env", "production")
	r.requireReady()
	r.later()
	assert.JSONEq(t, `"production"`, r.field(nodeGroupID, "tags", "env"))

	r.writes()
	r.set(nodeGroupID, `"staging"`, "tags", "env")
	r.later()
	assert.Empty(t, r.writes())
	r.requireSettled(`tags.env: "staging" -> "production" (Azure did not keep it, or the cloud provider`)

	r.set(nodeGroupID, `"somebody's"`, "tags", "env")
	r.later()
	assert.JSONEq(t, `"production"`, r.field(nodeGroupID, "tags", "env"), "any other value is drift")
	for range 4 {
		r.set(nodeGroupID, `null`, "tags", "env")
		r.later()
		assert.JSONEq(t, `"production"`, r.field(nodeGroupID, "tags", "env"), "the cloud provider removes no tag")
	}

	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.Tags = nil })
	r.requireSettled()
	assert.NotContains(t, r.object().Annotations, infrav1.UnconfirmedWritesAnnotation)
}
