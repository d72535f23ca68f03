package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/subscription"
)

// grant is a role, and the actions of it that Capstan needs at one scope.
type grant struct {
	role    string
	actions []string
}

var (
	joinSubnet     = grant{"Network Contributor", []string{"Microsoft.Network/virtualNetworks/subnets/join/action", "Microsoft.Network/virtualNetworks/subnets/read"}}
	joinRouteTable = grant{"Network Contributor", []string{"Microsoft.Network/routeTables/join/action", "Microsoft.Network/routeTables/read"}}
	useDNSZone     = grant{"Private DNS Zone Contributor", []string{
		"Microsoft.Network/privateDnsZones/read", "Microsoft.Network/privateDnsZones/A/write", "Microsoft.Network/privateDnsZones/A/delete",
	}}
	assignIdentity = grant{"Managed Identity Operator", []string{"Microsoft.ManagedIdentity/userAssignedIdentities/assign/action"}}
)

// CheckAccess looks at the resource providers, and at the permissions of who has signed in, whom the Azure CLI calls assignee.
func (r *Report) CheckAccess(ctx context.Context, c Cluster, assignee string) error {
	session := c.Account.Session
	providers := []string{"Microsoft.Compute", "Microsoft.Network"}
	if c.ControlPlane != nil {
		providers = append(providers, "Microsoft.ContainerService")
	}
	for _, namespace := range providers {
		registered, err := subscription.Registered(ctx, session, namespace)
		if err == nil && !registered {
			r.find(Provider, c.Object, "The subscription has not registered "+namespace,
				"az", "provider", "register", "--subscription", session.SubscriptionID, "--namespace", namespace)
		}
		if err := r.Skip("Whether "+namespace+" is registered", err); err != nil {
			return err
		}
	}

	grants, group := c.userProvided(), azure.GroupID(session.SubscriptionID, c.Account.ResourceGroup)
	// A caller with no role above a group is refused whether or not it exists.
	if _, err := azure.Get[struct{}](ctx, session, azure.URI(group, azure.GroupsAPIVersion)); azure.IsNotFound(err) {
		grants["/subscriptions/"+session.SubscriptionID] = grant{"Contributor", append(c.actions(), "Microsoft.Resources/subscriptions/resourceGroups/write")}
	} else {
		grants[group] = grant{"Contributor", c.actions()}
	}
	for _, scope := range slices.Sorted(maps.Keys(grants)) {
		permissions, err := subscription.PermissionsAt(ctx, session, scope)
		if missing := slices.DeleteFunc(slices.Clone(grants[scope].actions), permissions.Allow); err == nil && len(missing) > 0 {
			r.find(Permission, c.Object, fmt.Sprintf("%s lacks these on %s: %s", assignee, scope, strings.Join(missing, ", ")),
				"az", "role", "assignment", "create", "--assignee", assignee, "--role", grants[scope].role, "--scope", scope)
		}
		if err := r.Skip("The permissions on "+scope, err); err != nil {
			return err
		}
	}
	return nil
}

// actions are those in the cluster's group.
func (c Cluster) actions() []string {
	var types, actions []string
	spec := c.Account.CapstanCluster.Spec
	if (spec.Network == nil && spec.APIServer != nil) || (spec.Network != nil && spec.Network.Managed != nil) {
		types = append(types, "Network/virtualNetworks", "Network/natGateways", "Network/publicIPAddresses")
	}
	if spec.APIServer != nil {
		types = append(types, "Network/loadBalancers", "Network/networkSecurityGroups")
	}
	if spec.APIServer != nil && spec.APIServer.PrivateDNS != nil && spec.APIServer.PrivateDNS.ZoneID == "" {
		types = append(types, "Network/privateDnsZones")
	}
	if len(c.VMs) > 0 {
		types = append(types, "Compute/virtualMachines", "Compute/disks", "Compute/availabilitySets", "Network/networkInterfaces")
		actions = append(actions, "Microsoft.Resources/tags/write")
	}
	if c.ControlPlane != nil {
		types = append(types, "ContainerService/managedClusters", "ContainerService/managedClusters/agentPools")
		actions = append(actions, "Microsoft.ContainerService/managedClusters/listClusterAdminCredential/action",
			"Microsoft.ContainerService/managedClusters/agentPools/deleteMachines/action")
	}
	for _, resourceType := range types {
		actions = append(actions, "Microsoft."+resourceType+"/write", "Microsoft."+resourceType+"/delete")
	}
	return actions
}

// userProvided are the subnets, route tables, zones and identities that the manifests name, by ID.
func (c Cluster) userProvided() map[string]grant {
	grants := map[string]grant{}
	add := func(g grant, ids ...infrav1.ResourceID) {
		for _, id := range ids {
			grants[string(id)] = g
		}
	}
	if network := c.Account.CapstanCluster.Spec.Network; network != nil && network.Existing != nil {
		add(joinSubnet, infrav1.ResourceID(network.Existing.NodeSubnetID), infrav1.ResourceID(network.Existing.ControlPlaneSubnetID))
	}
	if network := c.Account.CapstanCluster.Spec.Network; network != nil && network.Managed != nil && network.Managed.RouteTable != nil {
		add(joinRouteTable, infrav1.ResourceID(network.Managed.RouteTable.ID))
	}
	if server := c.Account.CapstanCluster.Spec.APIServer; server != nil && server.PrivateDNS != nil {
		add(useDNSZone, infrav1.ResourceID(server.PrivateDNS.ZoneID))
	}
	if c.ControlPlane != nil {
		add(joinSubnet, c.ControlPlane.Spec.APIServer.SubnetID)
		add(assignIdentity, c.ControlPlane.Spec.Identity.Cluster, c.ControlPlane.Spec.Identity.Kubelet)
	}
	for _, shape := range c.AKSShapes {
		add(joinSubnet, shape.SubnetID, shape.PodSubnetID)
	}
	for _, vms := range c.VMs {
		add(joinSubnet, vms.Shape.Network.SubnetID)
		add(assignIdentity, vms.Shape.UserAssignedIdentityIDs...)
	}
	delete(grants, "")
	return grants
}
