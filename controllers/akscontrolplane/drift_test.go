package akscontrolplane

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

// requireSettled shows that the object is Ready after so many writes, reports a text, and rests, after a move too.
func (r *meddledRig) requireSettled(writes int, reported string) {
	r.Helper()
	r.requireReady()
	assert.Equal(r, writes, r.writes())
	version := r.object().ResourceVersion
	r.clock.Step(r.SyncPeriod)
	r.pass()
	assert.Equal(r, version, r.object().ResourceVersion)
	r.move()
	r.requireReady()
	assert.Zero(r, r.writes())
	if object := r.object(); reported == "" {
		assert.Nil(r, conditions.Get(object, infrav1.AzureDiffersCondition))
		assert.Empty(r, object.Status.Differences)
		assert.NotContains(r, object.Annotations, infrav1.UnconfirmedWritesAnnotation)
	} else {
		assert.Contains(r, conditions.GetMessage(object, infrav1.AzureDiffersCondition), reported)
		assert.Contains(r, strings.Join(object.Status.Differences, "\n"), reported)
	}
}

func setting(value any, path string) func(azuretest.Body) {
	return func(body azuretest.Body) { body.Set(value, strings.Split(path, ".")...) }
}

func proxied(noProxy string) string {
	return `{patch: {properties: {httpProxyConfig: {httpProxy: "http://me:hunter2@proxy.invalid/", noProxy: [` + noProxy + `]}}}}`
}

func TestAKSsOwnProxyExceptionsAreNoDrift(t *testing.T) {
	const field, path = "httpProxyConfig.noProxy", "properties.httpProxyConfig.noProxy"
	r := runningMeddledRig(t, proxied("b.invalid, a.invalid"))
	require.Contains(t, r.inAzure(), "konnectivity")
	r.requireSettled(0, field)

	r.changeInAzure(setting([]any{"a.invalid", "late.invalid", "b.invalid"}, path))
	r.requireSettled(0, field)
	r.edit(proxied("a.invalid, b.invalid, a.invalid"))
	r.requireSettled(0, field)

	r.changeInAzure(setting([]any{"a.invalid"}, path))
	r.requireSettled(1, field)
	assert.Contains(t, r.inAzure(), "b.invalid")

	r.edit(proxied("a.invalid, localhost"))
	r.requireSettled(1, field)
	assert.NotContains(t, r.inAzure(), "b.invalid")

	// AKS puts this one back.
	r.edit(proxied("a.invalid"))
	r.requireSettled(1, field)

	r.edit("{patch: {properties: {httpProxyConfig: {noProxy: null}}}}")
	r.requireSettled(1, "")
	assert.NotContains(t, r.inAzure(), "a.invalid")
}

func TestAProxyExceptionIsRemovedFromAClusterThatWasTakenBack(t *testing.T) {
	r := runningMeddledRig(t, proxied("b.invalid, a.invalid"))
	object := r.object()
	delete(object.Annotations, infrav1.AppliedFieldsAnnotation)
	require.NoError(t, r.api.Update(t.Context(), object))
	r.requireSettled(0, "noProxy")

	r.edit(proxied("a.invalid"))
	r.requireSettled(1, "noProxy")
	assert.NotContains(t, r.inAzure(), "b.invalid")
}

func TestAProxyExceptionIsRemovedAfterAFailedWrite(t *testing.T) {
	r := runningMeddledRig(t, proxied("b.invalid, a.invalid"))
	_, err := r.sim.AddFault(azuresim.Fault{Method: "PUT", Effect: azuresim.FailOperation, Times: 1})
	require.NoError(t, err)
	r.RewriteQuietly("/prod", setting([]any{"a.invalid", "b.invalid"}, "properties.httpProxyConfig.noProxy"))
	r.edit(proxied("a.invalid"))
	r.pass()
	r.Rewrite("", nil)
	r.requireSettled(2, "noProxy")
	assert.NotContains(t, r.inAzure(), "b.invalid")
}

