package ignored

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// defaultNodeDeletionTimeout is what Cluster API's webhook writes into every MachinePool.
const defaultNodeDeletionTimeout = 10

// Deallocate says what comes of scaleDownMode: Deallocate.
const Deallocate = "scaleDownMode: Deallocate applies only to nodes that AKS removes by itself, as its autoscaler does. " +
	"When replicas fall or a Machine is deleted, Capstan drains that node and deletes it"

// InMachinePool finds what has no effect on any kind of pool. Cluster API copies none of it to a pool's Machines.
func InMachinePool(pool *clusterv1.MachinePool) []string {
	var found findings
	const in = "MachinePool spec.template.spec."
	spec, domains := pool.Spec.Template.Spec, pool.Spec.FailureDomains
	found.add(ptr.Deref(spec.Deletion.NodeDrainTimeoutSeconds, 0) != 0,
		in+"deletion.nodeDrainTimeoutSeconds: set the AKSMachinePool's or CapstanMachineSet's spec.deletion.podDisruptionBudgets to IgnoreAfter")
	found.add(ptr.Deref(spec.Deletion.NodeVolumeDetachTimeoutSeconds, 0) != 0,
		in+"deletion.nodeVolumeDetachTimeoutSeconds: put the annotation %s in spec.template.metadata to skip that wait",
		clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation)
	found.add(ptr.Deref(spec.Deletion.NodeDeletionTimeoutSeconds, defaultNodeDeletionTimeout) != defaultNodeDeletionTimeout,
		in+"deletion.nodeDeletionTimeoutSeconds: a pool's Machines always have Cluster API's default")
	found.add(len(spec.ReadinessGates) > 0, in+"readinessGates: a pool's Machines have none")
	found.add(len(spec.Taints) > 0, in+"taints: set them in the AKSMachinePool's nodeTaints, or in the bootstrap config")
	found.add(spec.ProviderID != "", in+"providerID: each Machine has its own")
	found.add(spec.FailureDomain != "" && len(domains) > 0 && !slices.Equal(domains, []string{spec.FailureDomain}),
		in+"failureDomain: spec.failureDomains takes its place")
	return found
}

// InAKSPool adds what has no effect on AKS. newest is nil while there is no agent pool.
func InAKSPool(pool *clusterv1.MachinePool, spec aks.PoolSpec, newest *aks.Pool) []string {
	found, template := findings(InMachinePool(pool)), pool.Spec.Template.Spec
	config := template.Bootstrap.ConfigRef
	found.add((config.IsDefined() && config.Kind != "AKSBootstrapConfig") || ptr.Deref(template.Bootstrap.DataSecretName, "") != "",
		`MachinePool spec.template.spec.bootstrap: AKS bootstraps its own nodes. Set dataSecretName: ""`)
	found.add(ptr.Deref(template.MinReadySeconds, 0) != 0,
		"MachinePool spec.template.spec.minReadySeconds: a node counts once it is Ready. For upgrades, set upgrade.nodeSoakMinutes")

	asked := sets.New(spec.DefaultZones...)
	switch {
	case asked.Len() == 0:
	case spec.Shape != nil && len(spec.Shape.Zones) > 0:
		found.add(!asked.Equal(sets.New(spec.Shape.Zones...)), "MachinePool failureDomains: the machine shape's zones take their place")
	case newest != nil:
		found.add(!asked.Equal(sets.New(newest.Zones...)), "MachinePool failureDomains: agent pool %s keeps the zones %v that it was made with. "+
			"To replace it with one in other zones, put them in the machine shape", newest.Name, newest.Zones)
	}
	found.add(spec.Deallocates() || (newest != nil && newest.Deallocates()), Deallocate)
	return found
}

// InAKSPoolTemplate finds what a ClusterClass cannot give its AKS pools.
func InAKSPoolTemplate(spec infrav1.AKSMachinePoolSpec) []string {
	var found findings
	found.add(len(spec.ProviderIDList) > 0, "spec.template.spec.providerIDList: Capstan writes each pool's own")
	return found
}
