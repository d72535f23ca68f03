package aks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/validation"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

// The limits that docs/limits.md states.
const (
	kib = 1 << 10
	// An object must fit in etcd's 1.5 MiB with its annotations, managed fields and status. A pool has two
	// patches and its provider IDs.
	maxClusterBytes   = 512 * kib
	maxPoolPatchBytes = 256 * kib

	// maxRecordBytes bounds the names of all fields, as it does those of a patch.
	maxRecordBytes = mergepatch.MaxNameBytes
	// entryBytes is what a field takes in Capstan's annotations beside its name: punctuation and digests.
	entryBytes = 40
	// The reserves are for Capstan's other annotations. One of a pool's lists up to 1,000 nodes that are being deleted.
	clusterReserve, poolReserve = 2 * kib, 40 * kib
	ownPrefix                   = "capstan.cluster.x-k8s.io/"

	// status.identities holds one entry for each add-on, beside the cluster's and the kubelet's.
	maxAddons, maxAddonName = 62, 128
)

// CheckClusterSize returns why an object with these settings and annotations could not be worked on or saved.
// It finds no other fault.
func CheckClusterSize(settings infrav1.AKSClusterSettings, annotations map[string]string) error {
	_, err := ClusterSpec{AKSClusterSettings: settings}.Fit(nil, annotations)
	return err
}

// Fit is CheckClusterSize for the whole spec. It also returns the stored record, less what must go to make room for the spec's.
func (s ClusterSpec) Fit(stored Applied, annotations map[string]string) (Applied, error) {
	if err := patchRules(nil).CheckSize(mergepatch.Raw(s.Patch), maxClusterBytes); err != nil {
		return stored, err
	}
	// What was read from JSON always marshals.
	if encoded, _ := json.Marshal(s.AKSClusterSettings); len(encoded) > maxClusterBytes {
		return stored, fmt.Errorf("the settings are larger than %d KiB with their add-on options and patch: make those smaller", maxClusterBytes/kib)
	}
	want, _ := s.settings()
	if err := checkAddons(want); err != nil {
		return stored, err
	}
	return fitRecord(stored, want.values.Pointers(), room(annotations)-clusterReserve)
}

func checkAddons(want settings) error {
	enabled := 0
	for _, pointer := range want.values.Pointers() {
		if !mergepatch.Matches(pointer, "/properties/addonProfiles/*/enabled") || string(want.values[pointer]) != "true" {
			continue
		}
		name := mergepatch.Unescape(strings.Split(pointer, "/")[3])
		if name == "" || name == "cluster" || name == "kubelet" || utf8.RuneCountInString(name) > maxAddonName {
			return fmt.Errorf("AKS has no add-on named %.40q: remove it", name)
		}
		if enabled++; enabled > maxAddons {
			return fmt.Errorf("more than %d add-ons are enabled, and AKS has fewer: remove some", maxAddons)
		}
	}
	return nil
}

// CheckPoolSize is CheckClusterSize for a pool.
func CheckPoolSize(spec infrav1.AKSMachinePoolSpec, annotations map[string]string) error {
	if err := patchRules(nil).CheckSize(mergepatch.Raw(spec.Patch), maxPoolPatchBytes); err != nil {
		return err
	}
	if err := patchRules(nil).CheckSize(mergepatch.Raw(value(spec.Machine).Patch), maxPoolPatchBytes); err != nil {
		return fmt.Errorf("in the machine shape, %w", err)
	}
	return PoolSpec{Spec: spec, Shape: spec.Machine}.Fit(annotations).unfit
}

// Fit returns the spec of a pool that has these annotations. Its record lacks what must go to make room for the
// spec's own. If that is not enough, the spec is invalid.
func (s PoolSpec) Fit(annotations map[string]string) PoolSpec {
	own, _ := s.settings(nil)
	entries := own.values.Pointers()
	for _, taint := range s.Spec.NodeTaints {
		entries = append(entries, taintEntry(taint.Key, taint.Effect))
	}
	if s.Shape != nil {
		shape, _ := shapeSettings(*s.Shape)
		for _, pointer := range shape.values.Pointers() {
			entries = append(entries, appliedShape+pointer)
		}
	}
	s.Applied, s.unfit = fitRecord(s.Applied, entries, room(annotations)-poolReserve)
	return s
}

// room is what the annotations of others leave of the API server's limit. kubectl's copy of the manifest is one.
// Capstan's own do not count, so that no save of Capstan's can put an object beyond the limit.
func room(annotations map[string]string) int {
	left := validation.TotalAnnotationSizeLimitB
	for key, text := range annotations {
		if !strings.HasPrefix(key, ownPrefix) {
			left -= len(key) + len(text)
		}
	}
	return left
}

// fitRecord makes room for the wanted entries. It forgets fields that have left the manifest, those with the longest
// names first, which then stay in Azure. A stored record that fits is returned as it is.
func fitRecord(stored Applied, wanted []string, room int) (Applied, error) {
	needed, stale := 0, maps.Clone(stored)
	for _, key := range wanted {
		needed += entrySize(key)
		delete(stale, key)
	}
	switch {
	case needed > maxRecordBytes:
		return stored, fmt.Errorf("the names of the fields that are set take more than %d KiB: use fewer or shorter tags, labels and options", maxRecordBytes/kib)
	case needed > room:
		return stored, fmt.Errorf("the object's annotations leave no room for Capstan's within the API server's %d KiB: "+
			"remove some, or use kubectl apply --server-side", validation.TotalAnnotationSizeLimitB/kib)
	}
	kept := maps.Clone(stored)
	shortestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(stale), shortestFirst) {
		if needed += entrySize(key); needed > room && isField(key) {
			delete(kept, key)
		}
	}
	return kept, nil
}

func entrySize(key string) int {
	quoted, _ := json.Marshal(key) // A string always marshals.
	return len(quoted) + entryBytes
}
