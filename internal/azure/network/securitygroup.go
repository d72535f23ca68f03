package network

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

const (
	// ownRulePrefix tells our rules from those of cloud-provider-azure and anyone else, since rules have no tags.
	ownRulePrefix  = "capstan-"
	userRulePrefix = ownRulePrefix + "rule-"
	apiServerRule  = ownRulePrefix + "apiserver"
	// apiServerPriority comes after the user's rules and before cloud-provider-azure's, which start at 500.
	apiServerPriority = 499

	anything = "*"
)

// ensureControlPlaneSecurityGroup opens the load balancer's ports and no other. An internal API server needs
// no rule: Azure's defaults admit the virtual network and the load balancer's probes, and nothing else.
func (n *Infrastructure) ensureControlPlaneSecurityGroup(ctx context.Context) (bool, error) {
	rules := userRules(n.spec.Network.Managed.ControlPlaneSubnet)
	if n.public() {
		// They share one rule, since there is one priority between the user's and cloud-provider-azure's.
		ports := []string{strconv.Itoa(int(n.spec.Ports.Backend))}
		for _, additional := range n.spec.APIServer.AdditionalPorts {
			ports = append(ports, strconv.Itoa(int(additional.Port)))
		}
		rules = append(rules, securityRule(apiServerRule, infrav1.SecurityRule{Priority: apiServerPriority, Sources: n.apiServerSources(), Ports: ports}))
	}
	return n.ensureSecurityGroup(ctx, n.ids.controlPlaneSecurityGroup, rules)
}

// apiServerSources includes the cluster's own egress address, from which its nodes reach a public endpoint.
func (n *Infrastructure) apiServerSources() []string {
	if len(n.spec.APIServer.AllowedCIDRs) == 0 {
		return []string{anything}
	}
	ranges := []string{n.status.EgressIP + "/32"}
	for _, allowed := range n.spec.APIServer.AllowedCIDRs {
		ranges = append(ranges, string(allowed))
	}
	return outermost(ranges)
}

func (n *Infrastructure) ensureNodeSecurityGroup(ctx context.Context) (bool, error) {
	return n.ensureSecurityGroup(ctx, n.ids.nodeSecurityGroup, userRules(n.spec.Network.Managed.NodeSubnet))
}

func (n *Infrastructure) ensureSecurityGroup(ctx context.Context, id string, wanted []*armnetwork.SecurityRule) (bool, error) {
	found, err := n.securityGroups.Ensure(ctx, n.spec.Owner, resources.Wanted[armnetwork.SecurityGroupPropertiesFormat]{
		ID: id, Location: n.spec.Location, SharesTags: id == n.ids.nodeSecurityGroup,
		Shape: func(group *armnetwork.SecurityGroupPropertiesFormat) error {
			group.SecurityRules = mergeRules(group.SecurityRules, wanted)
			return nil
		},
	})
	opensAPIServer := func(rule *armnetwork.SecurityRule) bool {
		return strings.EqualFold(ptr.Deref(rule.Name, ""), apiServerRule)
	}
	if found != nil && slices.ContainsFunc(wanted, opensAPIServer) && !slices.ContainsFunc(found.Properties.SecurityRules, opensAPIServer) {
		return false, notKept("the security rule for the API server", apiServerRule)
	}
	return found != nil, err
}

// mergeRules keeps others' rules, and those of ours that are as wanted, just as Azure sent them.
func mergeRules(current, wanted []*armnetwork.SecurityRule) []*armnetwork.SecurityRule {
	among := func(rules []*armnetwork.SecurityRule, rule *armnetwork.SecurityRule) bool {
		return slices.ContainsFunc(rules, func(other *armnetwork.SecurityRule) bool { return meaning(other) == meaning(rule) })
	}
	merged := slices.DeleteFunc(current, func(rule *armnetwork.SecurityRule) bool {
		return strings.HasPrefix(meaning(rule), ownRulePrefix) && !among(wanted, rule)
	})
	for _, rule := range wanted {
		if !among(merged, rule) {
			merged = append(merged, rule)
		}
	}
	return merged
}

// meaning is equal for rules that differ only in spelling, order, duplicates or the fields that Azure fills in.
// It starts with the rule's name.
func meaning(rule *armnetwork.SecurityRule) string {
	set := func(one *string, many []*string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(texts(one, many)))), ",")
	}
	p := ptr.Deref(rule.Properties, armnetwork.SecurityRulePropertiesFormat{})
	return strings.ToLower(strings.Join([]string{
		ptr.Deref(rule.Name, ""), strconv.Itoa(int(ptr.Deref(p.Priority, 0))),
		string(ptr.Deref(p.Direction, "")), string(ptr.Deref(p.Access, "")), string(ptr.Deref(p.Protocol, "")),
		set(p.SourceAddressPrefix, p.SourceAddressPrefixes), set(p.SourcePortRange, p.SourcePortRanges),
		set(p.DestinationAddressPrefix, p.DestinationAddressPrefixes), set(p.DestinationPortRange, p.DestinationPortRanges),
	}, " "))
}

func userRules(subnet infrav1.Subnet) []*armnetwork.SecurityRule {
	rules := make([]*armnetwork.SecurityRule, 0, len(subnet.SecurityRules)+1)
	for _, rule := range subnet.SecurityRules {
		rules = append(rules, securityRule(userRulePrefix+rule.Name, rule))
	}
	return rules
}

func securityRule(name string, rule infrav1.SecurityRule) *armnetwork.SecurityRule {
	protocol := armnetwork.SecurityRuleProtocol(cmp.Or(rule.Protocol, "Tcp"))
	if protocol == "Any" {
		protocol = armnetwork.SecurityRuleProtocolAsterisk
	}
	properties := &armnetwork.SecurityRulePropertiesFormat{
		Priority:        &rule.Priority,
		Direction:       new(armnetwork.SecurityRuleDirection(cmp.Or(rule.Direction, "Inbound"))),
		Access:          new(armnetwork.SecurityRuleAccess(cmp.Or(rule.Access, "Allow"))),
		Protocol:        &protocol,
		SourcePortRange: new(anything),
	}
	properties.SourceAddressPrefix, properties.SourceAddressPrefixes = oneOrMany(rule.Sources)
	properties.DestinationAddressPrefix, properties.DestinationAddressPrefixes = oneOrMany(rule.Destinations)
	properties.DestinationPortRange, properties.DestinationPortRanges = oneOrMany(rule.Ports)
	return &armnetwork.SecurityRule{Name: &name, Properties: properties}
}

// oneOrMany uses the singular field where it can, because only that one takes "*" and service tags.
func oneOrMany(values []string) (*string, []*string) {
	switch len(values) {
	case 0:
		return new(anything), nil
	case 1:
		return &values[0], nil
	default:
		return nil, to.SliceOfPtrs(values...)
	}
}

// outermost drops ranges that lie within another, since Azure may refuse a rule whose ranges overlap.
func outermost(ranges []string) []string {
	ranges = slices.Compact(slices.Sorted(slices.Values(ranges)))
	return slices.DeleteFunc(slices.Clone(ranges), func(inner string) bool {
		return slices.ContainsFunc(ranges, func(outer string) bool { return outer != inner && covers(outer, inner) })
	})
}
