//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/harness"
)

const (
	respectingBudgets = "Respect"
	ignoringBudgets   = "Ignore"
)

// poolKind is what differs between the kinds of infrastructure pool, so that a case is written once.
type poolKind struct {
	name, flavor string
	// manifest is a MachinePool with an infrastructure pool whose shape is inline. Their names end in -pool.
	manifest func(w *harness.World, pool string, replicas int) harness.Manifest
	// collection is the path under which a PUT makes nodes.
	collection string
	// resource is the name there of what holds a Machine's node: its pool's first agent pool, or its VM.
	resource func(pool string, machine clusterv1.Machine) string
}

var (
	aksKind = poolKind{
		name: aksPool, flavor: "aks", collection: "/agentPools/",
		manifest: func(w *harness.World, pool string, replicas int) harness.Manifest {
			return w.AKSPool(pool, replicas).Without("AKSMachineTemplate", "").Edit(aksPool, "", "spec: {templateRef: null, "+smallMachine+"}")
		},
		resource: func(pool string, _ clusterv1.Machine) string { return pool },
	}
	setKind = poolKind{
		name: machineSet, flavor: "machineset", collection: "/virtualMachines/",
		manifest: func(w *harness.World, pool string, replicas int) harness.Manifest {
			return setPool(w, pool, replicas, "{"+smallMachine+"}")
		},
		resource: func(_ string, machine clusterv1.Machine) string { return machine.Spec.InfrastructureRef.Name },
	}
)

// forEachPoolKind gives each kind a cluster with no workers, and runs them side by side.
func forEachPoolKind(t *testing.T, prefix string, run func(t *testing.T, w *harness.World, kind poolKind)) {
	t.Parallel()
	for _, kind := range []poolKind{aksKind, setKind} {
		t.Run(kind.flavor, func(t *testing.T) {
			w := newWorld(t, prefix)
			applyControlPlane(w, w.Generate(kind.flavor, 0).Without("", "-workers"))
			run(t, w, kind)
		})
	}
}

func applyControlPlane(w *harness.World, manifest harness.Manifest) {
	w.T.Helper()
	w.Apply(manifest)
	w.Until("the control plane", func() bool {
		return ptr.Deref(harness.Get[clusterv1.Cluster](w, "").Status.Initialization.ControlPlaneInitialized, false)
	})
}

// applyForStep applies a MachinePool or MachineDeployment that goes when the step has passed.
// After a failure it stays for the report.
func applyForStep(w *harness.World, manifest harness.Manifest, kind, name string) {
	w.T.Helper()
	w.Apply(manifest)
	w.T.Cleanup(func() {
		if !w.T.Failed() {
			require.NoError(w.T, client.IgnoreNotFound(w.Client.Delete(w.Ctx, w.Ref(kind, name))))
		}
	})
}

// stepPool is a pool that one step has to itself.
type stepPool struct {
	kind poolKind
	// name is the pool's first name in AKS, and object that of its objects.
	name, object string
	// infrastructure is the manifest of the infrastructure pool alone.
	infrastructure harness.Manifest
	// machines are those that it began with.
	machines []clusterv1.Machine
}

func (k poolKind) newPool(w *harness.World, name string, replicas int, policy string) stepPool {
	w.T.Helper()
	manifest := k.manifest(w, name, replicas).Edit(k.name, "", budgetPolicy(policy))
	pool := stepPool{kind: k, name: name, object: "-" + name, infrastructure: manifest.Only(k.name, "")}
	applyForStep(w, manifest, "MachinePool", pool.object)
	pool.machines = pool.waitReady(w, replicas)
	return pool
}

func budgetPolicy(policy string) string {
	return "spec: {deletion: {podDisruptionBudgets: " + policy + "}}"
}

func (p stepPool) waitReady(w *harness.World, count int) []clusterv1.Machine {
	w.T.Helper()
	w.WaitMachines(p.object, count)
	w.WaitReady(p.kind.name, p.object)
	return w.WaitMachines(p.object, count)
}

// firstNode watches the node of the pool's oldest Machine.
func (p stepPool) firstNode(w *harness.World) *watchedNode {
	w.T.Helper()
	machine := p.machines[0]
	return watchNode(w, machine.Name, machine.Status.NodeRef.Name, p.kind.collection+p.kind.resource(p.name, machine))
}

// removalRoute is one way to ask for the removal of a pool's first node.
type removalRoute struct {
	begin func(w *harness.World, pool stepPool)
	// poolGoes is whether the pool goes too, which is the status of its Deleting condition.
	poolGoes bool
}

var (
	byDeletingTheMachine = removalRoute{begin: func(w *harness.World, pool stepPool) {
		w.Delete("Machine", pool.machines[0].Name)
	}}
	byChangingTheShape = removalRoute{begin: func(w *harness.World, pool stepPool) {
		w.Patch(pool.kind.name, pool.object, "spec: {machine: {vmSize: Standard_D4s_v5}}")
	}}
	byDeletingThePool = removalRoute{poolGoes: true, begin: func(w *harness.World, pool stepPool) {
		w.Delete("MachinePool", pool.object)
	}}
	byForegroundDeletion = removalRoute{poolGoes: true, begin: func(w *harness.World, pool stepPool) {
		w.Delete("MachinePool", pool.object, harness.Foreground)
	}}
)

// waitDone waits until the pool is gone, or is whole again.
func (r removalRoute) waitDone(w *harness.World, pool stepPool) {
	w.T.Helper()
	if r.poolGoes {
		w.WaitGone(pool.kind.name, pool.object)
		w.WaitGone("MachinePool", pool.object)
	} else {
		pool.waitReady(w, len(pool.machines))
	}
}
