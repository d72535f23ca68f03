package preserve

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Group is the machines that share a cap: those of a MachinePool, a MachineDeployment or a lone MachineSet.
type Group struct {
	Namespace, Cluster string
	// Label and Name are the label that the group's Machines carry, and its value.
	Label, Name string
}

// GroupOf returns a Machine's group. There is none unless it is a CapstanMachine that something would replace.
// Control plane machines have none, since only their own controller can remove one without risking etcd's quorum.
func GroupOf(machine *clusterv1.Machine) (Group, bool) {
	if machine.Spec.InfrastructureRef.Kind != infrav1.CapstanMachineKind || util.IsControlPlaneMachine(machine) {
		return Group{}, false
	}
	for _, label := range []string{clusterv1.MachinePoolNameLabel, clusterv1.MachineDeploymentNameLabel, clusterv1.MachineSetNameLabel} {
		if name := machine.Labels[label]; name != "" {
			return Group{Namespace: machine.Namespace, Cluster: machine.Spec.ClusterName, Label: label, Name: name}, true
		}
	}
	return Group{}, false
}

// Key returns the group as a work queue's key.
func (g Group) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: g.Namespace, Name: g.Cluster + ":" + g.Label + "=" + g.Name}
}

// GroupAt is the reverse of Key.
func GroupAt(key types.NamespacedName) Group {
	cluster, selector, _ := strings.Cut(key.Name, ":")
	label, name, _ := strings.Cut(selector, "=")
	return Group{Namespace: key.Namespace, Cluster: cluster, Label: label, Name: name}
}

func (g Group) isPool() bool { return g.Label == clusterv1.MachinePoolNameLabel }

func (g Group) selector() client.MatchingLabels {
	return client.MatchingLabels{clusterv1.ClusterNameLabel: g.Cluster, g.Label: g.Name}
}
