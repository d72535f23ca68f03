package aksmachinepool

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// What feeds a decision is kept in metadata, so that neither a restart nor a move loses it.
const (
	// drainingAnnotation holds the name of the agent pool whose drain has begun, and when it began.
	drainingAnnotation = "capstan.cluster.x-k8s.io/retiring"
	// machineDeletionsAnnotation holds the last machineDeletion of each agent pool, until the pool has settled.
	machineDeletionsAnnotation = "capstan.cluster.x-k8s.io/deleted-machines"
	// cordonedAnnotation is on an AKSMachine whose drain has had to wait, with its Node cordoned.
	cordonedAnnotation = "capstan.cluster.x-k8s.io/cordoned"
)

// draining returns the agent pool whose drain has begun, or agentpool.AllPools, and since when.
func draining(pool *infrav1.AKSMachinePool) (name string, since time.Time) {
	name, text, _ := strings.Cut(pool.Annotations[drainingAnnotation], " ")
	since, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return "", time.Time{}
	}
	return name, since
}

func setDraining(pool *infrav1.AKSMachinePool, name string, since time.Time) {
	delete(pool.Annotations, drainingAnnotation)
	if name != "" {
		metav1.SetMetaDataAnnotation(&pool.ObjectMeta, drainingAnnotation, name+" "+since.UTC().Format(time.RFC3339))
	}
}

// machineDeletion is a request to delete single nodes. It is stored before it is sent.
type machineDeletion struct {
	Names []string `json:"names"`
	// CountBefore is the pool's count at the time. It is dropped once the count is seen to have moved.
	CountBefore *int32 `json:"countBefore,omitempty"`
	// Done means that the nodes are gone.
	Done bool `json:"done,omitempty"`
}

func (d machineDeletion) took(name string) bool { return d.Done && slices.Contains(d.Names, name) }

// asOf brings the record up to date from the pool alone, so that it needs no operation to be polled.
func (d machineDeletion) asOf(pool agentPool) machineDeletion {
	d.Done = d.Done || (len(d.Names) > 0 && len(pool.named(d.Names)) == 0)
	if d.Done && ptr.Deref(d.CountBefore, pool.Count) != pool.Count {
		d.CountBefore = nil
	}
	return d
}

// refilled reports whether Azure answered the deletion by making other nodes, and left the count as it was.
func (p agentPool) refilled() bool {
	return p.deleted.Done && p.deleted.CountBefore != nil && !p.busy()
}

// machineDeletions takes a damaged record for none.
func machineDeletions(pool *infrav1.AKSMachinePool) map[string]machineDeletion {
	var all map[string]machineDeletion
	if json.Unmarshal([]byte(pool.Annotations[machineDeletionsAnnotation]), &all) != nil || all == nil {
		return map[string]machineDeletion{}
	}
	return all
}

func setMachineDeletions(pool *infrav1.AKSMachinePool, all map[string]machineDeletion) {
	maps.DeleteFunc(all, func(_ string, d machineDeletion) bool { return len(d.Names) == 0 })
	delete(pool.Annotations, machineDeletionsAnnotation)
	if len(all) > 0 {
		text, _ := json.Marshal(all) //nolint:errchkjson // Strings, numbers and booleans always encode.
		metav1.SetMetaDataAnnotation(&pool.ObjectMeta, machineDeletionsAnnotation, string(text))
	}
}

// setApplied stores which fields the manifest has set. During a replacement the record only grows, since a field
// that the new pool never had must still be cleared from the old one if the change is reverted.
func setApplied(pool *infrav1.AKSMachinePool, spec aks.PoolSpec, applied aks.Applied, replacing bool) {
	if replacing {
		applied = util.MergeMap(applied, spec.Applied)
	}
	if applied == nil {
		applied = aks.Applied{}
	}
	metav1.SetMetaDataAnnotation(&pool.ObjectMeta, infrav1.AppliedFieldsAnnotation, applied.String())
}

// setAppliedAtCreation stores the fields that a pool is about to be created with, so that one which leaves
// the manifest while Azure is still at work gets cleared.
func setAppliedAtCreation(pool *infrav1.AKSMachinePool, spec aks.PoolSpec) {
	if diff, err := spec.Diff(aks.Pool{}); err == nil {
		setApplied(pool, spec, diff.Pending, true)
	}
}
