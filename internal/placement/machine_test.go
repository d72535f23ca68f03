package placement

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
)

func TestPlacement(t *testing.T) {
	owner := func(label, value, failureDomain string) *clusterv1.Machine {
		return &clusterv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{label: value}},
			Spec:       clusterv1.MachineSpec{ClusterName: "prod", FailureDomain: failureDomain},
		}
	}
	worker, zonedWorker := owner(clusterv1.MachineDeploymentNameLabel, "web", ""), owner(clusterv1.MachineDeploymentNameLabel, "web", "2")
	type spec = infrav1.CapstanMachineSpec
	for name, test := range map[string]struct {
		edit      func(*spec)
		machine   *clusterv1.Machine
		zone, set string
	}{
		"a deployment's machine joins its set":         {machine: worker, set: "web-md"},
		"a control plane's set has the Cluster's name": {machine: owner(clusterv1.MachineControlPlaneLabel, "", ""), set: "prod-cp"},
		"a failure domain replaces the set":            {machine: zonedWorker, zone: "2"},
		"a lone Machine has no set":                    {machine: owner("app", "x", "")},
		"Spot stays out of the set":                    {machine: worker, edit: func(s *spec) { s.Spot = &infrav1.MachineSpot{} }},
		"the set can be declined":                      {machine: worker, edit: func(s *spec) { s.Placement = infrav1.MachinePlacementNoAvailabilitySet }},
		"a contradiction is kept for validation":       {machine: zonedWorker, edit: func(s *spec) { s.Placement = infrav1.MachinePlacementAvailabilitySet }, zone: "2", set: "web-md"},
		"a stamped machine needs no Machine":           {edit: func(s *spec) { s.AvailabilitySetName = "pool-set" }, set: "pool-set"},
		"a machine's own zone outranks its owner's":    {machine: zonedWorker, edit: func(s *spec) { s.Zone = "3" }, zone: "3"},
	} {
		object := &infrav1.CapstanMachine{}
		if test.edit != nil {
			test.edit(&object.Spec)
		}
		place := Of(object, test.machine)
		assert.Equal(t, []string{test.zone, test.set}, []string{place.Zone, place.AvailabilitySet}, name)
	}
}

func TestExactlyTheLimitOfMachinesGetsAPlaceInASet(t *testing.T) {
	machines := make([]infrav1.CapstanMachine, compute.MaxVMsInAvailabilitySet+6)
	for i := range machines {
		machines[i].Name = fmt.Sprintf("m-%d", i)
		machines[i].CreationTimestamp = metav1.Unix(int64(i/50), 0)
		machines[i].Status.AvailabilitySetName = "web-md"
	}
	machines[0].Status.AvailabilitySetName = "other-md"
	machines[len(machines)-1].Spec.ProviderID = "azure:///the-youngest-has-a-vm"

	placed := 1
	for i := 1; i < len(machines)-1; i++ {
		if PlacesTaken(&machines[i], "web-md", machines) < compute.MaxVMsInAvailabilitySet {
			placed++
		}
	}
	assert.Equal(t, compute.MaxVMsInAvailabilitySet, placed)
}
