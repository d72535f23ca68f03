//go:build e2e

package upgrade

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capstan-provider/capstan/test/harness"
)

// cluster is one cluster's way through the upgrade.
type cluster struct {
	flavor string
	// create brings it up from the released flavor, and fills in groups, drains and preserved.
	create func(*cluster, *harness.World)
	// update, if set, applies what has changed in the flavor since the release.
	update func(*harness.World)
	world  *harness.World

	groups    []group
	drains    []drain
	preserved *preservation

	// The rest is how the release left it. settled marks the ARM call after which nothing may be written.
	settled          int
	nodes, resources []string
}

// group is a MachinePool or MachineDeployment that is scaled after the upgrade.
type group struct {
	name  string
	size  int
	scale func(w *harness.World, size int)
}

func scaledByReplicas(kind, name string, size int) group {
	return group{name: name, size: size, scale: func(w *harness.World, size int) { w.Scale(kind, name, size) }}
}

func (c *cluster) bringUp(w *harness.World) {
	c.create(c, w)
	for _, g := range c.groups {
		c.waitSize(w, g, g.size)
	}
	w.WaitCondition("Cluster", "", clusterv1.ClusterControlPlaneAvailableCondition, "True")
	// A late write by the release must not be blamed on the checkout.
	for _, object := range reconciled(w) {
		if !c.isLeaving(object) && !c.preserved.is(object.name) {
			w.WaitReady(object.kind, object.name)
		}
	}
	c.settled, c.nodes, c.resources = w.Mark(), nodes(w), w.Resources()
}

func (c *cluster) isLeaving(o object) bool {
	return slices.ContainsFunc(c.drains, func(d drain) bool { return d.concerns(o) })
}

func (c *cluster) assertUndisturbed(w *harness.World) {
	awaitFreshReports(w, "Ready", reconciled(w)...)
	for _, d := range c.drains {
		d.assertSameDeadline(w)
	}
	if c.preserved != nil {
		c.preserved.assertSameExpiry(w)
	}
	w.Resync()
	assert.Empty(w.T, w.Writes("", "").After(c.settled).Lines(), "writes to Azure")
	assert.Equal(w.T, c.resources, w.Resources(), "resources in Azure")
	assert.ElementsMatch(w.T, c.nodes, nodes(w), "Machines and Nodes")
	for _, d := range c.drains {
		assert.Equal(w.T, d.pods, d.app.For(w).PodNames(), "the guarded pods of %s", d.pool)
	}
}

func (c *cluster) operate(w *harness.World) {
	before := shapes(w)
	if c.update != nil {
		c.update(w)
	}
	c.resize(w, +1)
	if c.update != nil {
		require.Equal(w.T, before, shapes(w), "the update may start no rollout")
	}
	require.Subset(w.T, nodes(w), c.nodes, "neither the update nor growing may replace a node")
	for _, d := range c.drains {
		d.app.For(w).DeleteBudget()
	}
	c.resize(w, 0)
	for _, d := range c.drains {
		d.waitFinished(w)
	}
	w.Delete("Cluster", "")
	w.WaitEmpty()
}

// resize gives every group so many more nodes than the release left it with.
func (c *cluster) resize(w *harness.World, extra int) {
	for _, g := range c.groups {
		g.scale(w, g.size+extra)
	}
	for _, g := range c.groups {
		c.waitSize(w, g, g.size+extra)
	}
}

// waitSize does not count a preserved machine, which has been replaced and only stays to be looked at.
func (c *cluster) waitSize(w *harness.World, g group, size int) {
	w.T.Helper()
	w.Until(fmt.Sprintf("%d ready Machines of %s", size, g.name), func() bool {
		machines := slices.DeleteFunc(w.Machines(g.name), func(m clusterv1.Machine) bool { return c.preserved.is(m.Name) })
		return len(machines) == size && !slices.ContainsFunc(machines, func(m clusterv1.Machine) bool { return !harness.InService(&m) })
	})
}

// nodes describes the Machines and Nodes so that one which is replaced, or begins to leave, reads differently.
func nodes(w *harness.World) []string {
	w.T.Helper()
	var lines []string
	for _, machine := range harness.List[clusterv1.MachineList](w).Items {
		lines = append(lines, fmt.Sprintf("Machine %s %s %s deleting=%t", machine.Name, machine.UID, machine.Spec.ProviderID, machine.DeletionTimestamp != nil))
	}
	list := &corev1.NodeList{}
	require.NoError(w.T, w.Workload().List(w.Ctx, list))
	for _, node := range list.Items {
		lines = append(lines, fmt.Sprintf("Node %s %s cordoned=%t", node.Name, node.UID, node.Spec.Unschedulable))
	}
	return lines
}
