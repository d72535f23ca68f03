package aks

import (
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
)

const (
	rangesPointer   = "/properties/apiServerAccessProfile/authorizedIPRanges"
	outboundPointer = "/properties/networkProfile/outboundType"
)

// LimitsSources reports whether the manifest lists the sources that the API server answers.
func (s ClusterSpec) LimitsSources() bool {
	want, _ := s.settings()
	return len(items(want.values[rangesPointer])) > 0
}

// authorize adds the nodes' egress address to the authorized ranges. AKS adds only its own load balancer's, and a
// NAT gateway on the subnet takes precedence over that.
// https://learn.microsoft.com/azure/aks/api-server-authorized-ip-ranges
func (s settings) authorize(egressIP string) {
	var ranges []string
	address, err := netip.ParseAddr(egressIP)
	if err != nil || json.Unmarshal(s.values[rangesPointer], &ranges) != nil || len(ranges) == 0 {
		return
	}
	if !slices.ContainsFunc(ranges, func(text string) bool {
		block, _ := netip.ParsePrefix(text)
		return text == egressIP || block.Contains(address)
	}) {
		s.values[rangesPointer], _ = json.Marshal(append(ranges, netip.PrefixFrom(address, address.BitLen()).String())) // Strings always marshal.
	}
}

// networkOutbound returns the outbound type that the managed network calls for if the manifest names none, or "".
// A manifest that configures the load balancer's outbound addresses means to have one.
func (s ClusterSpec) networkOutbound(want settings) armcontainerservice.OutboundType {
	switch {
	case slices.ContainsFunc(outboundSources, want.sets):
		return ""
	case s.RoutedEgress:
		return armcontainerservice.OutboundTypeUserDefinedRouting
	case s.ManagedNetwork:
		return armcontainerservice.OutboundTypeUserAssignedNATGateway
	default:
		return ""
	}
}

// defaults returns what a field gets when it leaves the manifest.
func (s ClusterSpec) defaults(want settings) map[string]string {
	outbound := s.networkOutbound(want)
	if outbound == "" {
		return clusterDefaults
	}
	defaults := maps.Clone(clusterDefaults)
	defaults[outboundPointer] = strconv.Quote(string(outbound))
	return defaults
}
