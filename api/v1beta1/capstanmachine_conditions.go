package v1beta1

// MachineMatchesSpecCondition is false while a CapstanMachine's VM differs from its spec.
const MachineMatchesSpecCondition = "MatchesSpec"

// Reasons of a CapstanMachine and its template.
const (
	// VMWaitingForMachineReason means that no Machine or CapstanMachineSet owns the CapstanMachine. If it lasts,
	// check the Machine's infrastructureRef.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=15m
	VMWaitingForMachineReason = "WaitingForMachine"
	// VMWaitingForBootstrapDataReason means that the bootstrap Secret is missing or empty, so no VM is created.
	// Workers wait here until the control plane answers. If it lasts, check the bootstrap config.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=1h
	VMWaitingForBootstrapDataReason = "WaitingForBootstrapData"
	// VMWaitingForJoinTokenReason means that the join token in the bootstrap data has expired or is about to, or
	// that the workload cluster cannot be asked, so no VM is created. Cluster API renews the token. If it lasts,
	// check that the workload cluster answers, and that the kubeadm bootstrap controller runs and is not paused.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=30m
	VMWaitingForJoinTokenReason = "WaitingForJoinToken"
	// VMInvalidReason means that Azure could not create the VM as described, or that its image could not boot, so
	// nothing was sent. The message names the field. Make a template without the fault and refer to that.
	// +capstan:fault:alert=CapstanChangeBlocked
	VMInvalidReason = "InvalidMachine"
	// VMFailedReason means that Azure failed to provision the VM, often for lack of capacity. Capstan retries
	// with back-off. Delete the Machine to start afresh, or choose another size or zone.
	// +capstan:fault:alert=CapstanMachineDown
	VMFailedReason = "VMFailed"
	// VMNotRunningReason means that the VM is stopped or deallocated. Capstan does not start it. Start it in
	// Azure, or delete the Machine to replace it.
	// +capstan:fault:alert=CapstanMachineDown
	VMNotRunningReason = "VMNotRunning"
	// VMGoneReason means that the VM ran and no longer exists. Capstan does not rebuild it. Delete the Machine
	// to replace it, or let a MachineHealthCheck do so.
	// +capstan:fault:alert=CapstanMachineDown
	VMGoneReason = "VMGone"
	// VMMatchesSpecReason means that the VM is as its spec says. There is nothing to do.
	// +capstan:normal
	VMMatchesSpecReason = "MatchesSpec"
	// VMDiffersReason means that the VM was changed outside Capstan. The message has both values. Change it
	// back in Azure, or delete the Machine to replace it.
	// +capstan:notice:alert=CapstanManifestDiffers
	VMDiffersReason = "VMDiffers"
	// ControlPlaneVMsExistReason means that Azure holds control plane VMs of this cluster that have no
	// CapstanMachine, as after the loss of a management cluster. A new control plane would be a second cluster
	// behind the same address. Restore the objects from a backup, or delete those VMs.
	// +capstan:fault:alert=CapstanResourceConflict
	ControlPlaneVMsExistReason = "ControlPlaneVMsExist"

	// AvailabilitySetMissingReason means that the availability set does not exist. Capstan creates it before
	// the next VM. There is nothing to do.
	// +capstan:normal
	AvailabilitySetMissingReason = "AvailabilitySetMissing"
	// AvailabilitySetMismatchReason means that the availability set is in another region or is not Aligned.
	// The message has both values. Capstan leaves it alone. Delete it once it is empty, or rename the group.
	// +capstan:fault:alert=CapstanResourceConflict
	AvailabilitySetMismatchReason = "AvailabilitySetMismatch"
	// AvailabilitySetFullReason means that the availability set would pass Azure's limit of 200 VMs. Split the
	// group, or spread it over zones.
	// +capstan:fault:alert=CapstanChangeBlocked
	AvailabilitySetFullReason = "AvailabilitySetFull"

	// TemplateUnusedReason means that no Cluster uses the template, so its region and capacity are unknown.
	// There is nothing to do.
	// +capstan:normal
	TemplateUnusedReason = "Unused"
	// VMSizeUnknownReason means that the cluster's region does not offer the template's vmSize. Check the
	// spelling against "az vm list-skus".
	// +capstan:fault:alert=CapstanChangeBlocked
	VMSizeUnknownReason = "VMSizeUnknown"
)
