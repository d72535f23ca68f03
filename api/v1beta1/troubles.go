package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The comment of each reason ends in a marker that says whether it needs a person:
//
//	+capstan:normal                     No.
//	+capstan:intended                   No, since someone has chosen this state.
//	+capstan:wait:alert=NAME,after=1h   If it lasts. Until then it is a normal stage, and nobody is warned.
//	+capstan:fault:alert=NAME           Yes. With after=, it is warned of at once and given that long to pass.
//	+capstan:notice:alert=NAME          Yes, but the object works and counts as healthy.
//
// make generate turns the markers into the Events, the alerts, Argo CD's health checks and docs/conditions.md.

// TroubleStatus is the part of every status that says whether the object needs a person.
type TroubleStatus struct {
	// troubles are the reasons among the conditions that need a person, or will if they last.
	// +optional
	// +listType=map
	// +listMapKey=reason
	// +kubebuilder:validation:MaxItems=64
	Troubles []Trouble `json:"troubles,omitempty"`
}

// Trouble is a reason that needs a person, or will if it lasts.
type Trouble struct {
	// reason is that of one or more of the conditions, whose messages say more.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason"`

	// since is when it began.
	// +required
	Since metav1.Time `json:"since"`

	// needsPerson is true once it is not expected to pass by itself.
	// +optional
	NeedsPerson bool `json:"needsPerson,omitempty"`

	// absentSince is when it left the conditions. It stays listed for two minutes more, in case a retry brings it back.
	// +optional
	AbsentSince metav1.Time `json:"absentSince,omitempty,omitzero"`
}

// TroubleStatus returns that part of the status.
func (c *AKSBootstrapConfig) TroubleStatus() *TroubleStatus { return &c.Status.TroubleStatus }

// TroubleStatus returns that part of the status.
func (c *AKSControlPlane) TroubleStatus() *TroubleStatus { return &c.Status.TroubleStatus }

// TroubleStatus returns that part of the status.
func (m *AKSMachine) TroubleStatus() *TroubleStatus { return &m.Status.TroubleStatus }

// TroubleStatus returns that part of the status.
func (p *AKSMachinePool) TroubleStatus() *TroubleStatus { return &p.Status.TroubleStatus }

// TroubleStatus returns that part of the status.
func (c *CapstanCluster) TroubleStatus() *TroubleStatus { return &c.Status.TroubleStatus }

// TroubleStatus returns that part of the status.
func (i *CapstanIdentity) TroubleStatus() *TroubleStatus { return &i.Status.TroubleStatus }

// TroubleStatus returns that part of the status.
func (m *CapstanMachine) TroubleStatus() *TroubleStatus { return &m.Status.TroubleStatus }

// TroubleStatus returns that part of the status.
func (s *CapstanMachineSet) TroubleStatus() *TroubleStatus { return &s.Status.TroubleStatus }

// TroubleStatus returns that part of the status.
func (t *CapstanMachineTemplate) TroubleStatus() *TroubleStatus { return &t.Status.TroubleStatus }

// TroubleStatus returns that part of the status.
func (r *CapstanRemediation) TroubleStatus() *TroubleStatus { return &r.Status.TroubleStatus }
