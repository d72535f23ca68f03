package v1beta1

// Conditions that several kinds share.
const (
	// ReadyCondition is true when what the object describes exists in Azure as described.
	ReadyCondition = "Ready"
	// DeletingCondition says what a deletion is waiting for.
	DeletingCondition = "Deleting"
	// TemplateAvailableCondition says whether a pool's machine template exists.
	TemplateAvailableCondition = "TemplateAvailable"
	// ReconcilingCondition is present, and true, while a pool's template is missing. It makes Flux wait.
	ReconcilingCondition = "Reconciling"
	// AvailabilitySetReadyCondition says whether the availability set exists in Azure.
	AvailabilitySetReadyCondition = "AvailabilitySetReady"
	// PausedCondition is true while the object or its Cluster is paused.
	PausedCondition = "Paused"
	// PreservedCondition is true on a machine, and on its Node, while it is kept for debugging.
	PreservedCondition = "Preserved"
)

// Reasons that several kinds share.
const (
	// ReadyReason means that all is as the manifest says. There is nothing to do.
	// +capstan:normal
	ReadyReason = "Ready"
	// AvailableReason means that what the condition names exists. There is nothing to do.
	// +capstan:normal
	AvailableReason = "Available"
	// NotFoundReason means that the template named in the message is missing. Scale-down and deletion
	// still work. Restore the template, or point templateRef at another, to make new machines.
	// +capstan:wait:alert=CapstanTemplateMissing,after=10m
	NotFoundReason = "NotFound"
	// ProvisioningReason means that Azure is creating or updating the resource. Wait.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=1h
	ProvisioningReason = "Provisioning"
	// DeletingReason means that deletion is under way. The message says what remains.
	// +capstan:wait:alert=CapstanDeletionStuck,after=1h
	DeletingReason = "Deleting"
	// NotDeletingReason means that the object is not being deleted. There is nothing to do.
	// +capstan:normal
	NotDeletingReason = "NotDeleting"
	// PausedReason means that the object or its Cluster is paused, so Capstan neither changes nor deletes anything
	// for it. The message says what to undo.
	// +capstan:intended
	PausedReason = "Paused"
	// NotPausedReason means that Capstan looks after the object. There is nothing to do.
	// +capstan:normal
	NotPausedReason = "NotPaused"
	// WaitingForClusterReason means that the Cluster or its CapstanCluster is missing or not ready.
	// If it lasts, check the Cluster's infrastructureRef and the CapstanCluster's conditions.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=1h
	WaitingForClusterReason = "WaitingForCluster"
	// WaitingForMachinePoolReason means that no MachinePool owns this pool. If it lasts, check the
	// MachinePool's spec.template.spec.infrastructureRef.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=15m
	WaitingForMachinePoolReason = "WaitingForMachinePool"
	// ConflictReason means that Azure holds a resource of this name that lacks this cluster's owner tag.
	// Capstan leaves it alone. Choose another name, or remove that resource.
	// +capstan:fault:alert=CapstanResourceConflict
	ConflictReason = "Conflict"
	// OwnerTagLostReason means that someone has replaced the tags of a resource that Capstan made. Capstan does
	// not delete it, and its objects stay. Restore the tag as the message says, or set azureResources: Orphan.
	// +capstan:fault:alert=CapstanResourceConflict
	OwnerTagLostReason = "OwnerTagLost"
	// InternalErrorReason means that a step failed and is being retried. If it lasts, read the manager's log.
	// +capstan:wait:alert=CapstanReconcileFailing,after=15m
	InternalErrorReason = "InternalError"

	// IdentityNotFoundReason means that the CapstanIdentity does not exist. Create it, or correct identityRef.
	// +capstan:fault:alert=CapstanCredentialsFailing
	IdentityNotFoundReason = "IdentityNotFound"
	// IdentityNotAllowedReason means that the CapstanIdentity does not allow this namespace, subscription
	// or resource group. Ask an administrator to widen it.
	// +capstan:fault:alert=CapstanCredentialsFailing
	IdentityNotAllowedReason = "IdentityNotAllowed"
	// IdentityInUseReason means that a deleted CapstanIdentity is held for the clusters in the message.
	// Delete them, or point them at another identity.
	// +capstan:wait:alert=CapstanDeletionStuck,after=1h
	IdentityInUseReason = "IdentityInUse"
	// CredentialsInvalidReason means that the identity's Secret is missing or unreadable. Put it in the
	// manager's namespace with the key that the message names.
	// +capstan:fault:alert=CapstanCredentialsFailing
	CredentialsInvalidReason = "CredentialsInvalid"
	// AuthenticationFailedReason means that Entra ID refused the credentials. Look up the AADSTS code in the
	// message and correct the Secret or the federated credential. No restart is needed.
	// +capstan:fault:alert=CapstanCredentialsFailing
	AuthenticationFailedReason = "AuthenticationFailed"

	// AzureRefusedReason means that Azure refused or failed a request, for quota, policy, access, a lock or
	// a bad value. The message has Azure's code. Fix that cause; Capstan retries with back-off.
	// +capstan:fault:alert=CapstanAzureRefused
	AzureRefusedReason = "AzureRefused"
	// AzureBusyReason means that another operation holds the resource. Wait.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=2h
	AzureBusyReason = "AzureBusy"
	// AzureThrottledReason means that the subscription's request budget is spent. Wait. If it lasts, look for
	// other clients of the subscription.
	// +capstan:wait:alert=CapstanReconcileFailing,after=30m
	AzureThrottledReason = "AzureThrottled"
	// AzureUnavailableReason means that Azure did not answer, answered with a server error, or gave answers that
	// contradict each other. Capstan retries. If it lasts, check the manager's egress.
	// +capstan:wait:alert=CapstanReconcileFailing,after=15m
	AzureUnavailableReason = "AzureUnavailable"
	// AzureUnreadableReason means that the object stays Ready because its Nodes are, although Capstan cannot read
	// it in Azure. If it lasts, look up the error in the message, and check the identity's roles.
	// +capstan:wait:alert=CapstanReconcileFailing,after=15m
	AzureUnreadableReason = "AzureUnreadable"

	// DrainingReason means that pods are being evicted. Wait.
	// +capstan:wait:alert=CapstanDrainBlocked,after=1h
	DrainingReason = "Draining"
	// BlockedByPodDisruptionBudgetReason means that the budgets in the message forbid evicting the pods in the
	// message. Make room for those pods elsewhere, relax the budget, or change spec.deletion.podDisruptionBudgets.
	// +capstan:fault:alert=CapstanDrainBlocked,after=30m
	BlockedByPodDisruptionBudgetReason = "BlockedByPodDisruptionBudget"
	// WorkloadUnreachableReason means that the cluster's API server cannot be reached, so budgets cannot be
	// seen. Restore access, or change spec.deletion.podDisruptionBudgets.
	// +capstan:wait:alert=CapstanReconcileFailing,after=15m
	WorkloadUnreachableReason = "WorkloadUnreachable"
	// WaitingForPreDrainHookReason means that another controller's hook, which the message names, holds the
	// drain of a Machine. If it lasts, look at that controller. Removing the annotation lets the drain begin.
	// +capstan:wait:alert=CapstanDrainBlocked,after=1h
	WaitingForPreDrainHookReason = "WaitingForPreDrainHook"
	// WaitingForPreTerminateHookReason means that another controller's hook, which the message names, holds the
	// deletion in Azure. If it lasts, look at that controller. Removing the annotation lets the deletion go on.
	// +capstan:wait:alert=CapstanDrainBlocked,after=1h
	WaitingForPreTerminateHookReason = "WaitingForPreTerminateHook"
	// WaitingForVolumeDetachReason means that a drained Node still has volumes attached. If it lasts, look at the
	// CSI driver, or annotate the Machine with machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach.
	// +capstan:wait:alert=CapstanDrainBlocked,after=1h
	WaitingForVolumeDetachReason = "WaitingForVolumeDetach"
	// MachinePausedReason means that the Machine in the message is paused, so its node is neither drained nor
	// deleted. Remove its cluster.x-k8s.io/paused annotation.
	// +capstan:wait:alert=CapstanDrainBlocked,after=1h
	MachinePausedReason = "MachinePaused"
	// SupersededReason means that the MachinePool now names another infrastructure pool. This one loses its
	// nodes once the other's are Ready. Delete it.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=2h
	SupersededReason = "Superseded"
	// WaitingForNewPoolReason means that a pool keeps its nodes until those of a new one are Ready: the pool that its
	// MachinePool now names, or one that was added as it was pruned. If it lasts, read that pool's conditions.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=1h
	WaitingForNewPoolReason = "WaitingForNewPool"
)
