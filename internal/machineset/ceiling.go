package machineset

import "fmt"

// CheckReplicas refuses a MachinePool's replicas above the ceiling.
func CheckReplicas(machinePool string, replicas int) error {
	if replicas <= MaxReplicas {
		return nil
	}
	return fmt.Errorf("MachinePool %s asks for %d replicas and a set holds at most %d, so no machine is made: correct replicas, or split the pool",
		machinePool, replicas, MaxReplicas)
}
