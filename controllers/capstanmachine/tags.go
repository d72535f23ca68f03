package capstanmachine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/annotations"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
)

// tagsAnnotation holds a tagRecord as JSON.
const tagsAnnotation = "capstan.cluster.x-k8s.io/vm-tags"

// tagRecord says which of the manifests' tags a VM was given. Tags are written when the manifests change,
// and never because Azure differs.
type tagRecord struct {
	// Digest stands for the tags that the manifests last asked for.
	Digest string `json:"digest"`
	// Keys are all that the VM or its parts may have from the manifests.
	Keys []string `json:"keys,omitempty"`
	// Pending counts the resources that have yet to get those tags, from the end of compute's TaggedIDs.
	Pending int `json:"pending,omitempty"`
}

func recordOf(tags map[string]string) tagRecord {
	return tagRecord{Digest: azure.Hash(fmt.Sprintf("%q", tags)), Keys: slices.Sorted(maps.Keys(tags))}
}

// wantedTags are the cluster's tags, then the shape's, then the set's.
func (s *scope) wantedTags() map[string]string {
	if s.set == nil {
		return s.tagsWithoutSet()
	}
	return azure.MergeTags(s.tagsWithoutSet(), s.set.Spec.Tags.Strings())
}

func (s *scope) tagsWithoutSet() map[string]string {
	return azure.MergeTags(s.account.CapstanCluster.Spec.Tags.Strings(), s.Object.Spec.Tags.Strings())
}

func (s *scope) taggedIDs() []string {
	return s.compute.TaggedIDs(s.account.ResourceGroup, s.vmName, s.Object.Spec.CapstanMachineShape)
}

// noteTags brings the record up to date with the manifests. A machine that has none is taken to have been given assumed.
func (s *scope) noteTags(assumed map[string]string) tagRecord {
	var record tagRecord
	if json.Unmarshal([]byte(s.Object.Annotations[tagsAnnotation]), &record) != nil {
		record = recordOf(assumed)
	}
	if next := recordOf(s.wantedTags()); next.Digest != record.Digest {
		keys := slices.Concat(record.Keys, next.Keys)
		slices.Sort(keys)
		record = tagRecord{Digest: next.Digest, Keys: slices.Compact(keys), Pending: len(s.taggedIDs())}
	}
	s.storeTags(record)
	return record
}

func (s *scope) storeTags(record tagRecord) {
	encoded, _ := json.Marshal(record) //nolint:errchkjson // It holds only strings and a number.
	metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, tagsAnnotation, string(encoded))
}

// retag carries a change of the manifests' tags to a VM that has run, and to its parts. It reports whether there was one.
func retag(ctx context.Context, s *scope) (changing bool, err error) {
	if writable := mayCreate(s) == nil; !writable || (s.set != nil && annotations.HasPaused(s.set)) {
		return false, nil
	}
	// A VM from a release that kept no record is left as it is. That release's sets had no tags.
	record := s.noteTags(s.tagsWithoutSet())
	if record.Pending <= 0 {
		return false, nil
	}
	// A key must be on record before it is in Azure, or it could never be removed.
	if err := s.Save(ctx); err != nil {
		return true, err
	}
	ids, change := s.taggedIDs(), compute.TagChange{OwnerTag: s.account.OwnerTag, Wanted: s.wantedTags(), Applied: record.Keys}
	for record.Pending = min(record.Pending, len(ids)); record.Pending > 0; record.Pending-- {
		if done, err := s.compute.Retag(ctx, ids[len(ids)-record.Pending], change); !done {
			s.storeTags(record)
			return true, err
		}
	}
	s.storeTags(recordOf(change.Wanted))
	return true, nil
}
