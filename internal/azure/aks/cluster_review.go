package aks

import (
	"errors"
	"slices"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/drift"
)

// The reviews say what Capstan will not carry out, without a call to Azure. They quote no value of a patch.

// Review returns the faults that the spec has by itself, whatever cluster it is for.
func (s ClusterSpec) Review() []string {
	want, err := s.settings()
	if err != nil {
		return describeRefusal(err)
	}
	return append(want.leftOut(), drift.FoldedTags(s.Tags.Strings())...)
}

// ReviewCreation adds the settings that a new cluster cannot have together.
func (s ClusterSpec) ReviewCreation() []string {
	if _, err := newCluster(ClusterRef{}, s, PoolSpec{Shape: &infrav1.AKSMachineShape{}}); err != nil {
		return describeRefusal(err)
	}
	return s.Review()
}

// ReviewUpdate adds what an existing cluster cannot take. was is the manifest that the spec replaces.
func (s ClusterSpec) ReviewUpdate(cluster *Cluster, was ClusterSpec, last Applied) []string {
	plan, err := PlanCluster(cluster, s, last)
	if err != nil {
		return describeRefusal(err)
	}
	found := s.Review()
	var fixed []string
	for _, change := range plan.Fixed {
		fixed = append(fixed, change.String())
	}
	if len(fixed) > 0 {
		found = append(found, DescribeFixed(fixed))
	}
	// Removing a value that Azure never had undoes a mistake, and asks nothing of Azure.
	before, _ := was.settings()
	if kept := slices.DeleteFunc(plan.Kept, func(change Change) bool {
		had := before.values[change.pointer]
		return had == nil || !equivalent(change.pointer, change.from, had)
	}); len(kept) > 0 {
		found = append(found, DescribeKept(kept))
	}
	if len(plan.SkippedMinors) > 0 {
		found = append(found, DescribeSkip(cluster.Version, plan.SkippedMinors, s.Version)+". Only a cluster that is out of support may be offered the jump")
	}
	return append(found, ReviewDowngrade(cluster.Version, was.Version, s.Version)...)
}

func describeRefusal(err error) []string {
	if conflict, found := errors.AsType[*CouplingError](err); found {
		return []string{conflict.ForCluster()}
	}
	faults := strings.Split(err.Error(), "\n")
	faults[len(faults)-1] += ". No setting is sent until the patch is corrected"
	return faults
}
