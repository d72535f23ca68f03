package agentpool

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// Owner is the name by which a pool's agent pools are tagged. A ClusterClass gives the object another random
// name each time that it is applied, so there the pool's name in the Cluster's topology stands in.
func Owner(pool *infrav1.AKSMachinePool) string {
	if given := pool.Labels[clusterv1.ClusterTopologyMachinePoolNameLabel]; given != "" {
		return "topology/" + given
	}
	return pool.Name
}

// Spec gathers what the manifests say of a pool. The shape is nil if the template is missing.
func Spec(pool *infrav1.AKSMachinePool, shape *infrav1.AKSMachineShape, clusterName string, acct *account.Account) aks.PoolSpec {
	given := pool.Labels[clusterv1.ClusterTopologyMachinePoolNameLabel]
	return aks.PoolSpec{
		OwnerTag: acct.OwnerTag, Owner: Owner(pool),
		BaseName: cmp.Or(pool.Spec.PoolName, given, strings.TrimPrefix(pool.Name, clusterName+"-")),
		Label:    cmp.Or(given, format.MustFormatValue(pool.Name)),
		Spec:     pool.Spec, Shape: shape, ClusterTags: acct.CapstanCluster.Spec.Tags.Strings(),
		Applied: aks.ParseApplied(pool.Annotations[infrav1.AppliedFieldsAnnotation]),
	}.Fit(pool.Annotations)
}

// Check returns what Azure, or the identity's limits, would refuse in a spec.
func Check(spec aks.PoolSpec, acct *account.Account) error {
	refused := acct.AllowsReferences(spec.References())
	if refused == nil && spec.Shape != nil && spec.Shape.SubnetID == "" {
		refused = acct.AllowsNetwork()
	}
	return errors.Join(spec.Validate(), refused)
}

// Zones returns a MachinePool's failure domains, each once. The MachinePool may be nil.
func Zones(pool *clusterv1.MachinePool) []infrav1.Zone {
	if pool == nil {
		return nil
	}
	var zones []infrav1.Zone
	for _, domain := range sets.List(sets.New(poolmachine.FailureDomains(pool)...)) {
		zones = append(zones, infrav1.Zone(domain))
	}
	return zones
}

// DefaultSubnet is for a new pool whose shape names none: the CapstanCluster's, or else a System pool's.
func DefaultSubnet(acct *account.Account, pools []aks.Pool) string {
	subnet := acct.CapstanCluster.Status.Network.NodeSubnet.ID
	if i := slices.IndexFunc(pools, func(pool aks.Pool) bool { return pool.System }); i >= 0 {
		return cmp.Or(subnet, pools[i].SubnetID)
	}
	return subnet
}
