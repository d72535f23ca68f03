package capstanmachineset

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func (r *rig) editSet(change func(*infrav1.CapstanMachineSetSpec)) {
	edit(r, workers, &infrav1.CapstanMachineSet{}, func(set *infrav1.CapstanMachineSet) { change(&set.Spec) })
}

func (r *rig) staying(names []string) (count int32) {
	for _, name := range names {
		if r.machine(name).DeletionTimestamp.IsZero() {
			count++
		}
	}
	return count
}

func TestAShapeThatCannotBootReplacesNothingAndHoldsNoScaleDown(t *testing.T) {
	t.Parallel()
	theirs := azure.ID(azuretest.SubscriptionID, "theirs", "Microsoft.Compute/capacityReservationGroups", "a")
	patch := func(text string) *runtime.RawExtension { return &runtime.RawExtension{Raw: []byte(text)} }
	for message, spoil := range map[string]func(*rig, *infrav1.CapstanMachineShape){
		"has no image": func(r *rig, _ *infrav1.CapstanMachineShape) {
			r.editPool(func(pool *clusterv1.MachinePoolSpec) { pool.Template.Spec.Version = "v1.34.99" })
		},
		"boots only V2": func(_ *rig, s *infrav1.CapstanMachineShape) { s.VMSize = "Standard_D2s_v6" },
		"no scale sets": func(_ *rig, s *infrav1.CapstanMachineShape) {
			s.Patch = patch(`{"properties":{"virtualMachineScaleSet":{}}}`)
		},
		"capacityReservationGroup.id: CapstanIdentity test does not allow resource group theirs": func(_ *rig, s *infrav1.CapstanMachineShape) {
			s.Patch = patch(`{"properties":{"capacityReservation":{"capacityReservationGroup":{"id":"` + theirs + `"}}}}`)
		},
		"networkSecurityGroup.id: CapstanIdentity test does not allow resource group theirs": func(_ *rig, s *infrav1.CapstanMachineShape) {
			s.Network.Patch = patch(`{"properties":{"networkSecurityGroup":{"id":"` + theirs + `"}}}`)
		},
	} {
		t.Run(message, func(t *testing.T) {
			r := rigInZones(t, 2)
			names, identity := r.start(), &infrav1.CapstanIdentity{}
			require.NoError(t, r.api.Get(t.Context(), client.ObjectKey{Name: azuretest.Identity(r.sim).Name}, identity))
			identity.Spec.AllowedResourceGroups = []string{"prod"}
			require.NoError(t, r.api.Update(t.Context(), identity))
			r.editSet(func(set *infrav1.CapstanMachineSetSpec) {
				set.Rollout.MaxUnavailable = new(intstr.FromInt32(2))
				spoil(r, set.Machine)
			})
			require.ErrorContains(t, r.try(), message)
			assert.Len(t, r.infras(), 2)
			assert.EqualValues(t, 2, r.staying(names))

			r.setReplicas(1)
			_ = r.try()
			assert.EqualValues(t, 1, r.staying(names))
		})
	}
}

func TestSpelledOutDefaultsAndTagsReplaceNothing(t *testing.T) {
	r := rigInZones(t, 2)
	names := r.start()
	r.editSet(func(set *infrav1.CapstanMachineSetSpec) {
		set.Tags = infrav1.Tags{"team": "search"}
		set.Machine.OSDisk.StorageAccountType, set.Machine.Network.AcceleratedNetworking = "Premium_LRS", new(true)
	})
	assert.True(t, conditions.IsTrue(r.pass(), infrav1.ReadyCondition))
	assert.Len(t, r.infras(), 2)

	// While the size cannot be looked up, nothing is replaced and the set still shrinks.
	r.editSet(func(set *infrav1.CapstanMachineSetSpec) { set.Machine.OSDisk.StorageAccountType = "StandardSSD_LRS" })
	connected := r.Accounts.Azure
	r.Accounts.Azure = azure.NewConnector(azure.Settings{})
	_, err := r.sim.AddFault(azuresim.Fault{Method: http.MethodGet, Path: "/skus", Effect: "reject"})
	require.NoError(t, err)
	r.setReplicas(1)
	require.Error(t, r.try())
	assert.Len(t, r.infras(), 2)
	assert.EqualValues(t, 1, r.staying(names))

	r.Accounts.Azure = connected
	assert.True(t, conditions.IsTrue(r.pass(), clusterv1.RollingOutCondition))
}
