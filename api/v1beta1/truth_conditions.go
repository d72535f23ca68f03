package v1beta1

// Reasons for an upgrade that does not move, and for a kubeconfig that cannot be used.
const (
	// UpgradeBlockedReason means that AKS cannot drain a node for an upgrade, because the budgets in the message forbid
	// evicting the pods in the message. Make room for those pods elsewhere, or relax the budget. The pool's
	// spec.deletion.podDisruptionBudgets does not apply to an upgrade.
	UpgradeBlockedReason = "UpgradeBlocked"
	// KubeconfigExpiredReason means that the credential in the kubeconfig Secret has expired, so Cluster API cannot
	// reach the cluster. Fix the cause in the message, or else the one that Ready gives; Capstan then replaces it.
	KubeconfigExpiredReason = "KubeconfigExpired"
	// KubeconfigMissingReason means that the kubeconfig Secret was deleted or damaged. Capstan writes it again. If it
	// lasts, read the AKSControlPlane's Ready condition.
	KubeconfigMissingReason = "KubeconfigMissing"
)
