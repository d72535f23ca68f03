package aksmachinepool

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

// meddledRig is a running rig whose PUTs can be changed on their way.
type meddledRig struct {
	*rig
	*azuretest.Meddler
}

func newMeddledRig(t *testing.T, spec string) meddledRig {
	r := meddledRig{rig: runningRig(t, 1, spec)}
	r.Meddler = &azuretest.Meddler{Next: r.sim.Client()}
	r.move("workers")
	r.requireReady("workers")
	return r
}

// move loses the manager's memory and a pool's status, as clusterctl move does.
func (r meddledRig) move(name string) {
	r.restart()
	r.Accounts.Azure = azure.NewConnector(azure.Settings{
		SyncPeriod: r.SyncPeriod, PollInterval: r.PollInterval, RateFactor: 1000, Clock: r.clock, Transport: r.Meddler,
	})
	pool := r.pool(name)
	pool.Status = infrav1.AKSMachinePoolStatus{}
	require.NoError(r, r.api.Status().Update(r.Context(), pool))
}

// requireSettled shows that a pool is Ready after so many writes, reports a text, and rests, after a move too.
func (r meddledRig) requireSettled(name string, writes int, reported string) {
	r.Helper()
	r.requireReady(name)
	r.passes(2)
	assert.Len(r, r.writes(), writes)
	r.requireAtRest(name)
	r.move(name)
	r.requireReady(name)
	assert.Empty(r, r.writes())
	if says := r.says(name, infrav1.AzureDiffersCondition); reported == "" {
		assert.Empty(r, says)
		assert.NotContains(r, r.pool(name).Annotations, infrav1.UnconfirmedWritesAnnotation)
	} else {
		assert.Contains(r, says, "True ValueNotKept")
		assert.Contains(r, says, reported)
	}
}

func (r meddledRig) changeInAzure(value any, path ...string) {
	var body azuretest.Body
	require.NoError(r, json.Unmarshal([]byte(r.inAzure("workers")), &body))
	body.Set(value, path...)
	encoded, err := json.Marshal(body)
	require.NoError(r, err)
	r.admin(http.MethodPut, aks.PoolID(clusterID, "workers"), string(encoded))
}

func setting(value any, path string) func(azuretest.Body) {
	return func(body azuretest.Body) { body.Set(value, strings.Split("properties."+path, ".")...) }
}

func TestWhatAzureDoesNotKeepOfAPoolSettles(t *testing.T) {
	for field, test := range map[string]struct {
		before, edit string
		change       func(azuretest.Body)
	}{
		"tags.team":                {"", "{tags: {team: a}}", setting("policy", "tags.team")},
		"tags.old":                 {"tags: {old: a}", "{tags: null}", setting("a", "tags.old")},
		"nodeLabels.tier":          {"", "{nodeLabels: {tier: web}}", setting(nil, "nodeLabels.tier")},
		"nodeTaints":               {"", "{nodeTaints: [{key: a, value: b, effect: NoSchedule}]}", setting([]any{}, "nodeTaints")},
		"upgradeSettings.maxSurge": {"", `{upgrade: {maxSurge: "50%"}}`, setting("33%", "upgradeSettings.maxSurge")},
		"scaleDownMode":            {"", "{patch: {properties: {scaleDownMode: Deallocate}}}", setting("Delete", "scaleDownMode")},
		`"maxCount":4`:             {"", "{autoscaling: {minCount: 1, maxCount: 9}}", setting(int64(4), "maxCount")},
		"autoscaling: unset": {"", "{autoscaling: {minCount: 1, maxCount: 9}}", func(body azuretest.Body) {
			for _, name := range []string{"enableAutoScaling", "minCount", "maxCount"} {
				body.Set(nil, "properties", name)
			}
		}},
	} {
		t.Run(field, func(t *testing.T) {
			r := newMeddledRig(t, test.before)
			r.Rewrite("/workers", test.change)
			r.edit("workers", test.edit)
			r.requireSettled("workers", 1, field)
		})
	}
}

func TestAPoolSettingThatOnlyALaterReadShowsDroppedSettlesToo(t *testing.T) {
	r := newMeddledRig(t, "")
	r.RewriteQuietly("/workers", setting(nil, "nodeLabels.tier"))
	r.edit("workers", "{nodeLabels: {tier: web}}")
	r.requireSettled("workers", 3, "nodeLabels.tier")
}

