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
	WaitingForSystemPoolReason = "WaitingForSystemPool"
	// ManagedClusterGoneReason means that the managed cluster existed and has been deleted outside Capstan.
	// It held state, so it is not made again. Delete the Cluster, then apply it anew and restore its workloads.
	ManagedClusterGoneReason = "ManagedClusterGone"
	// ManagedClusterFailedReason means that Azure's latest operation on the cluster failed. Fix the cause in
	// the message; Capstan resubmits the cluster with back-off.
	ManagedClusterFailedReason = "ManagedClusterFailed"
	// ManagedClusterStoppedReason means that the cluster is stopped, stopping or starting, so nothing else is
	// written to it or its pools. Set the AKSControlPlane's spec.powerState to Running to start it.
	ManagedClusterStoppedReason = "ManagedClusterStopped"
	// ControlPlaneUpgradingReason means that Azure is upgrading the control plane. Pools follow afterwards. Wait.
	ControlPlaneUpgradingReason = "ControlPlaneUpgrading"
	// ControlPlaneOutdatedReason means that the control plane is older than spec.version, and that no upgrade is
	// running. If it lasts, read Ready.
	ControlPlaneOutdatedReason = "ControlPlaneOutdated"
	// ControlPlaneSettledReason means that no upgrade of the control plane is running or due. There is nothing to do.
	ControlPlaneSettledReason = "ControlPlaneSettled"
	// MinorVersionSkippedReason means that spec.version is more than one minor version ahead of the cluster.
	// Set it to each version in the message in turn.
	MinorVersionSkippedReason = "MinorVersionSkipped"
	// VersionNotOfferedReason means that AKS offers the cluster no upgrade to spec.version. Set one of the
	// versions in the message.
	VersionNotOfferedReason = "VersionNotOffered"
	// WaitingForPoolVersionsReason means that AKS upgrades this cluster only together with all its pools, as when
	// it is out of support. Give each pool in the message a MachinePool with the new version.
	WaitingForPoolVersionsReason = "WaitingForPoolVersions"
	// OperationAbortedReason means that someone aborted an operation in Azure, so Capstan sends nothing that would
	// start it again. Change the manifest, or give the annotation capstan.cluster.x-k8s.io/resume a new value.
	OperationAbortedReason = "OperationAborted"
	// SettingsConflictReason means that AKS refuses two settings together, so no setting is sent. Change one of
	// those that the message names.
	SettingsConflictReason = "SettingsConflict"
	// WindowsPasswordUnavailableReason means that the Secret which spec.windows names is missing or has no usable
	// password. A new cluster waits for it, and an existing one keeps its password. Create or correct the Secret.
	WindowsPasswordUnavailableReason = "WindowsPasswordUnavailable"
	// ClusterSettingFixedReason means that the manifest asks for a change that Azure cannot make to an existing
	// cluster. Other changes still apply. Restore the value in the message, or make a new Cluster.
	ClusterSettingFixedReason = "ClusterSettingFixed"
	// ClusterPatchInvalidReason means that spec.patch has an unknown, mistyped or forbidden field, so no setting
	// is sent. Correct the field that the message names.
	ClusterPatchInvalidReason = "ClusterPatchInvalid"
	// AdoptionNotAllowedReason means that the CapstanIdentity does not allow adoption. Ask an administrator to
	// set its spec.allowAdoption.
	AdoptionNotAllowedReason = "AdoptionNotAllowed"
	// NothingToAdoptReason means that spec.adoption is set and Azure has no such cluster. Correct the name,
	// resource group or subscription, or remove spec.adoption to create a cluster.
	NothingToAdoptReason = "NothingToAdopt"
	// AwaitingConfirmationReason means that the cluster is only observed. Read status.differences and the pools'
	// conditions, correct the manifest, then set the AKSControlPlane's spec.adoption to Confirmed.
	AwaitingConfirmationReason = "AwaitingConfirmation"
	// WaitingForClusterDeletionReason means that the AKSControlPlane was deleted and its Cluster was not, so the
	// managed cluster keeps running. Delete the Cluster to go on. To undo, set the CapstanCluster's
	// spec.deletion.azureResources to Orphan and apply the AKSControlPlane again once it has gone.
	WaitingForClusterDeletionReason = "WaitingForClusterDeletion"
)
