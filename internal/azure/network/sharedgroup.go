package network

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

// cloudProviderRulePrefix starts the names of cloud-provider-azure's security rules, whichever cluster they are for.
const cloudProviderRulePrefix = "k8s-azure-lb"

// OtherWriter words the trace that another cluster's cloud provider has left on an existing subnet's security group, or
// returns "". Call it once the steps are done. An identity that may not read the group finds none.
func (n *Infrastructure) OtherWriter(ctx context.Context) (string, error) {
	id := n.status.NodeSubnet.SecurityGroupID
	if id == "" || n.spec.Network == nil || n.spec.Network.Existing == nil {
		return "", nil
	}
	trace, err := n.otherWriter(ctx, id, azure.Cached)
	if trace != "" {
		trace, err = n.otherWriter(ctx, id, azure.Fresh)
	}
	if noAccess(err) {
		return "", nil
	}
	return trace, err
}

func (n *Infrastructure) otherWriter(ctx context.Context, id string, freshness azure.Freshness) (string, error) {
	group, found, err := n.securityGroups.Get(ctx, id, freshness)
	if !found {
		return "", err
	}
	// The cloud provider writes the tags of its azure.json to the group.
	if owner := azure.Tag(group.Tags, azure.OwnerTagKey); owner != "" && owner != n.spec.Owner.OwnerTag {
		return fmt.Sprintf("Security group %s has another cluster's %s tag", path.Base(id), azure.OwnerTagKey), nil
	}
	if !slices.ContainsFunc(group.Properties.SecurityRules, func(rule *armnetwork.SecurityRule) bool {
		return strings.HasPrefix(ptr.Deref(rule.Name, ""), cloudProviderRulePrefix)
	}) {
		return "", nil
	}
	balancers, err := n.loadBalancers.Children(ctx, n.spec.GroupID+"/providers/"+resources.LoadBalancers, freshness)
	if err != nil || slices.ContainsFunc(balancers, func(balancer resources.Item) bool { return !n.Manages(balancer.ID) }) {
		return "", err
	}
	return fmt.Sprintf("Security group %s has a cloud provider's rules (%s*), though this cluster has no load balancer for Services", path.Base(id), cloudProviderRulePrefix), nil
}
