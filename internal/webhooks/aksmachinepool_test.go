package webhooks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/manager"
)

func TestAKSPoolUpdateSaysWhatItWillDo(t *testing.T) {
	shape := infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5", Zones: []infrav1.Zone{"1", "2", "3"}}
	hash, err := aks.ShapeHash(shape)
	require.NoError(t, err)
	before := &infrav1.AKSMachinePool{
		Spec: infrav1.AKSMachinePoolSpec{Machine: &shape, ProviderIDList: []string{"a", "b", "c"}},
		Status: infrav1.AKSMachinePoolStatus{Pools: []infrav1.AKSAgentPoolStatus{
			{Name: "workers", Count: new(int32(3)), Zones: shape.Zones, Shape: hash},
		}},
	}
	same := &infrav1.AKSMachineTemplate{ObjectMeta: metav1.ObjectMeta{Name: "same"}}
	same.Spec.Template.Spec = shape
	planner := aksPoolPlanner{reader: fake.NewClientBuilder().WithScheme(manager.Scheme()).WithObjects(same).Build()}

	for name, c := range map[string]struct {
		edit func(*infrav1.AKSMachinePoolSpec)
		want []string
	}{
		"a label":           {edit: func(s *infrav1.AKSMachinePoolSpec) { s.NodeLabels = map[string]infrav1.AKSLabelValue{"a": "b"} }},
		"letter case":       {edit: func(s *infrav1.AKSMachinePoolSpec) { s.Machine.VMSize = "standard_d4s_v5" }},
		"an equal template": {edit: func(s *infrav1.AKSMachinePoolSpec) { s.Machine, s.TemplateRef.Name = nil, "same" }},
		"fewer zones": {
			edit: func(s *infrav1.AKSMachinePoolSpec) { s.Machine.Zones = []infrav1.Zone{"2"} },
			want: []string{"replaces 3 nodes", "podDisruptionBudgets: Respect", "Zones dropped: 1, 3."},
		},
		"in batches": {
			edit: func(s *infrav1.AKSMachinePoolSpec) {
				s.Machine.VMSize, s.Replacement.MaxSurge = "Standard_D8s_v5", new(intstr.FromString("50%"))
			},
			want: []string{"replaces 3 nodes", "drained in batches of 2 under"},
		},
		"a template that is not there yet": {
			edit: func(s *infrav1.AKSMachinePoolSpec) { s.Machine, s.TemplateRef.Name = nil, "new" },
			want: []string{"replaces 3 nodes", "once AKSMachineTemplate new exists"},
		},
		"a weaker policy": {
			edit: func(s *infrav1.AKSMachinePoolSpec) {
				s.Deletion.PodDisruptionBudgets = infrav1.PodDisruptionBudgetsIgnore
			},
			want: []string{"weakens", "3 nodes", "podDisruptionBudgets: Ignore"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			after := before.DeepCopy()
			c.edit(&after.Spec)
			warnings, err := planner.ValidateUpdate(t.Context(), before, after)
			require.NoError(t, err)
			require.Len(t, warnings, min(len(c.want), 1))
			for _, text := range c.want {
				assert.Contains(t, warnings[0], text)
			}
		})
	}
}

func TestAStoredBadPatchBlocksNoOtherEdit(t *testing.T) {
	good := &infrav1.AKSMachinePool{}
	bad := good.DeepCopy()
	bad.Spec.Patch = &runtime.RawExtension{Raw: []byte(`{"properties":{"count":3}}`)}
	_, err := aksPoolPlanner{}.ValidateUpdate(t.Context(), good, bad)
	require.ErrorContains(t, err, "set the MachinePool's replicas")
	_, err = aksPoolPlanner{}.ValidateUpdate(t.Context(), bad, bad)
	require.NoError(t, err)
}

func TestTheReplacementWarningNamesOnlyZonesThatAreDropped(t *testing.T) {
	const inherited = `["availabilityZones","osDiskSizeGB"]`
	for name, test := range map[string]struct {
		inherited      string
		domains        []string
		zones          []infrav1.Zone
		dropped, keeps string
	}{
		"Capstan's own pool":         {dropped: "1, 2"},
		"with failure domains":       {domains: []string{"1", "2"}},
		"with fewer failure domains": {domains: []string{"1"}, dropped: "2"},
		"an adopted pool":            {inherited: inherited, keeps: "availabilityZones, osDiskSizeGB"},
		"adopted, with fewer zones":  {inherited: inherited, zones: []infrav1.Zone{"2"}, dropped: "1", keeps: "osDiskSizeGB"},
	} {
		machinePool := &clusterv1.MachinePool{ObjectMeta: metav1.ObjectMeta{Name: "workers"}, Spec: clusterv1.MachinePoolSpec{FailureDomains: test.domains}}
		before := &infrav1.AKSMachinePool{
			ObjectMeta: metav1.ObjectMeta{
				Annotations:     map[string]string{infrav1.InheritedFieldsAnnotation: test.inherited},
				OwnerReferences: []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachinePool", Name: "workers"}},
			},
			Status: infrav1.AKSMachinePoolStatus{Pools: []infrav1.AKSAgentPoolStatus{{Name: "workers", Zones: []infrav1.Zone{"1", "2"}}}},
		}
		after := before.DeepCopy()
		after.Spec.Machine = &infrav1.AKSMachineShape{VMSize: "Standard_D8s_v5", Zones: test.zones}
		planner := aksPoolPlanner{reader: fake.NewClientBuilder().WithScheme(manager.Scheme()).WithObjects(machinePool).Build()}
		warnings, err := planner.ValidateUpdate(t.Context(), before, after)
		require.NoError(t, err)

		following := func(start string) string {
			_, rest, _ := strings.Cut(warnings[0], start)
			text, _, _ := strings.Cut(rest, ".")
			return text
		}
		assert.Equal(t, test.dropped, following("Zones dropped: "), name)
		assert.Equal(t, test.keeps, following("the new size allows: "), name)
	}
}

func TestDeallocateIsWarnedOfAtApply(t *testing.T) {
	pool := &infrav1.AKSMachinePool{}
	pool.Spec.Patch = &runtime.RawExtension{Raw: []byte(`{"properties":{"scaleDownMode":"Deallocate"}}`)}
	warnings, err := aksPoolPlanner{}.ValidateCreate(t.Context(), pool)
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "scaleDownMode: Deallocate applies only")
}

func TestAWarningAboutOneNodeIsInTheSingular(t *testing.T) {
	before := &infrav1.AKSMachinePool{
		Spec:   infrav1.AKSMachinePoolSpec{Machine: &infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5"}, ProviderIDList: []string{"a"}},
		Status: infrav1.AKSMachinePoolStatus{Pools: []infrav1.AKSAgentPoolStatus{{Name: "system", Count: new(int32(1)), Shape: "old"}}},
	}
	after := before.DeepCopy()
	after.Spec.Machine.VMSize, after.Spec.Deletion.PodDisruptionBudgets = "Standard_D8s_v5", infrav1.PodDisruptionBudgetsIgnore
	planner := aksPoolPlanner{reader: fake.NewClientBuilder().WithScheme(manager.Scheme()).Build()}
	warnings, err := planner.ValidateUpdate(t.Context(), before, after)
	require.NoError(t, err)
	require.Len(t, warnings, 2)
	assert.Contains(t, warnings[0], "replaces 1 node of agent pool system. It is drained under")
	assert.Contains(t, warnings[1], "for 1 node from")
}
