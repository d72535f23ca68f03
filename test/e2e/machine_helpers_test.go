//go:build e2e

package e2e

import (
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capstan-provider/capstan/test/harness"
)

const (
	machineVMType  = "Microsoft.Compute/virtualMachines"
	machineSetType = "Microsoft.Compute/availabilitySets"
)

// machineTemplate is a CapstanMachineTemplate whose spec is given as YAML on one line.
func machineTemplate(w *harness.World, suffix, spec string) harness.Manifest {
	return w.Parse(fmt.Sprintf(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineTemplate
metadata: {name: $NAME%s}
spec: {template: {spec: %s}}
`, suffix, spec))
}

// machineDeployment is another group of workers, with a template of its own and the flavor's bootstrap config.
func machineDeployment(w *harness.World, suffix string, replicas int, spec string) harness.Manifest {
	return machineTemplate(w, suffix, spec).Plus(w.Parse(fmt.Sprintf(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: $NAME%[1]s}
spec:
  clusterName: $NAME
  replicas: %[2]d
  selector: {matchLabels: {cluster.x-k8s.io/cluster-name: $NAME}}
  template:
    metadata: {labels: {cluster.x-k8s.io/cluster-name: $NAME}}
    spec:
      clusterName: $NAME
      version: %[3]s
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: $NAME-workers}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: CapstanMachineTemplate, name: $NAME%[1]s}
`, suffix, replicas, w.Env["KUBERNETES_VERSION"])))
}

// soleMachineName waits until a group has one Machine, ready or not, and returns its CapstanMachine's name.
func soleMachineName(w *harness.World, group string) string {
	var machines []clusterv1.Machine
	w.Until("one Machine of "+group, func() bool {
		machines = w.Machines(group)
		return len(machines) == 1
	})
	return machines[0].Spec.InfrastructureRef.Name
}

// soleControlPlaneMachine waits until the control plane is one Machine with a Node, other than the one named.
func soleControlPlaneMachine(w *harness.World, otherThan string) clusterv1.Machine {
	var machines []clusterv1.Machine
	w.Until("one control plane Machine with a Node", func() bool {
		machines = slices.DeleteFunc(harness.List[clusterv1.MachineList](w).Items, func(machine clusterv1.Machine) bool {
			_, controlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]
			return !controlPlane
		})
		return len(machines) == 1 && machines[0].Name != otherThan && machines[0].Status.NodeRef.IsDefined()
	})
	return machines[0]
}
