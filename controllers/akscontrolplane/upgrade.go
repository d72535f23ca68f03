package akscontrolplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/cluster-api/util/annotations"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// prepareUpgrade adds to the spec what an upgrade rests on, if one is due. Without AKS's offer the spec is still of use.
func (r *Reconciler) prepareUpgrade(ctx context.Context, s *scope, managed *managedCluster, spec *aks.ClusterSpec) (offerErr, err error) {
	if !aks.Newer(spec.Version, managed.live.Version) {
		return nil, nil
	}
	if !managed.busy() {
		spec.Offer, offerErr = managed.client.UpgradeOffer(ctx, managed.live)
	}
	declared, declaredErr := declaredPools(ctx, r.Client, s.Cluster)
	pools, err := managed.live.Pools()
	willing := sets.New[string]()
	for _, pair := range declared {
		version := pair.machinePool.Spec.Template.Spec.Version
		if version != "" && !aks.Newer(spec.Version, version) && !annotations.HasPaused(pair.machinePool) && !annotations.HasPaused(pair.pool) {
			willing.Insert(agentpool.Owner(pair.pool))
		}
	}
	for _, pool := range pools {
		if pool.OwnerTag != managed.ref.OwnerTag || !willing.Has(pool.Owner) {
			spec.PoolsBehind = append(spec.PoolsBehind, pool.Name)
		}
	}
	slices.Sort(spec.PoolsBehind)
	return offerErr, errors.Join(declaredErr, err)
}

// upgradeOutOfReach says why the manifest's version is not sent, if it is not.
func upgradeOutOfReach(managed *managedCluster, spec aks.ClusterSpec, plan aks.ClusterPlan, offerErr error) error {
	switch {
	case len(plan.SkippedMinors) > 0 && offerErr != nil && !azure.Forbidden(offerErr):
		return offerErr
	case len(plan.SkippedMinors) > 0:
		return controller.Blockedf(infrav1.MinorVersionSkippedReason, "%s", aks.DescribeSkip(managed.live.Version, plan.SkippedMinors, spec.Version))
	case plan.NotOffered:
		return controller.Blockedf(infrav1.VersionNotOfferedReason, "AKS offers no upgrade from v%s to %s. The newest that it offers of each minor version: %s",
			managed.live.Version, spec.Version, cmp.Or(strings.Join(spec.Offer.Newest(), ", "), "none"))
	case plan.Upgrade != nil && plan.WithPools:
		return &aks.PoolsBehindError{Pools: spec.PoolsBehind}
	default:
		return nil
	}
}

// versionDifference words the upgrade that the manifest asks for, if any.
func versionDifference(controlPlane *infrav1.AKSControlPlane, live *aks.Cluster, plan aks.ClusterPlan) []string {
	text := fmt.Sprintf("kubernetesVersion: %q -> %q", live.Version, aks.AzureVersion(controlPlane.Spec.Version))
	switch {
	case len(plan.SkippedMinors) > 0:
		return []string{text + " (skips a minor version)"}
	case plan.NotOffered:
		return []string{text + " (AKS does not offer it)"}
	case plan.Upgrade != nil && plan.WithPools:
		return []string{text + " (with all pools)"}
	case plan.Upgrade != nil:
		return []string{text}
	default:
		return nil
	}
}
