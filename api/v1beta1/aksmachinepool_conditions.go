package v1beta1

// AgentPoolLostCondition is present, and true, from when an agent pool is found deleted outside Capstan until
// Azure has made it again.
const AgentPoolLostCondition = "AgentPoolLost"

// Reasons of an AKSMachinePool's and an AKSMachine's conditions.
const (
	// WaitingForManagedClusterReason means that the pool's AKS cluster is missing, is still being created or is
	// not Capstan's. If it lasts, read the AKSControlPlane's conditions.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=1h
	WaitingForManagedClusterReason = "WaitingForManagedCluster"
	// WaitingForControlPlaneUpgradeReason means that the MachinePool's version is ahead of the control plane's.
	// Raise the AKSControlPlane's spec.version; the pool follows when that upgrade has ended.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=2h
	WaitingForControlPlaneUpgradeReason = "WaitingForControlPlaneUpgrade"
	// AgentPoolInvalidReason means that Azure would refuse the pool as the manifest describes it, so its settings
	// are not sent. Scale-down and deletion still work. Correct the field that the message names.
	// +capstan:fault:alert=CapstanChangeBlocked
	AgentPoolInvalidReason = "AgentPoolInvalid"
	// AgentPoolFailedReason means that Azure's latest operation on the agent pool failed. Fix the cause in the
	// message; Capstan resubmits the pool with back-off. If it is a replacement, reverting the shape removes it.
	// +capstan:fault:alert=CapstanPoolFailed
	AgentPoolFailedReason = "AgentPoolFailed"
	// AgentPoolGoneReason means that an agent pool was deleted outside Capstan. Find out who did that. Capstan makes
	// it again, unless it was adopted with settings that the manifest lacks: declare those that the message names.
	// +capstan:fault:alert=CapstanPoolGone
	AgentPoolGoneReason = "AgentPoolGone"
	// AgentPoolUnsupportedReason means that the agent pool has a type or mode that Capstan cannot manage, so it is
	// left alone. Use another poolName, and move the workloads there.
	// +capstan:fault:alert=CapstanChangeBlocked
	AgentPoolUnsupportedReason = "AgentPoolUnsupported"
	// AgentPoolScalingReason means that nodes are being added or removed. If a removal lasts, read Deleting.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=2h
	AgentPoolScalingReason = "AgentPoolScaling"
	// AgentPoolUpgradingReason means that AKS is rolling the nodes to another version or image. Wait.
	// +capstan:wait:alert=CapstanRolloutStalled,after=2h
	AgentPoolUpgradingReason = "AgentPoolUpgrading"
	// UpgradeBlockedReason means that AKS cannot drain a node for an upgrade, because the budgets in the message forbid
	// evicting the pods in the message. Make room for those pods elsewhere, or relax the budget. The pool's
	// spec.deletion.podDisruptionBudgets does not apply to an upgrade.
	// +capstan:fault:alert=CapstanDrainBlocked,after=30m
	UpgradeBlockedReason = "UpgradeBlocked"
	// AgentPoolReplacingReason means that the shape changed, and a new agent pool is taking over from the old one.
	// Wait. If the old pool's drain lasts, read Deleting. To replace fewer nodes at once, set spec.replacement.maxSurge.
	// +capstan:wait:alert=CapstanRolloutStalled,after=2h
	AgentPoolReplacingReason = "AgentPoolReplacing"
	// AgentPoolSettledReason means that no replacement or upgrade is under way. There is nothing to do.
	// +capstan:normal
	AgentPoolSettledReason = "AgentPoolSettled"
	// NotScalingDownReason means that the pool is not removing nodes to get down to its replicas. There is nothing to do.
	// +capstan:normal
	NotScalingDownReason = "NotScalingDown"
	// AgentPoolStoppedReason means that someone stopped the agent pool in Azure, so Capstan does not change it.
	// Start it with az aks nodepool start.
	// +capstan:intended
	AgentPoolStoppedReason = "AgentPoolStopped"
	// LastSystemPoolReason means that AKS needs this pool because no other System pool would remain, so it is
	// not drained. Add another System pool, or delete the Cluster.
	// +capstan:wait:alert=CapstanChangeBlocked,after=15m
	LastSystemPoolReason = "LastSystemPool"
	// LastSystemNodeReason means that a System pool's last node waits for its replacement to be Ready. Wait.
	// +capstan:wait:alert=CapstanNodesNotReady,after=30m
	LastSystemNodeReason = "LastSystemNode"
	// NodeImageUnavailableReason means that AKS offers no image as new as spec.minimumNodeImageVersion in this
	// region yet. Wait for the release, or copy status.nodeImage.latest.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=24h
	NodeImageUnavailableReason = "NodeImageUnavailable"
	// AKSNodesNotReadyReason means that nodes exist in Azure and their Nodes are missing or not Ready.
	// If it lasts, describe the Node, or delete its Machine to get another.
	// +capstan:wait:alert=CapstanNodesNotReady,after=30m
	AKSNodesNotReadyReason = "AKSNodesNotReady"
)
