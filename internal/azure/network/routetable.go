package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

type routeTable = armnetwork.RouteTablePropertiesFormat

// ownRoutePrefix tells our routes from anyone else's, since routes have no tags.
const ownRoutePrefix = "capstan-"

var (
	// ErrRouteTableNotFound means that a route table that the user brings does not exist.
	ErrRouteTableNotFound = errors.New("no such route table")
	// ErrRepliesDiverted means that a route would cut off a public API server.
	ErrRepliesDiverted = errors.New("the public load balancer's replies would be dropped")
)

// routeTableID is the table for a managed network's subnets, or "" if they get none.
func (n *Infrastructure) routeTableID() string {
	if table := n.spec.Network.Managed.RouteTable; table != nil {
		return cmp.Or(table.ID, n.ids.routeTable)
	}
	return ""
}

func (n *Infrastructure) ensureRouteTable(ctx context.Context) (bool, error) {
	wanted := n.spec.Network.Managed.RouteTable.Routes
	found, err := n.routeTables.Ensure(ctx, n.spec.Owner, resources.Wanted[routeTable]{
		ID: n.ids.routeTable, Location: n.spec.Location, SharesTags: true,
		Shape: func(table *routeTable) error {
			table.Routes = slices.DeleteFunc(table.Routes, func(route *armnetwork.Route) bool {
				name, ours := strings.CutPrefix(strings.ToLower(ptr.Deref(route.Name, "")), ownRoutePrefix)
				return ours && !slices.ContainsFunc(wanted, func(other infrav1.Route) bool { return other.Name == name })
			})
			for _, route := range wanted {
				shapeRoute(table, route)
			}
			return n.checkReplies(*table)
		},
	})
	return found != nil, err
}

func shapeRoute(table *routeTable, wanted infrav1.Route) {
	route := ensured(&named(&table.Routes, ownRoutePrefix+wanted.Name, func(r *armnetwork.Route) **string { return &r.Name }).Properties)
	setText(&route.AddressPrefix, wanted.AddressPrefix)
	setText(&route.NextHopType, armnetwork.RouteNextHopType(wanted.NextHopType))
	if wanted.NextHopIPAddress != "" {
		route.NextHopIPAddress = &wanted.NextHopIPAddress
	} else if ptr.Deref(route.NextHopIPAddress, "") != "" {
		route.NextHopIPAddress = nil
	}
}

func (n *Infrastructure) readRouteTable(ctx context.Context) (bool, error) {
	id := n.routeTableID()
	if actual, expected := subscriptionOf(id), n.session.SubscriptionID; actual != expected {
		return false, &resources.DiffersError{What: "the subscription of " + id, Actual: actual, Expected: expected}
	}
	err := readUserProvided(ctx, n.routeTables, id, ErrRouteTableNotFound, func(table resources.Resource[routeTable]) error {
		return cmp.Or(resources.CheckLocation(n.spec.Location, table.Location), n.checkReplies(table.Properties))
	})
	return err == nil, err
}

// checkReplies refuses a route that takes a public API server's replies to a firewall, which has seen no request for them.
// https://learn.microsoft.com/azure/firewall/integrate-lb
func (n *Infrastructure) checkReplies(table routeTable) error {
	if n.spec.APIServer == nil || !n.public() {
		return nil
	}
	for _, route := range table.Routes {
		p := ptr.Deref(route.Properties, armnetwork.RoutePropertiesFormat{})
		destination, hop := ptr.Deref(p.AddressPrefix, ""), string(ptr.Deref(p.NextHopType, ""))
		// A default route is sometimes written as two halves.
		prefix, err := netip.ParsePrefix(destination)
		takesAll := err == nil && prefix.Addr().Is4() && prefix.Bits() <= 1
		takesClients := slices.ContainsFunc(n.spec.APIServer.AllowedCIDRs, func(allowed infrav1.CIDR) bool { return covers(destination, string(allowed)) })
		if (takesAll || takesClients) && !strings.EqualFold(hop, string(armnetwork.RouteNextHopTypeInternet)) {
			return fmt.Errorf("%w, since route %s sends %s to %s: remove the route, or create the cluster with apiServer.type Internal",
				ErrRepliesDiverted, ptr.Deref(route.Name, ""), destination, hop)
		}
	}
	return nil
}
