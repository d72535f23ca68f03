package aks

import (
	"encoding/json"
	"regexp"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

var resourceID = regexp.MustCompile(`(?i)/subscriptions/[^/"]+/resourceGroups/[^"]+`)

// UserProvidedIDs returns every resource that the settings name, in add-on options and the patch too.
func (s ClusterSpec) UserProvidedIDs() []infrav1.ResourceID {
	settings := s.AKSClusterSettings
	settings.Tags = nil
	return resourcesIn(settings)
}

// UserProvidedIDs returns every resource that the shape and the patches name.
func (s PoolSpec) UserProvidedIDs() []infrav1.ResourceID {
	return resourcesIn(infrav1.AKSMachinePoolSpec{Machine: s.Shape, Patch: s.Spec.Patch})
}

func resourcesIn[T infrav1.AKSClusterSettings | infrav1.AKSMachinePoolSpec](manifest T) []infrav1.ResourceID {
	// What was read from JSON always marshals.
	encoded, _ := json.Marshal(manifest)
	var ids []infrav1.ResourceID
	for _, id := range resourceID.FindAll(encoded, -1) {
		ids = append(ids, infrav1.ResourceID(id))
	}
	return ids
}
