package capstancluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/network"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/ignored"
)

func invalidf(format string, args ...any) error {
	return controller.Problemf(infrav1.ClusterInvalidReason, format, args...)
}

// admit refuses what takes more than one object to see, and stores the decisions that the first write to Azure fixes.
// What would stop a new cluster is only reported of one that may be running.
func admit(cluster *infrav1.CapstanCluster, owner *clusterv1.Cluster, plane controlPlane) error {
	isNew, hasRules := !cluster.ReachedAzure(), network.HasNodeRules(cluster.Spec)
	switch ipv6 := ipv6Findings(cluster, owner); {
	case isNew && owner.Spec.Topology.IsDefined() && plane.kind == "":
		return controller.Blockedf(infrav1.WaitingForClusterReason, "Waiting for the ClusterClass to give the Cluster its control plane")
	case isNew && len(ipv6) > 0:
		return invalidf("%s. Remove it, or use AKS", ipv6[0])
	case hasRules && !onVMs(cluster, owner):
		return invalidf(ignored.SecurityRulesOnAKS)
	}
	// A subnet that is in use gets a security group only when asked, since that could close what is open.
	if hosted(cluster, owner) && (isNew || hasRules) {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, hostedAnnotation, "true")
	} else if isNew {
		delete(cluster.Annotations, hostedAnnotation)
	}
	return settlePorts(cluster, owner, plane)
}

func ipv6Findings(cluster *infrav1.CapstanCluster, owner *clusterv1.Cluster) []string {
	if !onVMs(cluster, owner) {
		return nil
	}
	return ignored.IPv6(owner)
}