func TestWhatAzureDoesNotKeepOfAClusterSettles(t *testing.T) {
	const window = `{maintenanceWindows: [{for: NodeOSUpgrades, frequency: Daily, startTime: "02:00", durationHours: 4}]}`
	for field, test := range map[string]struct {
		before, edit string
		change       func(azuretest.Body)
	}{
		"sku.tier": {"{}", "{tier: Standard}", setting("Free", "sku.tier")},
		"tags.new": {"{}", "{tags: {new: a}}", setting(nil, "tags.new")},
		"tags.old": {"{tags: {old: a}}", "{tags: null}", setting("a", "tags.old")},
		"authorizedIPRanges": {"{}", "{apiServer: {authorizedIPRanges: [192.0.2.0/24]}}",
			setting([]any{"198.51.100.0/24", "192.0.2.0/24"}, "properties.apiServerAccessProfile.authorizedIPRanges")},
		"httpProxy: differs":        {"{}", proxied(""), setting("http://other:hunter2@proxy.invalid/", "properties.httpProxyConfig.httpProxy")},
		"kubernetesVersion":         {"{}", "{version: v1.34.3}", setting("1.34.2", "properties.kubernetesVersion")},
		"maintenanceConfigurations": {"{}", window, setting(int64(6), "properties.maintenanceWindow.durationHours")},
	} {
		for mode, writes := range map[string]int{"at once": 1, "later": 3} {
			t.Run(field+" "+mode, func(t *testing.T) {
				r := runningMeddledRig(t, test.before)
				if r.Rewrite("", test.change); mode == "later" {
					r.RewriteQuietly("", test.change)
				}
				if field == "kubernetesVersion" {
					writes = 1
				}
				r.edit(test.edit)
				r.requireSettled(writes, field)
				assert.NotContains(t, fmt.Sprint(r.object().Status, r.object().Annotations), "hunter2")
			})
		}
	}
}

func TestASettledDifferenceHoldsBackNoUpgradeAndNoCorrection(t *testing.T) {
	r := runningMeddledRig(t, "{tags: {team: a}, patch: {tags: {cost: a}}}")
	stamps := 0
	r.Rewrite("/prod", func(body azuretest.Body) { stamps++; body.Set(fmt.Sprint(stamps), "tags", "stamp") })
	r.edit("{tags: {stamp: mine}}")
	r.requireSettled(1, "tags.stamp")

	r.edit("{version: v1.34.3}")
	r.requireSettled(1, "tags.stamp")
	assert.Contains(t, r.inAzure(), `"currentKubernetesVersion":"1.34.3"`)

	for _, change := range []func(azuretest.Body){setting("b", "tags.team"), setting(nil, "tags.cost"), setting("somebody's", "tags.stamp")} {
		for range 5 {
			r.changeInAzure(change)
			r.requireReady()
			require.Equal(t, 1, r.writes())
		}
	}
	assert.Contains(t, r.inAzure(), `"team":"a"`)
	assert.Contains(t, r.inAzure(), `"cost":"a"`)

	// Any other change tries the settled ones again, since it may be what they lacked.
	r.Rewrite("", nil)
	r.edit("{tier: Standard}")
	r.requireSettled(1, "")
}

func TestAPolicyThatRewritesANewClustersTagCostsNoWrite(t *testing.T) {
	r := newMeddledRig(t, "{tags: {stamp: mine}}")
	r.Rewrite("/prod", setting("policy", "tags.stamp"))
	r.requireSettled(1, "tags.stamp")
}

func TestDriftThatIsQuickerThanTheNextLookIsCorrected(t *testing.T) {
	r := runningMeddledRig(t, "{tags: {team: a}}")
	for range 3 {
		r.changeInAzure(setting("b", "tags.team"))
		r.pass()
		require.Contains(t, r.inAzure(), `"team":"a"`)
	}
	r.requireSettled(3, "")
}

func TestFoldedListsAndTagKeysCostNoWrite(t *testing.T) {
	r := newMeddledRig(t, `{apiServer: {authorizedIPRanges: [198.51.100.0/24, 192.0.2.0/24, 198.51.100.0/24]},
  tags: {Team: a, team: b, cost: a}, patch: {tags: {Cost: b, ENV: a, env: b}}}`)
	r.Rewrite("/prod", setting([]any{"192.0.2.0/24", "198.51.100.0/24"}, "properties.apiServerAccessProfile.authorizedIPRanges"))
	r.requireSettled(1, "tags.Team")
	assert.Contains(t, r.inAzure(), `"tags":{"Cost":"b","capstan-cluster":"team/prod","env":"b","team":"b"}`)
	assert.Len(t, r.object().Status.Differences, 2)
}

func TestAPatchedFieldThatAzureNeverReturnsIsReported(t *testing.T) {
	r := newMeddledRig(t, "{patch: {properties: {upgradeSettings: {overrideSettings: {forceUpgrade: true}}}}}")
	r.Rewrite("/prod", setting(nil, "properties.upgradeSettings"))
	r.requireSettled(1, "forceUpgrade")
}
