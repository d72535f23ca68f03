package akscontrolplane

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func (r *meddledRig) setPoolVersion(version string) {
	r.patch(&clusterv1.MachinePool{}, "spec: {template: {spec: {version: "+version+"}}}")
}

func TestUpgradeTargetsComeFromAzure(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	r.edit("{version: v1.35.9}")
	r.until("False VersionNotOffered", "v1.34.3, v1.35.1")
	r.edit("{version: v1.37.1}")
	r.until("False MinorVersionSkipped", "v1.35, then v1.36, then v1.37.1")
	assert.Zero(t, r.writes())

	r.edit("{tier: Premium, supportPlan: AKSLongTermSupport}")
	r.requireSettled(2, "")
	assert.Equal(t, "v1.37.1", r.object().RunningVersion())
	assert.NotContains(t, r.lastPut(), "agentPoolProfiles")
}

func TestRollingOutLastsFromANewVersionUntilItRuns(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	rollingOut := func() string {
		found := conditions.Get(r.object(), clusterv1.RollingOutCondition)
		require.NotNil(t, found)
		return fmt.Sprintf("%s %s", found.Status, found.Reason)
	}
	assert.Equal(t, "False ControlPlaneSettled", rollingOut())

	r.edit("{version: v1.35.9}")
	r.until("False VersionNotOffered")
	assert.Equal(t, "True ControlPlaneOutdated", rollingOut())

	r.fault(azuresim.Fault{ID: "held", Method: http.MethodPut, Effect: azuresim.Hold})
	r.edit("{version: v1.35.1}")
	r.pass()
	r.pass()
	assert.Equal(t, "True ControlPlaneUpgrading", rollingOut())

	r.sim.ClearFaults("held")
	r.requireReady()
	assert.Equal(t, "False ControlPlaneSettled", rollingOut())

	r.edit("{version: v1.34.2}")
	r.pass()
	assert.Equal(t, "False ControlPlaneSettled", rollingOut(), "an older version is ignored")
}

func TestAnUnreadableUpgradeProfileHoldsBackNoOrdinaryUpgrade(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	r.fault(azuresim.Fault{Path: "/upgradeProfiles/", Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
	r.edit("{version: v1.36.0}")
	r.until("MinorVersionSkipped", "v1.35")
	r.edit("{version: v1.35.1}")
	r.requireSettled(1, "")
}

func TestAClusterOutOfSupportGoesUpWithItsPools(t *testing.T) {
	for name, test := range map[string]struct {
		from     string
		unlisted bool
		refused  int
	}{
		"a jump":                          {from: "v1.31.2"},
		"one minor":                       {from: "v1.34.2"},
		"one minor, with no version list": {from: "v1.34.2", unlisted: true, refused: 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := runningMeddledRig(t, "{version: "+test.from+"}")
			r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{OldMinorsLongTermOnly: true})
			if test.unlisted {
				r.fault(azuresim.Fault{Path: "/kubernetesVersions", Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
			}
			r.edit("{version: v1.36.1}")
			r.until("MinorVersionSkipped", "set spec.version to v1.35, then v1.36.1")
			r.edit("{version: v1.35.1}")
			r.until("False WaitingForPoolVersions", ": prod")
			assert.Equal(t, test.refused, r.writes())

			r.setPoolVersion("v1.35.1")
			r.requireSettled(1+test.refused, "")
			assert.Contains(t, r.inAzure(), `"currentOrchestratorVersion":"1.35.1"`)
			assert.Contains(t, r.events(), "together with all pools")
		})
	}
}

func TestAPoolThatNoManifestDeclaresIsNotUpgradedUnasked(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	r.admin(http.MethodPut, meddledCluster+"/agentPools/other", azuretest.Body{"properties": azuretest.Body{"mode": "User"}})
	r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{OldMinorsLongTermOnly: true})
	r.clock.Step(r.SyncPeriod)
	r.setPoolVersion("v1.35.1")
	r.edit("{version: v1.35.1}")
	r.until("WaitingForPoolVersions", ": other")
	assert.Zero(t, r.writes())
}

func TestAnUpgradeUnderAChannelWorksWhicheverWayAzureAnswers(t *testing.T) {
	for _, needsPools := range []bool{false, true} {
		t.Run(fmt.Sprint(needsPools), func(t *testing.T) {
			r := runningMeddledRig(t, "{autoUpgrade: {channel: patch}}")
			r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{AutoUpgradeNeedsPools: needsPools})
			r.setPoolVersion("v1.35.1")
			r.edit("{version: v1.35.1}")
			r.requireReady()
			assert.Equal(t, "v1.35.1", r.object().RunningVersion())
			assert.Equal(t, needsPools, strings.Contains(r.lastPut(), "agentPoolProfiles"))
		})
	}
}

