package aksmachinepool

import (
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/workload"
)

// batchesAnnotation holds the agentpool.Batches of a replacement that is under way.
const batchesAnnotation = "capstan.cluster.x-k8s.io/batches"

// batches takes a damaged record for none.
func batches(pool *infrav1.AKSMachinePool) (stored agentpool.Batches) {
	if json.Unmarshal([]byte(pool.Annotations[batchesAnnotation]), &stored) != nil {
		return agentpool.Batches{}
	}
	return stored
}

// storeBatches comes before any step that would make the record impossible to work out again.
func storeBatches(ctx context.Context, s *scope, next agentpool.Batches) error {
	if batches(s.Object) == next {
		return nil
	}
	delete(s.Object.Annotations, batchesAnnotation)
	if next != (agentpool.Batches{}) {
		text, _ := json.Marshal(next) //nolint:errchkjson // Strings and numbers always encode.
		metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, batchesAnnotation, string(text))
	}
	return s.Save(ctx)
}

// taintOutdated steers pods away from the agent pool that gives up its nodes in batches, and from no other.
func (r *Reconciler) taintOutdated(ctx context.Context, t target, seen snapshot, plan agentpool.Plan) error {
	var failures []error
	for _, pool := range seen.pools {
		var nodes []*corev1.Node
		for _, n := range pool.nodes {
			if !n.deleting() {
				nodes = append(nodes, n.node)
			}
		}
		failures = append(failures, r.Drainer.SetOutdated(ctx, t.cluster, nodes, plan.Replacing && pool.Name == plan.Batches.From))
	}
	return errors.Join(failures...)
}

// untaintOrphans does what it can, since Orphan is the way out of a stuck deletion.
func (r *Reconciler) untaintOrphans(ctx context.Context, s *scope, found machines, joined workload.Nodes) {
	var nodes []*corev1.Node
	for _, m := range found.Members {
		nodes = append(nodes, joined.Get(m.Infra.Spec.ProviderID))
	}
	if err := r.Drainer.SetOutdated(ctx, s.Cluster, nodes, false); err != nil {
		r.Recorder.Eventf(s.Object, corev1.EventTypeWarning, orphanedEvent, "Nodes keep the taint %s, so remove it: %v", infrav1.OutdatedTaint, err)
	}
}
