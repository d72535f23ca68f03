package agentpool

import "fmt"

// These are said both in a pool's conditions and at apply. The formats take the agent pool's name.
const (
	LastSystemPoolFormat = "Agent pool %s is the last System pool, so its settings wait: add another, or set mode: System"
	KeepsOneNodeFormat   = "System pool %s keeps one node: set the MachinePool's replicas to 1 or more"

	NoWindowsMessage = "AKS takes a Windows pool only in a cluster that was created with the AKSControlPlane's spec.windows"
)

// DescribeLead words a pool's version that is ahead of its control plane's.
func DescribeLead(version, controlPlane string) string {
	return fmt.Sprintf("Version %s waits for the control plane, which runs %s: pools never lead it", version, controlPlane)
}
