//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

const machineSet = infrav1.CapstanMachineSetKind

// setPool is the manifest of a MachinePool with a CapstanMachineSet of the given spec. Its names end in -name.
func setPool(w *harness.World, name string, replicas int, spec string) harness.Manifest {
	return w.Parse(fmt.Sprintf(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: $NAME-%[1]s}
spec:
  clusterName: $NAME
  replicas: %[2]d
  template:
    spec:
      clusterName: $NAME
      version: %[3]s
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: $NAME-%[1]s}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: CapstanMachineSet, name: $NAME-%[1]s}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineSet
metadata: {name: $NAME-%[1]s}
spec: %[4]s
`, name, replicas, w.Env["KUBERNETES_VERSION"], spec)).Plus(setBootstrap(w, name))
}

func setBootstrap(w *harness.World, name string) harness.Manifest {
	return w.Parse(`
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: $NAME-` + name + `}
spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}}}`)
}

func setTemplate(w *harness.World, name, spec string) harness.Manifest {
	return w.Parse(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineTemplate
metadata: {name: $NAME-` + name + `}
spec: {template: {spec: ` + spec + `}}`)
}

func setAvailabilityID(w *harness.World, suffix string) string {
	return w.ID("Microsoft.Compute/availabilitySets", w.Name+suffix+"-set")
}

// setMembers returns the CapstanMachines of a set, oldest first.
func setMembers(w *harness.World, suffix string) []infrav1.CapstanMachine {
	members := harness.List[infrav1.CapstanMachineList](w, client.MatchingLabels{clusterv1.MachinePoolNameLabel: w.Name + suffix}).Items
	slices.SortFunc(members, func(a, b infrav1.CapstanMachine) int {
		return parseTime(w, a.Annotations[infrav1.StampedAtAnnotation]).Compare(parseTime(w, b.Annotations[infrav1.StampedAtAnnotation]))
	})
	return members
}

func setMemberNames(w *harness.World, suffix string) []string {
	var names []string
	for _, member := range setMembers(w, suffix) {
		names = append(names, member.Name)
	}
	return names
}

// waitSet waits until a set is Ready with exactly so many machines, all of which match.
func waitSet(w *harness.World, suffix string, count int, matches func(infrav1.CapstanMachine) bool) []clusterv1.Machine {
	w.T.Helper()
	w.Eventually(fmt.Sprintf("%d matching machines of %s", count, suffix), func() error {
		members := setMembers(w, suffix)
		if len(members) != count || slices.ContainsFunc(members, func(m infrav1.CapstanMachine) bool { return !matches(m) }) {
			return fmt.Errorf("%v", setMemberNames(w, suffix))
		}
		return nil
	})
	w.WaitReady(machineSet, suffix)
	waitReadyReplicas(w, suffix, count)
	return w.WaitMachines(suffix, count)
}

// waitReadyReplicas waits for the MachinePool's own count, which Flux reads.
func waitReadyReplicas(w *harness.World, suffix string, count int) {
	w.T.Helper()
	w.Until(fmt.Sprintf("%d readyReplicas of MachinePool %s", count, suffix), func() bool {
		ready := harness.Get[clusterv1.MachinePool](w, suffix).Status.ReadyReplicas
		return ready != nil && int(*ready) == count
	})
}

func anyMember(infrav1.CapstanMachine) bool { return true }

// machineHistory holds every version of a namespace's Machines, from the moment it was started.
type machineHistory struct {
	mu     sync.Mutex
	events []watch.Event
	lost   error
}

func recordMachines(w *harness.World) *machineHistory {
	ctx, cancel := context.WithCancel(w.Ctx)
	w.T.Cleanup(cancel)
	history := &machineHistory{}
	w.Follow(ctx, &clusterv1.MachineList{}, func(change watch.EventType, machine client.Object) {
		history.mu.Lock()
		defer history.mu.Unlock()
		history.events = append(history.events, watch.Event{Type: change, Object: machine})
	}, func(err error) {
		history.mu.Lock()
		defer history.mu.Unlock()
		history.lost = err
	}, client.InNamespace(w.Namespace))
	return history
}

// replay calls see with each version in turn, and with whether the Machine is then gone.
func (h *machineHistory) replay(w *harness.World, see func(machine *clusterv1.Machine, gone bool)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	require.NoError(w.T, h.lost)
	for _, event := range h.events {
		machine, ok := event.Object.(*clusterv1.Machine)
		require.True(w.T, ok)
		see(machine, event.Type == watch.Deleted)
	}
}

// extremes returns the most Machines that a pool had, and the fewest ready ones that a deletion left.
func (h *machineHistory) extremes(w *harness.World, suffix string) (most, fewestReady int) {
	existing, ready := map[string]bool{}, map[string]bool{}
	fewestReady = -1
	h.replay(w, func(machine *clusterv1.Machine, gone bool) {
		if machine.Labels[clusterv1.MachinePoolNameLabel] != w.Name+suffix {
			return
		}
		existing[machine.Name] = true
		delete(ready, machine.Name)
		switch {
		case gone:
			delete(existing, machine.Name)
		case !machine.DeletionTimestamp.IsZero():
			if fewestReady < 0 || len(ready) < fewestReady {
				fewestReady = len(ready)
			}
		case conditions.IsTrue(machine, clusterv1.MachineNodeReadyCondition):
			ready[machine.Name] = true
		}
		most = max(most, len(existing))
	})
	return most, fewestReady
}
