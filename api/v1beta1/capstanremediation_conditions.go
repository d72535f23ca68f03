package v1beta1

// Reasons of the Preserved condition and of a CapstanRemediation's Ready condition.
const (
	// PreservedHealthyReason means that a machine in service is kept because of preserve: now.
	// Remove the annotation when you are done.
	// +capstan:normal
	PreservedHealthyReason = "PreservedHealthy"
	// PreservedFailedReason means that a failed machine is kept until the time in the message. Debug it, then
	// annotate it with preserve: "false" to have it replaced.
	// +capstan:normal
	PreservedFailedReason = "PreservedFailed"
	// NotPreservedReason means that the machine's preservation has ended. There is nothing to do.
	// +capstan:normal
	NotPreservedReason = "NotPreserved"
	// InvalidPreserveAnnotationReason means that Capstan cannot read a preservation annotation, and errs on
	// the side of keeping the machine. Write one of the forms in the message.
	// +capstan:notice:alert=CapstanManifestDiffers
	InvalidPreserveAnnotationReason = "InvalidPreserveAnnotation"
	// RemediationReplacingReason means that the failed machine is being deleted. Wait.
	// +capstan:normal
	RemediationReplacingReason = "Replacing"
	// RemediationWaitingReason means that the failed machine stays until it can be replaced. If it lasts, read
	// the Ready condition of its CapstanMachineSet, or check maxInFlight of its MachineDeployment.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=1h
	RemediationWaitingReason = "WaitingForReplacement"
	// RemediationUnsupportedReason means that the Machine is not a CapstanMachine of a MachinePool or
	// MachineDeployment, so nothing is done. Give it a MachineHealthCheck without a remediation template.
	// +capstan:fault:alert=CapstanChangeBlocked
	RemediationUnsupportedReason = "UnsupportedMachine"
)
