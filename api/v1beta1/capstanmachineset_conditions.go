package v1beta1

// Reasons of a CapstanMachineSet's conditions.
const (
	// SetScalingUpReason means that the set has fewer machines than replicas and is adding them. Wait.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=1h
	SetScalingUpReason = "ScalingUp"
	// SetScalingDownReason means that machines are being drained and deleted, in a set or in an AKS pool.
	// The message names any budget that blocks a drain.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=2h
	SetScalingDownReason = "ScalingDown"
	// SetRollingOutReason means that outdated machines are being replaced. If it lasts, the message says
	// which drain is blocked or which new machines are not ready; revert the change to remove those.
	// +capstan:wait:alert=CapstanRolloutStalled,after=2h
	SetRollingOutReason = "RollingOut"
	// SetNotRollingOutReason means that no machine is outdated. There is nothing to do.
	// +capstan:normal
	SetNotRollingOutReason = "NotRollingOut"
	// SetMachinesNotReadyReason means that the machines in the message are not ready. New ones need a few
	// minutes. Otherwise read their conditions; only a MachineHealthCheck has them replaced.
	// +capstan:wait:alert=CapstanNodesNotReady,after=30m
	SetMachinesNotReadyReason = "MachinesNotReady"
	// SetWaitingForTemplateReason means that new machines are needed and their template is missing.
	// Restore it, or point templateRef at another.
	// +capstan:wait:alert=CapstanTemplateMissing,after=10m
	SetWaitingForTemplateReason = "WaitingForTemplate"
	// SetWaitingForBootstrapDataReason means that new machines are needed and the MachinePool's bootstrap
	// Secret is not there. It appears once the control plane is up. If it lasts, check that the bootstrap config exists.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=1h
	SetWaitingForBootstrapDataReason = "WaitingForBootstrapData"
	// SetAheadOfControlPlaneReason means that the MachinePool asks for a newer minor version than the
	// control plane runs. Upgrade the control plane; the set then follows.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=2h
	SetAheadOfControlPlaneReason = "AheadOfControlPlane"
	// SetPlacementRefusedReason means that Azure would refuse the VMs where the manifest puts them, so none
	// is created. The message names the fields to change.
	// +capstan:fault:alert=CapstanChangeBlocked
	SetPlacementRefusedReason = "PlacementRefused"
	// SetNoCapacityReason means that Azure has no capacity or quota for new machines in any zone or size that
	// the set may use. Capstan keeps trying. Add sizes to spec.fallback, or raise the quota that the message names.
	// +capstan:fault:alert=CapstanNoCapacity
	SetNoCapacityReason = "NoCapacity"
	// SetReplicasHeldReason means that more failed machines are preserved than maxExtraMachines, so some are
	// not replaced. Release them, or raise that limit.
	// +capstan:fault:alert=CapstanNodesNotReady
	SetReplicasHeldReason = "ReplicasHeldByPreservedMachines"
)
