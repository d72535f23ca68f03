package v1beta1

// Conditions of an AKSControlPlane, beside Ready and Deleting.
const (
	// ControlPlaneAvailableCondition is true while the managed cluster exists and runs. Cluster API reads it.
	ControlPlaneAvailableCondition = "Available"
	// KubeconfigReadyCondition is true while the kubeconfig Secret holds a credential that has not expired.
	KubeconfigReadyCondition = "KubeconfigReady"
)

// Reasons of an AKSControlPlane's conditions.
const (
	// WaitingForSystemPoolReason means that AKS cannot create a cluster without nodes. Add a MachinePool whose
	// AKSMachinePool has mode System, and make sure that its template exists.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=15m
	WaitingForSystemPoolReason = "WaitingForSystemPool"
	// ManagedClusterGoneReason means that the managed cluster existed and has been deleted outside Capstan.
	// It held state, so it is not made again. Delete the Cluster, then apply it anew and restore its workloads.
	// +capstan:fault:alert=CapstanClusterGone
	ManagedClusterGoneReason = "ManagedClusterGone"
	// ManagedClusterFailedReason means that Azure's latest operation on the cluster failed. Fix the cause in
	// the message; Capstan resubmits the cluster with back-off.
	// +capstan:fault:alert=CapstanClusterFailed
	ManagedClusterFailedReason = "ManagedClusterFailed"
	// ManagedClusterStoppedReason means that the cluster is stopped, stopping or starting, so nothing else is
	// written to it or its pools. Set the AKSControlPlane's spec.powerState to Running to start it.
	// +capstan:intended
	ManagedClusterStoppedReason = "ManagedClusterStopped"
	// ControlPlaneUpgradingReason means that Azure is upgrading the control plane. Pools follow afterwards. Wait.
	// +capstan:wait:alert=CapstanRolloutStalled,after=2h
	ControlPlaneUpgradingReason = "ControlPlaneUpgrading"
	// ControlPlaneOutdatedReason means that the control plane is older than spec.version, and that no upgrade is
	// running. If it lasts, read Ready.
	// +capstan:wait:alert=CapstanRolloutStalled,after=2h
	ControlPlaneOutdatedReason = "ControlPlaneOutdated"
	// ControlPlaneSettledReason means that no upgrade of the control plane is running or due. There is nothing to do.
	// +capstan:normal
	ControlPlaneSettledReason = "ControlPlaneSettled"
	// MinorVersionSkippedReason means that spec.version is more than one minor version ahead of the cluster.
	// Set it to each version in the message in turn.
	// +capstan:fault:alert=CapstanChangeBlocked
	MinorVersionSkippedReason = "MinorVersionSkipped"
	// VersionNotOfferedReason means that AKS offers the cluster no upgrade to spec.version. Set one of the
	// versions in the message.
	// +capstan:fault:alert=CapstanChangeBlocked
	VersionNotOfferedReason = "VersionNotOffered"
	// WaitingForPoolVersionsReason means that AKS upgrades this cluster only together with all its pools, as when
	// it is out of support. Give each pool in the message a MachinePool with the new version.
	// +capstan:fault:alert=CapstanChangeBlocked
	WaitingForPoolVersionsReason = "WaitingForPoolVersions"
	// OperationAbortedReason means that someone aborted an operation in Azure, so Capstan sends nothing that would
	// start it again. Change the manifest, or give the annotation capstan.cluster.x-k8s.io/resume a new value.
	// +capstan:fault:alert=CapstanChangeBlocked
	OperationAbortedReason = "OperationAborted"
	// SettingsConflictReason means that AKS refuses two settings together, so no setting is sent. Change one of
	// those that the message names.
	// +capstan:fault:alert=CapstanChangeBlocked
	SettingsConflictReason = "SettingsConflict"
	// WindowsPasswordUnavailableReason means that the Secret which spec.windows names is missing or has no usable
	// password. A new cluster waits for it, and an existing one keeps its password. Create or correct the Secret.
	// +capstan:fault:alert=CapstanChangeBlocked
	WindowsPasswordUnavailableReason = "WindowsPasswordUnavailable"
	// ClusterSettingFixedReason means that the manifest asks for a change that Azure cannot make to an existing
	// cluster. Other changes still apply. Restore the value in the message, or make a new Cluster.
	// +capstan:fault:alert=CapstanChangeBlocked
	ClusterSettingFixedReason = "ClusterSettingFixed"
	// ClusterPatchInvalidReason means that spec.patch has an unknown, mistyped or forbidden field, so no setting
	// is sent. Correct the field that the message names.
	// +capstan:fault:alert=CapstanChangeBlocked
	ClusterPatchInvalidReason = "ClusterPatchInvalid"
	// KubeconfigExpiredReason means that the credential in the kubeconfig Secret has expired, so Cluster API cannot
	// reach the cluster. Fix the cause in the message, or else the one that Ready gives; Capstan then replaces it.
	// +capstan:fault:alert=CapstanReconcileFailing
	KubeconfigExpiredReason = "KubeconfigExpired"
	// KubeconfigMissingReason means that the kubeconfig Secret was deleted or damaged. Capstan writes it again. If it
	// lasts, read the AKSControlPlane's Ready condition.
	// +capstan:wait:alert=CapstanReconcileFailing,after=15m
	KubeconfigMissingReason = "KubeconfigMissing"
	// AdoptionNotAllowedReason means that the CapstanIdentity does not allow adoption. Ask an administrator to
	// set its spec.allowAdoption.
	// +capstan:fault:alert=CapstanChangeBlocked
	AdoptionNotAllowedReason = "AdoptionNotAllowed"
	// NothingToAdoptReason means that spec.adoption is set and Azure has no such cluster. Correct the name,
	// resource group or subscription, or remove spec.adoption to create a cluster.
	// +capstan:fault:alert=CapstanChangeBlocked
	NothingToAdoptReason = "NothingToAdopt"
	// AwaitingConfirmationReason means that the cluster is only observed. Read status.differences and the pools'
	// conditions, correct the manifest, then set the AKSControlPlane's spec.adoption to Confirmed.
	// +capstan:intended
	AwaitingConfirmationReason = "AwaitingConfirmation"
	// WaitingForClusterDeletionReason means that the AKSControlPlane was deleted and its Cluster was not, so the
	// managed cluster keeps running. Delete the Cluster to go on. To undo, set the CapstanCluster's
	// spec.deletion.azureResources to Orphan and apply the AKSControlPlane again once it has gone.
	// +capstan:wait:alert=CapstanDeletionStuck,after=1h
	WaitingForClusterDeletionReason = "WaitingForClusterDeletion"
)
