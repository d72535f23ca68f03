// Package ignored finds the fields of a manifest that have no effect, and says why.
package ignored

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/azure/network"
)

const (
	aksPort   = 443
	aksDomain = "cluster.local"
)

// findings are texts that each start with a field's path.
type findings []string

func (f *findings) add(found bool, format string, args ...any) {
	if found {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

// InAKSCluster compares a Cluster with the managed cluster that it has become, which is nil if nothing is known of it.
func InAKSCluster(cluster *clusterv1.Cluster, controlPlane *infrav1.AKSControlPlane, live *aks.Cluster) []string {
	var found findings
	network := cluster.Spec.ClusterNetwork
	found.add(network.APIServerPort != 0 && network.APIServerPort != aksPort,
		"Cluster spec.clusterNetwork.apiServerPort: AKS always serves on port %d", aksPort)
	found.add(network.ServiceDomain != "" && network.ServiceDomain != aksDomain,
		"Cluster spec.clusterNetwork.serviceDomain: AKS always uses %s", aksDomain)
	if live != nil {
		found.addRanges("pods", network.Pods.CIDRBlocks, live.PodCIDRs)
		found.addRanges("services", network.Services.CIDRBlocks, live.ServiceCIDRs)
	}
	asked, actual := cluster.Spec.ControlPlaneEndpoint, controlPlane.Spec.ControlPlaneEndpoint
	found.add(asked.IsValid() && actual.IsValid() && asked != actual,
		"Cluster spec.controlPlaneEndpoint: AKS chooses the endpoint, which is %s", actual.String())
	return found
}

func (f *findings) addRanges(name string, asked, actual []string) {
	lacking := slices.ContainsFunc(asked, func(block string) bool {
		return !slices.ContainsFunc(actual, func(other string) bool { return sameRange(block, other) })
	})
	const format = "Cluster spec.clusterNetwork.%s: the managed cluster %s. Only the first range counts, at creation, " +
		"and only if the AKSControlPlane sets none"
	f.add(lacking && len(actual) > 0, format, name, "has "+strings.Join(actual, ", "))
	f.add(lacking && len(actual) == 0, format, name, "has no such range")
}

func sameRange(a, b string) bool {
	first, errA := netip.ParsePrefix(a)
	second, errB := netip.ParsePrefix(b)
	return errA == nil && errB == nil && first.Masked() == second.Masked()
}

// InVMCluster does the same for a cluster whose API server is behind Capstan's load balancer. The ranges and the
// service domain are the bootstrap provider's to carry out.
func InVMCluster(cluster *clusterv1.Cluster, infra *infrav1.CapstanCluster) []string {
	if infra.Spec.APIServer == nil {
		return nil
	}
	var found findings
	port, served := cluster.Spec.ClusterNetwork.APIServerPort, network.PortsOf(infra)
	found.add(port != 0 && port != served.Frontend && port != served.Backend,
		"Cluster spec.clusterNetwork.apiServerPort: the load balancer forwards port %d to %d, and keeps the ports that it was made with",
		served.Frontend, served.Backend)
	return found
}

// IPv6 finds the ranges and the endpoint that a cluster on VMs cannot have.
func IPv6(cluster *clusterv1.Cluster) []string {
	const format = "Cluster spec.%s: %s is IPv6, and Capstan's VMs, networks and load balancers have only IPv4"
	var found findings
	check := func(field string, blocks []string) {
		for _, block := range blocks {
			prefix, err := netip.ParsePrefix(block)
			found.add(err == nil && prefix.Addr().Is6(), format, field, block)
		}
	}
	check("clusterNetwork.pods", cluster.Spec.ClusterNetwork.Pods.CIDRBlocks)
	check("clusterNetwork.services", cluster.Spec.ClusterNetwork.Services.CIDRBlocks)
	address, err := netip.ParseAddr(cluster.Spec.ControlPlaneEndpoint.Host)
	found.add(err == nil && address.Is6(), format, "controlPlaneEndpoint", address)
	return found
}

// SecurityRulesOnAKS says why an AKS cluster's node subnet takes no rules.
const SecurityRulesOnAKS = "AKS keeps a security group of its own: remove network.managed.nodeSubnet.securityRules, or give the Cluster another control plane"

// InAKSInfrastructure finds what only VMs use in the CapstanCluster of an AKS cluster.
func InAKSInfrastructure(spec infrav1.CapstanClusterSpec) []string {
	var found findings
	found.add(len(spec.FailureDomains.Zones) > 0 || spec.FailureDomains.ControlPlane != nil,
		"spec.failureDomains: an AKS pool takes its zones from its machine shape or its MachinePool")
	return found
}
