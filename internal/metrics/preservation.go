package metrics

import "github.com/prometheus/client_golang/prometheus"

var (
	// PreservedMachines is the number of machines that are kept for debugging.
	PreservedMachines = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "capstan_preserved_machines",
		Help: "Machines kept for debugging, by MachinePool or MachineDeployment. The state is healthy or failed.",
	}, []string{"namespace", "cluster", "group", "state"})

	// PreservationChanges counts the starts and ends of preservations.
	PreservationChanges = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "capstan_preservation_changes_total",
		Help: "Steps in machines' preservations. The change is started, recovered, expired, withdrawn or over-cap.",
	}, []string{"namespace", "cluster", "change"})
)