// abort aborts an operation that a fault named held keeps running.
func (r *meddledRig) abort(id string) {
	require.NoError(r, r.sim.Settle(r.Context()))
	r.admin(http.MethodPost, id+"/abort", nil)
	r.sim.ClearFaults("held")
	r.clock.Step(r.SyncPeriod)
}

func TestAnAbortHoldsUntilTheManifestChangesOrTheUserResumes(t *testing.T) {
	for name, resume := range map[string]func(r *meddledRig, value string){
		"an edit": func(r *meddledRig, value string) { r.edit("{tags: {try: " + value + "}}") },
		"the annotation": func(r *meddledRig, value string) {
			r.patch(&infrav1.AKSControlPlane{}, "metadata: {annotations: {"+infrav1.ResumeAnnotation+": "+value+"}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := runningMeddledRig(t, "{tier: Standard}")
			require.NoError(t, r.sim.Act(azuresim.Action{Action: azuresim.AutoUpgrade, ID: meddledCluster, Version: "1.35.1", Hold: "held"}))
			r.abort(meddledCluster)
			r.until("False OperationAborted", infrav1.ResumeAnnotation)
			r.move()
			r.until("False OperationAborted")
			assert.Zero(t, r.writes())

			r.fault(azuresim.Fault{ID: "held", Method: http.MethodPut, Effect: azuresim.Hold})
			resume(r, "first")
			r.pass()
			require.Equal(t, 1, r.writes())
			r.abort(meddledCluster)
			r.until("False OperationAborted")
			assert.Zero(t, r.writes(), "the second abort holds too")

			resume(r, "second")
			r.requireSettled(1, "")
			assert.NotContains(t, r.object().Annotations, "capstan.cluster.x-k8s.io/aborted")
		})
	}
}

func TestCorrectingDriftDoesNotResumeAnAbortedPool(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	pool := meddledCluster + "/agentPools/prod"
	require.NoError(t, r.sim.Act(azuresim.Action{Action: azuresim.PublishNodeImage, ID: meddledCluster}))
	r.fault(azuresim.Fault{ID: "held", Method: http.MethodPost, Effect: azuresim.Hold})
	r.upgradeNodeImage(pool)
	r.abort(pool)
	r.requireReady()

	r.patch(&infrav1.CapstanCluster{}, "spec: {tags: {team: shop}}")
	r.until("False OperationAborted", "agent pool prod")
	assert.Zero(t, r.writes())
}

// upgradeNodeImage starts one as a caller that faults can hit.
func (r *meddledRig) upgradeNodeImage(poolID string) {
	acct, err := r.Accounts.For(r.Context(), meddledKey.Namespace, meddledKey.Name)
	require.NoError(r, err)
	managed, err := aks.For(acct.Session)
	require.NoError(r, err)
	_, err = managed.UpgradeNodeImage(r.Context(), aks.ClusterRef{Group: "prod", Name: "prod", OwnerTag: acct.OwnerTag},
		aks.Pool{ID: poolID, Name: "prod", OwnerTag: acct.OwnerTag, Owner: "prod"}, "")
	require.NoError(r, err)
}
