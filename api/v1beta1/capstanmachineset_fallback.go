package v1beta1

// SetFallback says what a set may use when Azure has no capacity or quota for its shape. Other zones come first,
// and need no setting.
type SetFallback struct {
	// vmSizes are tried in order after the shape's own size. Each must suit the rest of the shape.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=128
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9_-]+$`
	VMSizes []string `json:"vmSizes,omitempty"`

	// onDemand lets a set of Spot VMs try the same sizes at the full price, once none can be had as Spot. The default is false.
	// +optional
	OnDemand *bool `json:"onDemand,omitempty"`
}

// SetFallbackStatus counts the machines that got one thing in place of another.
type SetFallbackStatus struct {
	// used is what the machines are.
	// +required
	Used MachineSlot `json:"used,omitempty,omitzero"`

	// inPlaceOf is what they would have been.
	// +required
	InPlaceOf MachineSlot `json:"inPlaceOf,omitempty,omitzero"`

	// machines is how many there are.
	// +required
	// +kubebuilder:validation:Minimum=1
	Machines int32 `json:"machines,omitempty"`
}

// MachineSlot is what Azure can run out of: a size, at a priority, in a zone.
type MachineSlot struct {
	// vmSize is the Azure VM size.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	VMSize string `json:"vmSize,omitempty"`

	// spot is true for a Spot VM.
	// +optional
	Spot bool `json:"spot,omitempty"`

	// zone is the availability zone. It is unset in an availability set.
	// +optional
	Zone Zone `json:"zone,omitempty"`
}
