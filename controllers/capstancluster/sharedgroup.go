package capstancluster

import (
	"context"
	"fmt"
	"path"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
)

// reportSharedGroup looks for another cluster on the workers' security group: among our own objects, and then for
// its traces in Azure. cloud-provider-azure removes from its rules every address that is not its own cluster's.
func (r *Reconciler) reportSharedGroup(ctx context.Context, s *scope, infra *infrastructure) error {
	var findings []string
	if id := s.Object.Status.Network.NodeSubnet.SecurityGroupID; id != "" && onVMs(s.Object, s.Cluster) {
		others, err := r.othersOnGroup(ctx, s, id)
		if err != nil {
			return err
		}
		finding := fmt.Sprintf("Security group %s is also that of %s", path.Base(id), listOf(others))
		if len(others) == 0 {
			if finding, err = infra.network.OtherWriter(ctx); err != nil {
				return fmt.Errorf("reading security group %s: %w", path.Base(id), err)
			}
		}
		if finding != "" {
			findings = []string{finding + ". Two cloud providers remove each other's Services from its rules: give each cluster a subnet with a security group of its own"}
		}
	}
	controller.Report(s.Object, infrav1.SecurityGroupSharedCondition, infrav1.UsedByAnotherClusterReason, findings)
	return nil
}

// othersOnGroup leaves out AKS clusters, whose cloud providers write to groups of their own.
func (r *Reconciler) othersOnGroup(ctx context.Context, s *scope, id string) ([]string, error) {
	all := &infrav1.CapstanClusterList{}
	if err := r.Client.List(ctx, all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing CapstanClusters: %w", err)
	}
	var names []string
	for i := range all.Items {
		other := &all.Items[i]
		key := client.ObjectKey{Namespace: other.Namespace, Name: controller.ClusterName(other)}
		if key == client.ObjectKeyFromObject(s.Cluster) || !azure.SameID(other.Status.Network.NodeSubnet.SecurityGroupID, id) {
			continue
		}
		owner, err := r.Client.Cluster(ctx, key.Namespace, key.Name)
		if err != nil {
			return nil, err
		}
		switch {
		case owner == nil || !onVMs(other, owner):
		case key.Namespace == s.Object.Namespace:
			names = append(names, "Cluster "+key.Name)
		default:
			// One tenant must not learn another's name.
			names = append(names, "a Cluster in another namespace")
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
