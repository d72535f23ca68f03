package v1beta1

// TagValue is the value of an Azure tag.
// +kubebuilder:validation:MaxLength=256
type TagValue string

// Tags are Azure tags. Azure allows 50 on a resource; the rest are kept for Capstan and for policy.
// Quote values that look like numbers.
// +kubebuilder:validation:MaxProperties=40
// +kubebuilder:validation:XValidation:rule=`self.all(k, !k.matches('^(?i)capstan-'))`,message="tags starting with capstan- are reserved: choose another key"
// +kubebuilder:validation:XValidation:rule=`self.all(k, k.matches(r'^[^<>%&\\?/]{1,512}$'))`,message="Azure refuses a tag key that is empty, is over 512 characters or holds one of < > % & \\ ? /: rename it"
type Tags map[string]TagValue

// Strings returns the tags as a new plain map, which is never nil.
func (t Tags) Strings() map[string]string {
	plain := make(map[string]string, len(t))
	for key, value := range t {
		plain[key] = string(value)
	}
	return plain
}

// Zone is an availability zone, written as a quoted number such as "1".
// +kubebuilder:validation:MaxLength=2
// +kubebuilder:validation:Pattern=`^[1-9][0-9]?$`
type Zone string

// ResourceID is a full Azure resource ID, starting with /subscriptions/.
// +kubebuilder:validation:MaxLength=1024
// +kubebuilder:validation:Pattern=`^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$`
type ResourceID string

// GUID is a tenant, client or subscription ID, in either letter case.
// +kubebuilder:validation:MaxLength=36
// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`
type GUID string

// TemplateReference names a machine template in the same namespace.
type TemplateReference struct {
	// name of the template. It need exist only while machines are being made.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`
}

// IdentityReference names a CapstanIdentity.
type IdentityReference struct {
	// name of the CapstanIdentity. It must allow this object's namespace.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`
}

// Initialization is the first-provisioning state that Cluster API reads.
// +kubebuilder:validation:MinProperties=1
type Initialization struct {
	// provisioned turns true when the infrastructure first exists, and stays true. Ready tells the present state.
	// +optional
	Provisioned *bool `json:"provisioned,omitempty"`
}

// PodDisruptionBudgetPolicy says whether a drain waits for PodDisruptionBudgets.
// +kubebuilder:validation:Enum=Respect;IgnoreAfter;Ignore
type PodDisruptionBudgetPolicy string

const (
	// PodDisruptionBudgetsRespect waits for as long as a budget blocks.
	PodDisruptionBudgetsRespect PodDisruptionBudgetPolicy = "Respect"
	// PodDisruptionBudgetsIgnoreAfter waits until a deadline, then overrides the budgets.
	PodDisruptionBudgetsIgnoreAfter PodDisruptionBudgetPolicy = "IgnoreAfter"
	// PodDisruptionBudgetsIgnore never waits for a budget.
	PodDisruptionBudgetsIgnore PodDisruptionBudgetPolicy = "Ignore"
)

// AzureResourcesPolicy says what deleting an object does to its Azure resources.
// +kubebuilder:validation:Enum=Delete;Orphan
type AzureResourcesPolicy string

const (
	// AzureResourcesDelete deletes them.
	AzureResourcesDelete AzureResourcesPolicy = "Delete"
	// AzureResourcesOrphan leaves them, and their workloads, running.
	AzureResourcesOrphan AzureResourcesPolicy = "Orphan"
)

// DeletionPolicy says how a pool's nodes are removed. It can be edited while a deletion waits.
// +kubebuilder:validation:XValidation:rule="!has(self.podDisruptionBudgets) || self.podDisruptionBudgets != 'IgnoreAfter' || has(self.ignoreAfterSeconds)",message="podDisruptionBudgets: IgnoreAfter needs a time: set ignoreAfterSeconds"
// +kubebuilder:validation:XValidation:rule="!has(self.ignoreAfterSeconds) || (has(self.podDisruptionBudgets) && self.podDisruptionBudgets == 'IgnoreAfter')",message="ignoreAfterSeconds applies only to podDisruptionBudgets: IgnoreAfter: remove it, or set that policy"
type DeletionPolicy struct {
	// podDisruptionBudgets applies whenever a node is removed: by pool deletion, scale-down or replacement.
	// The default is Respect.
	// +optional
	PodDisruptionBudgets PodDisruptionBudgetPolicy `json:"podDisruptionBudgets,omitempty"`

	// ignoreAfterSeconds is how long IgnoreAfter waits, counted from the start of the removal.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=31536000
	IgnoreAfterSeconds *int32 `json:"ignoreAfterSeconds,omitempty"`

	// azureResources says whether deleting the pool deletes its machines in Azure.
	// Unset, it follows the CapstanCluster, whose default is Delete.
	// +optional
	AzureResources AzureResourcesPolicy `json:"azureResources,omitempty"`
}

// Orphans reports whether deleting the pool leaves Azure alone, given its cluster's policy.
func (p DeletionPolicy) Orphans(cluster AzureResourcesPolicy) bool {
	if p.AzureResources != "" {
		return p.AzureResources == AzureResourcesOrphan
	}
	return cluster == AzureResourcesOrphan
}
