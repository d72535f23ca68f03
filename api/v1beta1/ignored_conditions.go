package v1beta1

// A condition of a CapstanCluster, an AKSControlPlane, an AKSMachinePool and a CapstanMachineSet.
const (
	// FieldsIgnoredCondition is present, and true, while the object's Cluster or MachinePool sets a field that
	// has no effect. It does not affect Ready.
	FieldsIgnoredCondition = "FieldsIgnored"
)

// Its reason.
const (
	// NoEffectReason means that the fields in the message change nothing. Remove them, or do what the message says.
	// +capstan:notice:alert=CapstanManifestDiffers
	NoEffectReason = "NoEffect"
)
