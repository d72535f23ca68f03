package capstanmachine

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
)

// joinWith makes the bootstrap data join with a token, as a config of some kind wrote it.
func (r *rig) joinWith(tokenID, configKind string) {
	secret := &corev1.Secret{}
	require.NoError(r.t, r.Client.Get(r.t.Context(), client.ObjectKey{Name: "bootstrap"}, secret))
	secret.Data["value"] = []byte("discovery:\n  bootstrapToken:\n    token: " + tokenID + ".0123456789abcdef\n")
	secret.OwnerReferences = []metav1.OwnerReference{{Kind: configKind, Name: "config", Controller: new(true)}}
	require.NoError(r.t, r.Client.Update(r.t.Context(), secret))
}

func (r *rig) issueToken(id string, life time.Duration) {
	require.NoError(r.t, r.guest.API.Create(r.t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "bootstrap-token-" + id},
		Data:       map[string][]byte{"expiration": []byte(r.clock.Now().Add(life).Format(time.RFC3339))},
	}))
}

func TestNoVMIsCreatedUntilItsJoinTokenIsRenewed(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"deleted":         func(*rig) {},
		"expired":         func(r *rig) { r.issueToken("oldold", -time.Minute) },
		"about to expire": func(r *rig) { r.issueToken("oldold", 4*time.Minute) },
		"out of sight":    func(r *rig) { r.issueToken("oldold", time.Hour); r.guest.Disconnected = true },
	} {
		r := newRig(t)
		r.joinWith("oldold", "KubeadmConfig")
		spoil(r)
		assert.Equal(t, infrav1.VMWaitingForJoinTokenReason, r.step(), name)
		assert.NotRegexp(t, "oldold|0123456789abcdef", conditions.GetMessage(r.scope.Object, infrav1.ReadyCondition), name)
		assert.Zero(t, r.writes(), name)

		r.guest.Disconnected = false
		r.issueToken("newnew", 15*time.Minute)
		r.joinWith("newnew", "KubeadmConfig")
		r.step()
		assert.Equal(t, infrav1.ReadyReason, r.step(), name)
		assert.NotContains(t, r.scope.Object.Annotations, joinTokenAnnotation)
	}
}

func TestTheFirstControlPlaneAndOtherProvidersWaitForNoToken(t *testing.T) {
	r := newRig(t)
	r.guest.Disconnected = true
	r.joinWith("oldold", "KThreesConfig")
	assert.Equal(t, infrav1.ProvisioningReason, r.step())

	r.joinWith("oldold", "KubeadmConfig")
	r.scope.Object, r.scope.vmName = machineInSet("founder"), "founder"
	r.scope.Object.Labels[clusterv1.MachineControlPlaneLabel] = ""
	r.scope.account.CapstanCluster.Status.Network.ControlPlaneSubnet = r.scope.account.CapstanCluster.Status.Network.NodeSubnet
	assert.Equal(t, infrav1.ProvisioningReason, r.step())
}

func TestAVMInAFullZoneIsRetriedOnlyWhileItsTokenLasts(t *testing.T) {
	r := newRig(t)
	r.behave(azuresim.Behaviour{FullZones: "/1$"})
	r.scope.Object.Spec.AvailabilitySetName, r.scope.Object.Spec.Zone = "", "1"
	r.issueToken("oldold", 15*time.Minute)
	r.joinWith("oldold", "KubeadmConfig")
	puts := func() int { return len(r.sim.Requests(azuresim.Filter{Caller: "manager", Method: http.MethodPut})) }
	r.step()
	before := puts()
	require.Equal(t, infrav1.VMFailedReason, r.step())
	require.Equal(t, before+1, puts())

	r.clock.Step(15 * time.Minute)
	r.issueToken("newnew", 15*time.Minute)
	r.joinWith("newnew", "KubeadmConfig")
	assert.Equal(t, infrav1.VMFailedReason, r.step())
	assert.Regexp(t, "delete the Machine.*ZonalAllocationFailed", conditions.GetMessage(r.scope.Object, infrav1.ReadyCondition))
	assert.Contains(t, r.scope.Object.Annotations, infrav1.JoinTokenLapsedAnnotation)
	assert.Equal(t, before+1, puts())
}
