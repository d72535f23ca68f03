package v1beta1

const (
	// ProtectLabel makes the API server refuse to delete a Cluster on which it is "true", with its control plane,
	// its CapstanCluster and its pools. "false" on a pool lets that pool go. "true" protects a Namespace too.
	ProtectLabel = "capstan.cluster.x-k8s.io/protect"

	// UnprotectedAnnotation is on a MachinePool and its infrastructure pool while they may be deleted from a
	// protected Cluster, since an admission policy sees only one of the two. Capstan maintains it.
	UnprotectedAnnotation = "capstan.cluster.x-k8s.io/unprotected"
)
