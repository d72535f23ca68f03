package aksmachinepool

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
)

func TestARefusedChangeOfAPoolHoldsBackNoOther(t *testing.T) {
	type change struct {
		make func(meddledRig)
		// shows is in the request that makes the change, and afterwards in the pool.
		shows string
	}
	count := change{func(r meddledRig) { r.scale("workers", 3) }, `"count":3`}
	labels := change{func(r meddledRig) { r.edit("workers", "{nodeLabels: {team: search}}") }, `"team":"search"`}
	autoscaler := change{func(r meddledRig) { r.edit("workers", "{autoscaling: {minCount: 1, maxCount: 7}}") }, `"maxCount":7`}
	version := change{func(r meddledRig) {
		r.admin(http.MethodPut, clusterID, r.upgradedControlPlane("1.34.3"))
		r.patch(&clusterv1.MachinePool{}, "workers", "spec: {template: {spec: {version: v1.34.3}}}")
	}, `"orchestratorVersion":"1.34.3"`}
	image := change{func(r meddledRig) {
		r.play(azuresim.Action{Action: azuresim.PublishNodeImage, ID: clusterID})
		r.edit("workers", "{minimumNodeImageVersion: 202512.02.0}")
	}, "202512.02.0"}

	for name, test := range map[string]struct{ refused, others []change }{
		"the count":               {[]change{count}, []change{labels, version}},
		"a setting":               {[]change{labels}, []change{count, version}},
		"the version":             {[]change{version}, []change{count, labels, image}},
		"the autoscaler":          {[]change{autoscaler}, []change{labels}},
		"what goes with it":       {[]change{labels}, []change{autoscaler}},
		"the count and a setting": {[]change{count, labels}, []change{version}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newMeddledRig(t, "")
			var texts []string
			for _, refused := range test.refused {
				refused.make(r)
				texts = append(texts, refused.shows)
			}
			r.Refuse(texts...)
			r.clock.Step(r.SyncPeriod)
			r.until("workers", infrav1.ReadyCondition, "False AzureRefused", "RequestDisallowedByPolicy")
			for _, other := range test.others {
				other.make(r)
			}
			r.clock.Step(r.SyncPeriod)
			r.passes(enoughPasses)
			for _, other := range test.others {
				assert.Contains(t, r.inAzure("workers"), other.shows)
			}
			assert.Contains(t, r.says("workers", infrav1.ReadyCondition), "False AzureRefused")

			r.Refusals()
			r.calls(false)
			r.passes(10)
			assert.LessOrEqual(t, r.Refusals(), 2, "each write backs off")
			assert.LessOrEqual(t, len(r.calls(false)), 10, "and so do the reads before it")
			assert.Equal(t, 1, strings.Count(r.events(), "Warning AzureRefused"))

			r.Refuse()
			r.clock.Step(r.SyncPeriod)
			r.requireReady("workers")
			assert.Contains(t, r.inAzure("workers"), texts[0])
			assert.Contains(t, r.events(), "Normal Resolved AzureRefused")
		})
	}
}
