package aks

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

const (
	// aksPrefix starts the labels and taints that AKS adds by itself and refuses from others.
	aksPrefix = "kubernetes.azure.com/"
	// otherShape is the shape of an adopted pool that differs from its manifest.
	otherShape = "other"
)

// profile returns the pool as a new cluster embeds it. It names no version, so it takes the cluster's.
func (s PoolSpec) profile() (*armcontainerservice.ManagedClusterAgentPoolProfile, error) {
	properties, err := s.creation(1, nil, PoolChange{Count: &s.FirstCount, Autoscaling: s.Spec.Autoscaling})
	if err != nil {
		return nil, err
	}
	return profileOf(s.Name(1), properties)
}

func profileOf(name string, properties poolProperties) (*armcontainerservice.ManagedClusterAgentPoolProfile, error) {
	profile, err := recodePool[armcontainerservice.ManagedClusterAgentPoolProfile](properties)
	profile.Name = &name
	return &profile, err
}

// creation returns the properties of a new pool. It keeps what others set on the pool that it replaces.
func (s PoolSpec) creation(revision int, predecessor *Pool, change PoolChange) (poolProperties, error) {
	hash, err := ShapeHash(*s.Shape)
	if err != nil {
		return poolProperties{}, err
	}
	var properties, before poolProperties
	if predecessor != nil {
		before = predecessor.properties
		if properties, err = s.inheritance(*predecessor); err != nil {
			return poolProperties{}, err
		}
	}
	if properties, _, err = s.apply(properties, nil); err != nil {
		return poolProperties{}, err
	}
	// A comparison takes an absent field for false or 0, but a new pool would get Azure's default for it.
	if properties, err = s.withDeclared(before, properties); err != nil {
		return poolProperties{}, err
	}
	properties.Mode = cmp.Or(properties.Mode, new(armcontainerservice.AgentPoolModeUser))
	properties.OSType = cmp.Or(properties.OSType, new(armcontainerservice.OSTypeLinux))
	properties.Type = cmp.Or(properties.Type, new(armcontainerservice.AgentPoolTypeVirtualMachineScaleSets))
	properties.VnetSubnetID = cmp.Or(properties.VnetSubnetID, text[string](s.DefaultSubnetID))
	s.setTags(&properties, revision, hash)
	properties.Count, properties.OrchestratorVersion = change.Count, text[string](change.Version)
	setAutoscaler(&properties, change)
	return properties, nil
}

// declared returns all that the manifests give a new pool, its taints and autoscaler aside.
func (s PoolSpec) declared() (settings, error) {
	own, err := s.settings(nil)
	delete(own.values, taintsPointer)
	if s.Shape == nil {
		return own, err
	}
	shape := *s.Shape
	shape.Zones = s.Zones()
	fixed, shapeErr := shapeSettings(shape)
	if err := errors.Join(err, shapeErr); err != nil {
		return settings{}, err
	}
	maps.Copy(own.values, fixed.values)
	return own, nil
}

// withDeclared puts those settings on what a new pool inherits. before is the pool that it replaces.
func (s PoolSpec) withDeclared(before, inherited poolProperties) (poolProperties, error) {
	want, err := s.declared()
	if err != nil {
		return poolProperties{}, err
	}
	pool, err := mergepatch.Overlay(armcontainerservice.AgentPool{Properties: &inherited}, want.values)
	if err == nil {
		pool, _, err = couple(poolCouplings, armcontainerservice.AgentPool{Properties: &before}, pool, want)
	}
	return value(pool.Properties), err
}

// update returns the properties that make a change to a pool, and the names of the fields that it changes.
func (s PoolSpec) update(pool Pool, change PoolChange) (properties poolProperties, changed []string, err error) {
	if change.Settings {
		var diff Diff
		properties, diff, err = s.apply(pool.properties, poolCouplings)
		changed = FieldNames(slices.Concat(diff.Changes, diff.Implied))
	} else {
		properties, err = recodePool[poolProperties](pool.properties)
	}
	if err == nil && change.Adopt {
		changed, err = append(changed, "tags"), s.adopt(&properties, pool)
	}
	if err != nil {
		return poolProperties{}, nil, err
	}
	properties = writable(properties)

	// After an automatic upgrade the version that was asked for may trail the one that runs.
	properties.OrchestratorVersion = text[string](pool.TargetVersion)
	if Newer(change.Version, pool.TargetVersion) {
		properties.OrchestratorVersion, changed = &change.Version, append(changed, "orchestratorVersion")
	}
	setAutoscaler(&properties, change)
	switch {
	case change.StopAutoscaler || (change.Autoscaling != nil && pool.Autoscaling == nil):
		changed = append(changed, "enableAutoScaling", "minCount", "maxCount")
	case change.Autoscaling != nil:
		changed = append(changed, "minCount", "maxCount")
	}
	switch {
	case value(properties.EnableAutoScaling):
		properties.Count = nil
	case change.Count != nil:
		properties.Count, changed = change.Count, append(changed, "count")
	}
	return properties, changed, nil
}

func (s PoolSpec) adopt(properties *poolProperties, pool Pool) error {
	differences, err := s.ShapeDiff(pool)
	if err != nil {
		return err
	}
	hash := otherShape
	if len(differences) == 0 {
		if hash, err = ShapeHash(*s.Shape); err != nil {
			return err
		}
	}
	s.setTags(properties, 1, hash)
	properties.Tags[poolAdoptedTag] = new("true")
	return nil
}

func (s PoolSpec) setTags(properties *poolProperties, revision int, shapeHash string) {
	properties.Tags = azure.ToPointers(azure.MergeTags(azure.FromPointers(properties.Tags), map[string]string{
		azure.OwnerTagKey: s.OwnerTag, poolOwnerTag: s.Owner, poolRevisionTag: strconv.Itoa(revision), poolShapeTag: shapeHash,
	}))
}

func setAutoscaler(properties *poolProperties, change PoolChange) {
	switch bounds := change.Autoscaling; {
	case change.StopAutoscaler:
		properties.EnableAutoScaling, properties.MinCount, properties.MaxCount = new(false), nil, nil
	case bounds != nil:
		properties.EnableAutoScaling, properties.MinCount, properties.MaxCount = new(true), &bounds.MinCount, &bounds.MaxCount
	}
}

// writable drops what only Azure sets.
func writable(properties poolProperties) poolProperties {
	properties.ProvisioningState, properties.CurrentOrchestratorVersion = nil, nil
	properties.NodeImageVersion, properties.ETag, properties.Status = nil, nil, nil
	if properties.LocalDNSProfile != nil {
		profile := *properties.LocalDNSProfile
		profile.State, properties.LocalDNSProfile = nil, &profile
	}
	return properties
}

// withFields returns a copy of properties with the given fields set, or removed where they are null.
func withFields(properties poolProperties, values fields) (poolProperties, error) {
	pool, err := mergepatch.Overlay(armcontainerservice.AgentPool{Properties: &properties}, values)
	return value(pool.Properties), err
}
