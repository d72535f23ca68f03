package v1beta1

// Reasons for a manifest that is beyond Capstan's limits.
const (
	// TooManyReplicasReason means that the MachinePool's replicas are above the ceiling in the message, so the pool
	// keeps the nodes that it has and makes none. Correct replicas, or split the pool.
	// +capstan:fault:alert=CapstanChangeBlocked
	TooManyReplicasReason = "TooManyReplicas"
	// SettingsTooLargeReason means that an AKSControlPlane's settings are beyond the limit in the message, so none
	// is sent. Make them smaller.
	// +capstan:fault:alert=CapstanChangeBlocked
	SettingsTooLargeReason = "SettingsTooLarge"
)
