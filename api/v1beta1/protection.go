package v1beta1

const (
	// ProtectLabel, with the value "true" on a Cluster, makes the API server refuse to delete it, its control plane,
	// its CapstanCluster and its pools. "false" on a pool lets that pool go. "true" protects a Namespace too.
	ProtectLabel = "capstan.cluster.x-k8s.io/protect"

	// UnprotectedAnnotation is on a MachinePool and its infrastructure pool while they may be deleted from a
	// protected Cluster, since an admission policy sees only one of the two. Capstan maintains it.
	UnprotectedAnnotation = "capstan.cluster.x-k8s.io/unprotected"
)