func TestAPolicyThatStampsEachWriteOfAPoolCostsNone(t *testing.T) {
	r := newMeddledRig(t, "")
	stamps := 0
	r.Rewrite("/batch", func(body azuretest.Body) { stamps++; body.Set(fmt.Sprint(stamps), "properties", "tags", "stamp") })
	r.addPool("batch", 1, "tags: {stamp: mine}")
	r.requireSettled("batch", 1, "tags.stamp")

	r.scale("batch", 2)
	r.requireSettled("batch", 1, "tags.stamp")

	r.admin(http.MethodPut, clusterID, r.upgradedControlPlane("1.34.3"))
	r.patch(&clusterv1.MachinePool{}, "batch", "spec: {template: {spec: {version: v1.34.3}}}")
	r.clock.Step(r.SyncPeriod)
	r.requireSettled("batch", 1, "tags.stamp")
	assert.Contains(t, r.inAzure("batch"), `"currentOrchestratorVersion":"1.34.3"`)

	r.edit("batch", "{tags: null}")
	r.Rewrite("", nil)
	r.requireSettled("batch", 1, "")
}

// upgradedControlPlane returns the body that gives the managed cluster another version, and says so on its object.
func (r meddledRig) upgradedControlPlane(version string) string {
	r.patch(&infrav1.AKSControlPlane{}, clusterName, "status: {versions: [{version: v"+version+"}]}")
	var body azuretest.Body
	require.NoError(r, json.Unmarshal([]byte(r.admin(http.MethodGet, clusterID, "")), &body))
	body.Set(nil, "properties", "agentPoolProfiles")
	body.Set(version, "properties", "kubernetesVersion")
	encoded, err := json.Marshal(body)
	require.NoError(r, err)
	return string(encoded)
}

func TestAPoolVersionThatAzureDoesNotKeepIsSentOnce(t *testing.T) {
	r := newMeddledRig(t, "")
	r.admin(http.MethodPut, clusterID, r.upgradedControlPlane("1.34.3"))
	r.RewriteQuietly("/workers", setting("1.34.2", "orchestratorVersion"))
	r.patch(&clusterv1.MachinePool{}, "workers", "spec: {template: {spec: {version: v1.34.3}}}")
	r.clock.Step(r.SyncPeriod)
	r.requireSettled("workers", 1, "orchestratorVersion")
}

// oldImage accepts an upgrade of the node image and does nothing.
type oldImage struct {
	next      *http.Client
	swallowed int
}

func (o *oldImage) Do(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/upgradeNodeImageVersion") {
		o.swallowed++
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody, Header: http.Header{}, Request: request}, nil
	}
	return o.next.Do(request)
}

func TestANodeImageUpgradeWithoutEffectWaitsForTheNextImage(t *testing.T) {
	r := runningRig(t, 1, "")
	transport := &oldImage{next: r.sim.Client()}
	publish := func() {
		require.NoError(t, r.sim.Act(azuresim.Action{Action: azuresim.PublishNodeImage, ID: clusterID}))
		r.restart()
		r.Accounts.Azure = azure.NewConnector(azure.Settings{PollInterval: r.PollInterval, RateFactor: 1000, Clock: r.clock, Transport: transport})
		r.pass()
		r.clock.Step(imagePeriods * r.SyncPeriod)
		r.passes(6)
	}
	publish()
	r.edit("workers", "{minimumNodeImageVersion: "+r.pool("workers").Status.NodeImage.Latest+"}")
	r.requireReady("workers")
	r.requireAtRest("workers")
	assert.Equal(t, 1, transport.swallowed)
	assert.Contains(t, r.says("workers", infrav1.AzureDiffersCondition), "nodeImageVersion")

	publish()
	assert.Equal(t, 2, transport.swallowed)
}

func TestAPoolsDriftIsCorrectedEveryTimeBesideASettledDifference(t *testing.T) {
	r := newMeddledRig(t, "")
	r.Rewrite("/workers", setting("policy", "tags.stamp"))
	r.edit("workers", "{tags: {stamp: mine}, nodeLabels: {tier: web}, autoscaling: {minCount: 1, maxCount: 9}, patch: {properties: {tags: {cost: a}}}}")
	r.requireSettled("workers", 1, "tags.stamp")
	for range 5 {
		r.changeInAzure("other", "properties", "nodeLabels", "tier")
		r.changeInAzure(int64(4), "properties", "maxCount")
		r.changeInAzure(nil, "properties", "tags", "cost")
		r.clock.Step(r.SyncPeriod)
		r.requireReady("workers")
		for _, want := range []string{`"tier":"web"`, `"maxCount":9`, `"cost":"a"`} {
			require.Contains(t, r.inAzure("workers"), want)
		}
	}
}

func TestAPoolsTagKeysThatDifferOnlyInCaseAreOneTag(t *testing.T) {
	r := newMeddledRig(t, "")
	r.addPool("batch", 1, "{tags: {Team: a, team: b, cost: a}, patch: {properties: {tags: {Cost: b}}}}")
	r.requireSettled("batch", 1, "tags.Team")
	assert.Contains(t, r.inAzure("batch"), `"Cost":"b"`)
	assert.NotContains(t, r.inAzure("batch"), `"cost"`)
}
