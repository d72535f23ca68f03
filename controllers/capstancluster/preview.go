package capstancluster

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/resources"
	"github.com/capstan-provider/capstan/internal/drift"
	"github.com/capstan-provider/capstan/internal/plan"
)

// Preview says what passes over an account's CapstanCluster would write. It leaves its status as they would.
// plane is the object that the Cluster's controlPlaneRef names, or nil.
func Preview(ctx context.Context, acct *account.Account, owner *clusterv1.Cluster, plane *unstructured.Unstructured) ([]plan.Change, error) {
	cluster := acct.CapstanCluster
	if cluster.ExternallyManaged() {
		return nil, nil
	}
	infra, err := infrastructureOf(ctx, acct, owner, controlPlaneOf(owner, plane))
	if err != nil {
		return plan.OrRefuse(nil, "", err)
	}
	journal := resources.NewPreview(drift.Load(cluster))
	infra.follow(journal)
	results := infra.Ensure(ctx)

	var changes []plan.Change
	for _, write := range journal.Foreseen() {
		change := plan.Change{Action: plan.Update, Resource: write.ID, Fields: plan.Fields(write.Differences)}
		switch {
		case write.Creates:
			change.Action = plan.Create
		case write.Deletes:
			change.Action = plan.Delete
		case len(write.Differences) == 0:
			change.Reason = "It is sent again, since its last operation failed"
		}
		changes = append(changes, change)
	}
	for _, result := range results {
		if changes, err = plan.OrRefuse(changes, infra.network.ResourceOf(result.Step), result.Err); err != nil {
			return nil, err
		}
	}
	zonesErr := setFailureDomains(cluster, infra.zones)
	provisioned := &cluster.Status.Initialization.Provisioned
	*provisioned = new(ptr.Deref(*provisioned, false) || (results.Done() && zonesErr == nil))
	return plan.OrRefuse(changes, "", zonesErr)
}
