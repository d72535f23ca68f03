package aks

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

// versionPart is the part that changes nothing but the version.
const versionPart = "kubernetesversion"

// joinedSections are sent with another, since half of such a change could lock out the nodes or the users.
var joinedSections = map[string]string{
	"apiserveraccessprofile": "networkprofile",
	"disablelocalaccounts":   "aadprofile",
	"identityprofile":        "identity",
}

// sectionOf returns the pointer of the top-level setting, or the add-on, that a field belongs to.
func sectionOf(pointer string) string {
	steps, depth := strings.Split(pointer, "/"), 2
	switch {
	case mergepatch.Within(pointer, "/properties/addonProfiles"):
		depth = 4
	case mergepatch.Within(pointer, "/properties"):
		depth = 3
	}
	return strings.Join(steps[:min(depth, len(steps))], "/")
}

func partOf(pointer string) string {
	part := strings.ToLower(mergepatch.FieldName(sectionOf(pointer)))
	if joined, found := joinedSections[part]; found {
		return joined
	}
	return part
}

// leavesOut reports whether a change belongs to another part than the plan.
func (p ClusterPlan) leavesOut(change Change) bool {
	return p.part != "" && partOf(change.pointer) != p.part
}

// Parts splits a plan that Azure has refused into writes that it may take one at a time, the version last.
// It leaves out a part that AKS takes only after another. A plan that cannot be split has none.
func (p ClusterPlan) Parts() []ClusterPlan {
	if p.Upgrades() {
		return nil
	}
	var names []string
	for _, change := range p.Changes {
		names = append(names, partOf(change.pointer))
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) == 1 {
		// That write is the plan itself.
		names = nil
	}
	if p.Upgrade != nil {
		names = append(names, versionPart)
	}
	var parts []ClusterPlan
	for _, name := range names {
		if part, err := p.only(name); err == nil && len(part.Changes) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// only returns the plan with all but one part as Azure has it.
func (p ClusterPlan) only(part string) (_ ClusterPlan, err error) {
	p.part = part
	live, removed, restored := mergepatch.Parse(encoded(*p.cluster.model)), fields{}, fields{}
	p.Sent = maps.Clone(p.Sent)
	for _, change := range slices.Concat(p.Changes, p.Implied) {
		if !p.leavesOut(change) || change.pointer == "" {
			continue
		}
		section := sectionOf(change.pointer)
		removed[section] = json.RawMessage(null)
		if had, _ := live.LookUp(section); had != nil {
			restored[section] = had
		}
		// What is not sent stays on record as it was.
		for pointer, entry := range p.Pending {
			if strings.EqualFold(sectionOf(pointer), section) {
				p.Sent[pointer] = entry
			}
		}
	}
	if part == versionPart {
		return p.withoutSettings()
	}
	p.Changes = slices.DeleteFunc(slices.Clone(p.Changes), p.leavesOut)
	p.Implied = slices.DeleteFunc(slices.Clone(p.Implied), p.leavesOut)
	for _, values := range []fields{removed, restored} {
		if p.body, err = mergepatch.Overlay(p.body, values); err != nil {
			return ClusterPlan{}, err
		}
	}
	_, _, err = couple(clusterCouplings, *p.cluster.model, p.body, settings{})
	return p, err
}
