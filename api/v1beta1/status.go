package v1beta1

// These methods let a controller save an object's status apart from the rest of it.

// SetObservedGeneration sets status.observedGeneration.
func (c *AKSBootstrapConfig) SetObservedGeneration(generation int64) {
	c.Status.ObservedGeneration = generation
}

// CopyStatusFrom replaces the status with a deep copy of another object's.
func (c *AKSBootstrapConfig) CopyStatusFrom(other *AKSBootstrapConfig) {
	other.Status.DeepCopyInto(&c.Status)
}

// SetObservedGeneration sets status.observedGeneration.
func (c *AKSControlPlane) SetObservedGeneration(generation int64) {
	c.Status.ObservedGeneration = generation
}

// CopyStatusFrom replaces the status with a deep copy of another object's.
func (c *AKSControlPlane) CopyStatusFrom(other *AKSControlPlane) {
	other.Status.DeepCopyInto(&c.Status)
}

// SetObservedGeneration sets status.observedGeneration.
func (m *AKSMachine) SetObservedGeneration(generation int64) {
	m.Status.ObservedGeneration = generation
}

// CopyStatusFrom replaces the status with a deep copy of another object's.
func (m *AKSMachine) CopyStatusFrom(other *AKSMachine) { other.Status.DeepCopyInto(&m.Status) }

// SetObservedGeneration sets status.observedGeneration.
func (p *AKSMachinePool) SetObservedGeneration(generation int64) {
	p.Status.ObservedGeneration = generation
}

// CopyStatusFrom replaces the status with a deep copy of another object's.
func (p *AKSMachinePool) CopyStatusFrom(other *AKSMachinePool) { other.Status.DeepCopyInto(&p.Status) }

// SetObservedGeneration sets status.observedGeneration.
func (c *CapstanCluster) SetObservedGeneration(generation int64) {
	c.Status.ObservedGeneration = generation
}

// CopyStatusFrom replaces the status with a deep copy of another object's.
func (c *CapstanCluster) CopyStatusFrom(other *CapstanCluster) { other.Status.DeepCopyInto(&c.Status) }

// SetObservedGeneration sets status.observedGeneration.
func (i *CapstanIdentity) SetObservedGeneration(generation int64) {
	i.Status.ObservedGeneration = generation
}

// CopyStatusFrom replaces the status with a deep copy of another object's.
func (i *CapstanIdentity) CopyStatusFrom(other *CapstanIdentity) {
	other.Status.DeepCopyInto(&i.Status)
}

// SetObservedGeneration sets status.observedGeneration.
func (m *CapstanMachine) SetObservedGeneration(generation int64) {
	m.Status.ObservedGeneration = generation
}

// CopyStatusFrom replaces the status with a deep copy of another object's.
func (m *CapstanMachine) CopyStatusFrom(other *CapstanMachine) { other.Status.DeepCopyInto(&m.Status) }

// SetObservedGeneration sets status.observedGeneration.
func (s *CapstanMachineSet) SetObservedGeneration(generation int64) {
	s.Status.ObservedGeneration = generation
}

// CopyStatusFrom replaces the status with a deep copy of another object's.
func (s *CapstanMachineSet) CopyStatusFrom(other *CapstanMachineSet) {
	other.Status.DeepCopyInto(&s.Status)
}

// SetObservedGeneration sets status.observedGeneration.
func (t *CapstanMachineTemplate) SetObservedGeneration(generation int64) {
	t.Status.ObservedGeneration = generation
}

// CopyStatusFrom replaces the status with a deep copy of another object's.
func (t *CapstanMachineTemplate) CopyStatusFrom(other *CapstanMachineTemplate) {
	other.Status.DeepCopyInto(&t.Status)
}

// SetObservedGeneration sets status.observedGeneration.
func (r *CapstanRemediation) SetObservedGeneration(generation int64) {
	r.Status.ObservedGeneration = generation
}

// CopyStatusFrom replaces the status with a deep copy of another object's.
func (r *CapstanRemediation) CopyStatusFrom(other *CapstanRemediation) {
	other.Status.DeepCopyInto(&r.Status)
}
