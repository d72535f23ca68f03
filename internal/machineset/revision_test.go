package machineset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

type manifest struct {
	set   infrav1.CapstanMachineSet
	pool  clusterv1.MachinePool
	shape *infrav1.CapstanMachineShape
}

func TestWhatOutdatesAMachine(t *testing.T) {
	machine := &infrav1.CapstanMachine{Spec: infrav1.CapstanMachineSpec{Version: "v1.34.2", Zone: "1"}}
	machine.Spec.VMSize = "Standard_D2s_v5"
	machine.Annotations = map[string]string{infrav1.BootstrapRefAnnotation: "KubeadmConfig/a"}

	tests := map[string]struct {
		change   func(*manifest)
		outdates bool
	}{
		"a size in another case":  {change: func(m *manifest) { m.shape.VMSize = "standard_d2s_v5" }},
		"a version without its v": {change: func(m *manifest) { m.pool.Spec.Template.Spec.Version = "1.34.2" }},
		"a missing template":      {change: func(m *manifest) { m.shape = nil }},
		"an added zone":           {change: func(m *manifest) { m.pool.Spec.FailureDomains = []string{"1", "2"} }},
		"the Secret's name":       {change: func(m *manifest) { m.pool.Spec.Template.Spec.Bootstrap.DataSecretName = ptr.To("a") }},
		"another size":            {outdates: true, change: func(m *manifest) { m.shape.VMSize = "Standard_D4s_v5" }},
		"another version":         {outdates: true, change: func(m *manifest) { m.pool.Spec.Template.Spec.Version = "v1.34.3" }},
		"another config":          {outdates: true, change: func(m *manifest) { m.pool.Spec.Template.Spec.Bootstrap.ConfigRef.Name = "b" }},
		"a dropped zone":          {outdates: true, change: func(m *manifest) { m.pool.Spec.FailureDomains = []string{"2"} }},
		"another placement":       {outdates: true, change: func(m *manifest) { m.set.Spec.Placement = "" }},
	}
	for name, test := range tests {
		m := manifest{shape: &infrav1.CapstanMachineShape{VMSize: "Standard_D2s_v5"}}
		m.set.Spec.Placement = infrav1.SetPlacementZones
		m.pool.Spec.Template.Spec.Version = "v1.34.2"
		m.pool.Spec.Template.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{Kind: "KubeadmConfig", Name: "a"}
		test.change(&m)
		assert.Equal(t, test.outdates, RevisionOf(&m.set, &m.pool, m.shape).Outdates(machine), name)
	}
}

func TestDefaultPlacement(t *testing.T) {
	set, pool, shape := &infrav1.CapstanMachineSet{}, &clusterv1.MachinePool{}, &infrav1.CapstanMachineShape{}
	assert.Equal(t, infrav1.SetPlacementAvailabilitySet, RevisionOf(set, pool, shape).Placement)
	assert.Equal(t, infrav1.SetPlacementZones, RevisionOf(set, pool, &infrav1.CapstanMachineShape{Spot: &infrav1.MachineSpot{}}).Placement)
	pool.Spec.FailureDomains = []string{"2"}
	assert.Equal(t, infrav1.SetPlacementZones, RevisionOf(set, pool, shape).Placement)
}
