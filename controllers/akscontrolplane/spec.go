package akscontrolplane

import (
	"errors"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// clusterSpec gathers what the manifests ask for, and checks it against Capstan's limits and the identity's.
func clusterSpec(s *scope, acct *account.Account) (aks.ClusterSpec, error) {
	spec := aks.ClusterSpec{
		AKSClusterSettings: s.Object.Spec.AKSClusterSettings,
		Version:            s.Object.Spec.Version,
		Location:           acct.Location,
		SharedTags:         acct.CapstanCluster.Spec.Tags.Strings(),
		OwnerTag:           acct.OwnerTag,
	}
	if network := acct.CapstanCluster.Spec.Network; network != nil && network.Managed != nil {
		spec.ManagedNetwork, spec.EgressIP = network.Managed.HasNATGateway(), acct.CapstanCluster.Status.Network.EgressIP
		spec.RoutedEgress = !spec.ManagedNetwork
	}
	network := s.Cluster.Spec.ClusterNetwork
	if len(network.Pods.CIDRBlocks) > 0 {
		spec.DefaultPodCIDR = network.Pods.CIDRBlocks[0]
	}
	if len(network.Services.CIDRBlocks) > 0 {
		spec.DefaultServiceCIDR = network.Services.CIDRBlocks[0]
	}
	if err := makeRoom(s.Object, spec); err != nil {
		return spec, err
	}
	if spec.ManagedNetwork && spec.EgressIP == "" && spec.LimitsSources() {
		return spec, controller.Blockedf(infrav1.WaitingForClusterReason,
			"Waiting for the egress address of CapstanCluster %s, which must be among the authorized ranges", acct.CapstanCluster.Name)
	}
	return spec, acct.AllowsReferences(spec.References(aks.ClusterRef{Group: acct.ResourceGroup, Name: aks.ClusterName(s.Object, s.Cluster.Name)}))
}

// makeRoom sees to it that the record of the spec's fields can be saved.
func makeRoom(controlPlane *infrav1.AKSControlPlane, spec aks.ClusterSpec) error {
	stored := applied(controlPlane)
	kept, err := spec.Fit(stored, controlPlane.Annotations)
	if _, inPatch := errors.AsType[*aks.PatchError](err); err != nil && !inPatch {
		return controller.Blockedf(infrav1.SettingsTooLargeReason, "%v", err)
	}
	if len(kept) < len(stored) {
		setAppliedFields(controlPlane, kept.Fields())
	}
	return err
}
