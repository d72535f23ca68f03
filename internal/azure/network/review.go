package network

import (
	"errors"
	"fmt"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// CheckManaged returns why a managed network cannot be made as a spec describes it. It asks nothing of Azure.
func CheckManaged(spec infrav1.CapstanClusterSpec) error {
	if spec.Network == nil || spec.Network.Managed == nil {
		return nil
	}
	managed := *spec.Network.Managed
	_, err := planAddresses(managed, spec.APIServer != nil)
	if managed.RouteTable == nil {
		return err
	}
	var table routeTable
	for _, route := range managed.RouteTable.Routes {
		shapeRoute(&table, route)
	}
	return errors.Join(err, (&Infrastructure{spec: Spec{APIServer: spec.APIServer}}).checkReplies(table))
}

// HasNodeRules reports whether a spec gives the node subnet of a managed network security rules.
func HasNodeRules(spec infrav1.CapstanClusterSpec) bool {
	return spec.Network != nil && spec.Network.Managed != nil && len(spec.Network.Managed.NodeSubnet.SecurityRules) > 0
}

// CheckAdditional refuses an additional port that is one of these.
func (p Ports) CheckAdditional(server *infrav1.APIServer) error {
	for _, additional := range server.AdditionalPorts {
		if additional.Port == p.Frontend || additional.Port == p.Backend {
			return fmt.Errorf("apiServer.additionalPorts %s: %d is the API server's own port: remove it", additional.Name, additional.Port)
		}
	}
	return nil
}
