package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/controllers/akscontrolplane"
	"github.com/capstan-provider/capstan/controllers/aksmachinepool"
	"github.com/capstan-provider/capstan/controllers/capstancluster"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/plan"
)

func planCommand(a *access) *cobra.Command {
	var in input
	command := &cobra.Command{
		Use:   "plan -f PATH",
		Short: "Say what applying manifests would do in Azure",
		Long: `Compare manifests with Azure, and say of each resource whether applying them would create,
update or replace it, or be refused. It covers AKS clusters with their pools, and the network of
a CapstanCluster.

With --kubeconfig, --context or --identity it also shows the fields and objects that have left the
manifests, and the PodDisruptionBudgets that would block.

It exits with 0 for no change, 1 for changes and 2 for an error.`,
		Example: `  capstan plan -f shop.yaml
  kubectl kustomize overlays/production | capstan plan -f - --identity production --output markdown`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			m, err := in.read(command, a)
			if err != nil {
				return err
			}
			result := plan.Plan{Changes: []plan.Change{}, NotCovered: m.notCovered()}
			if a.management == nil {
				result.Notes = append(result.Notes, "Fields and objects that have left the manifests are not shown. Give --kubeconfig or --identity for those")
			} else if err := a.noteOtherClusters(command.Context(), m, &result); err != nil {
				return err
			}
			err = m.each(command.Context(), func(ctx context.Context, c *cluster) error {
				s, err := a.apply(ctx, m, c)
				if err != nil {
					return err
				}
				first := len(result.Changes)
				if err := s.plan(ctx, c, &result); err != nil {
					return err
				}
				s.addBudgets(ctx, c, &result, first)
				return nil
			})
			if err != nil {
				return err
			}
			return in.format.print(command.OutOrStdout(), result)
		},
	}
	in.addFlags(command)
	return command
}

// planner adds one cluster's part to a plan.
type planner struct{ *plan.Plan }

func (p planner) add(object client.Object, changes []plan.Change) {
	for _, change := range changes {
		change.Object = nameOf(object)
		p.Changes = append(p.Changes, change)
	}
}

func (p planner) note(object client.Object, notes ...string) {
	for _, note := range notes {
		p.Notes = append(p.Notes, nameOf(object)+": "+note)
	}
}

// account returns nil, with the refusal, if the cluster's identity does not allow it.
func (s *applied) account(ctx context.Context, c *cluster) (acct *account.Account, refusal []plan.Change, err error) {
	acct, err = s.accounts().Of(ctx, c.capstanCluster, c.Name)
	if _, failed := errors.AsType[signInError](err); failed || err == nil {
		return acct, nil, err
	}
	refusal, err = plan.OrRefuse(nil, "", err)
	return nil, refusal, err
}

// plan goes through a cluster's objects in the order in which the controllers wait for each other.
func (s *applied) plan(ctx context.Context, c *cluster, into *plan.Plan) error {
	p := planner{into}
	p.Changes = append(p.Changes, s.refused...)
	for _, object := range c.objects() {
		if annotations.HasPaused(object) || (object == c.Cluster && ptr.Deref(c.Spec.Paused, false)) {
			p.note(object, "It is paused, so its changes wait")
		}
	}
	removed, err := s.removed(ctx, c, into)
	if err != nil {
		return err
	}
	acct, changes, err := s.account(ctx, c)
	if acct != nil && err == nil {
		changes, err = capstancluster.Preview(ctx, acct, c.Cluster, s.manifests.controlPlaneOf(c))
	}
	if p.add(c.capstanCluster, changes); err != nil || c.controlPlane == nil {
		return err
	}
	if acct == nil || !ptr.Deref(c.capstanCluster.Status.Initialization.Provisioned, false) {
		p.note(c.controlPlane, "It and its pools are not compared, since they wait for the CapstanCluster")
		return nil
	}
	if err := s.memory.Update(ctx, c.capstanCluster); err != nil {
		return err
	}

	preview, err := akscontrolplane.PreviewOf(ctx, s.accounts(), c.Cluster, c.controlPlane)
	p.add(c.controlPlane, preview.Changes)
	p.note(c.controlPlane, preview.Notes...)
	if c.controlPlane.Observing() {
		p.note(c.controlPlane, "It only observes, so applying writes nothing. Confirming its adoption adds Capstan's tags and node label too")
	}
	if err != nil || preview.Cluster == nil {
		return err
	}
	pools := aksmachinepool.Previewer{Accounts: s.accounts(), Cluster: c.Cluster, ControlPlane: c.controlPlane, After: preview.Cluster, Removed: removed}
	for _, declared := range c.pools {
		pools.Declared = append(pools.Declared, *declared.AKSMachinePool)
	}
	for _, declared := range c.pools {
		changes, err := pools.Pool(ctx, declared.machinePool, declared.AKSMachinePool)
		if p.add(declared.AKSMachinePool, changes); err != nil {
			return err
		}
	}
	for i := range removed {
		changes, err := pools.Removal(ctx, &removed[i])
		if p.add(&removed[i], changes); err != nil {
			return err
		}
	}
	return nil
}

// controlPlaneOf returns a cluster's control plane, of whatever kind, or nil if it is not among the manifests.
func (m *manifests) controlPlaneOf(c *cluster) *unstructured.Unstructured {
	for _, object := range m.objects {
		if ref, plain := c.Spec.ControlPlaneRef, object.Plain; plain.GetKind() == ref.Kind && plain.GetName() == ref.Name && plain.GetNamespace() == c.Namespace {
			return plain
		}
	}
	return nil
}

// notCovered names the objects that no preview reads.
func (m *manifests) notCovered() []string {
	var covered []client.Object
	for _, c := range m.clusters {
		covered = append(append(covered, c.objects()...), find[*infrav1.CapstanIdentity](m, "", c.capstanCluster.Spec.IdentityRef.Name))
		for _, p := range c.pools {
			covered = append(covered, find[*infrav1.AKSMachineTemplate](m, c.Namespace, p.Spec.TemplateRef.Name))
		}
	}
	var names []string
	for _, object := range m.objects {
		switch declared, isCluster := object.Typed.(*clusterv1.Cluster); {
		case object.Typed != nil && slices.Contains(covered, object.Typed):
		case isCluster && declared.Spec.Topology.IsDefined():
			names = append(names, object.String()+", since a ClusterClass makes its objects")
		default:
			names = append(names, object.String())
		}
	}
	return names
}
