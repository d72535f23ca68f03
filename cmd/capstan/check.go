package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/manifest"
	"github.com/capstan-provider/capstan/internal/plan"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/preflight"
)

func checkCommand(a *access) *cobra.Command {
	var in input
	command := &cobra.Command{
		Use:   "check -f PATH",
		Short: "Say what would stop manifests from being applied",
		Long: `Find what Azure would refuse only after some minutes: resource providers that are not registered,
missing permissions, quota, VM sizes and zones, versions, images, and subnets that are too small.

The permissions are those of who signs in, so give --identity to check Capstan's own.

It exits with 0 for no finding, 1 for findings and 2 for an error.`,
		Example: `  capstan check -f shop.yaml --identity production
  clusterctl generate cluster shop --infrastructure capstan | capstan check -f -`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			m, err := in.read(command, a)
			if err != nil {
				return err
			}
			report := &preflight.Report{Findings: []preflight.Finding{}}
			for _, object := range m.objects {
				if declared, is := object.Typed.(*clusterv1.Cluster); is && (declared.Spec.Topology.IsDefined() || declared.Spec.InfrastructureRef.Kind != "CapstanCluster") {
					report.NotChecked = append(report.NotChecked, object.String()+": it names no CapstanCluster of the manifests")
				}
			}
			if err := m.each(command.Context(), func(ctx context.Context, c *cluster) error { return a.check(ctx, m, c, report) }); err != nil {
				return err
			}
			return in.format.print(command.OutOrStdout(), report)
		},
	}
	in.addFlags(command)
	return command
}

func (a *access) check(ctx context.Context, m *manifests, c *cluster, report *preflight.Report) error {
	s, err := a.apply(ctx, m, c)
	if err != nil {
		return err
	}
	subject := preflight.Cluster{Object: nameOf(c.capstanCluster), ControlPlane: c.controlPlane, VMs: m.vmsOf(c, report)}
	acct, refusal, err := s.account(ctx, c)
	if subject.Account = acct; err != nil || acct == nil {
		for _, change := range refusal {
			report.Findings = append(report.Findings, preflight.Finding{Check: preflight.Refusal, Object: subject.Object, Problem: change.Reason})
		}
		return err
	}
	if c.controlPlane != nil {
		subject.ControlPlaneObject = nameOf(c.controlPlane)
	}
	for _, p := range c.pools {
		// The objects are in memory, and a missing template is a refusal of the plan.
		if shape, _ := poolmachine.AKSShape(ctx, s.memory, p.AKSMachinePool); shape != nil {
			subject.AKSShapes = append(subject.AKSShapes, *shape)
		}
	}
	assignee := a.assignee(acct.Session.SubscriptionID)
	if named := c.capstanCluster.Spec.IdentityRef.Name; named != a.identity {
		report.Notes = append(report.Notes, subject.Object+": The permissions are those of "+assignee+". For Capstan's own, give --identity "+named)
	}
	if err := report.CheckAccess(ctx, subject, assignee); err != nil {
		return err
	}
	var planned plan.Plan
	if err := s.plan(ctx, c, &planned); err != nil {
		if !report.Pending() {
			return err
		}
		// What has been found may well be why.
		return report.Skip("The rest of "+nameOf(c.Cluster), err)
	}
	return report.CheckChanges(ctx, subject, planned.Changes)
}

// vmsOf returns a cluster's groups of VMs, and notes those whose shape is not among the manifests.
func (m *manifests) vmsOf(c *cluster, report *preflight.Report) (all []preflight.VMs) {
	add := func(object manifest.Object, kind, name string, vms preflight.VMs) {
		var shape *infrav1.CapstanMachineShape
		if set := find[*infrav1.CapstanMachineSet](m, c.Namespace, name); set != nil && kind == infrav1.CapstanMachineSetKind {
			shape, name = set.Spec.Machine, set.Spec.TemplateRef.Name
		} else if kind != infrav1.CapstanMachineSetKind && kind != "CapstanMachineTemplate" {
			return
		}
		if template := find[*infrav1.CapstanMachineTemplate](m, c.Namespace, name); template != nil {
			shape = &template.Spec.Template.Spec.CapstanMachineShape
		}
		if shape == nil {
			report.NotChecked = append(report.NotChecked, object.String()+": "+name+" is not among the manifests")
			return
		}
		vms.Object, vms.Shape = object.String(), *shape
		all = append(all, vms)
	}
	for _, object := range m.objects {
		if ref, plain := c.Spec.ControlPlaneRef, object.Plain; plain.GetKind() == ref.Kind && plain.GetName() == ref.Name && plain.GetNamespace() == c.Namespace {
			// These are the fields of Cluster API's contract for a control plane with machines.
			infra, _, _ := unstructured.NestedStringMap(plain.Object, "spec", "machineTemplate", "spec", "infrastructureRef")
			replicas, _, _ := unstructured.NestedInt64(plain.Object, "spec", "replicas")
			version, _, _ := unstructured.NestedString(plain.Object, "spec", "version")
			add(object, infra["kind"], infra["name"], preflight.VMs{ControlPlane: true, Replicas: int32(cmp.Or(replicas, 1)), Version: version})
		}
	}
	for _, object := range m.membersOf(c) {
		var vms preflight.VMs
		var machine clusterv1.MachineSpec
		switch typed := object.Typed.(type) {
		case *clusterv1.MachinePool:
			machine, vms.Replicas, vms.Zones = typed.Spec.Template.Spec, ptr.Deref(typed.Spec.Replicas, 1), poolmachine.FailureDomains(typed)
		case *clusterv1.MachineDeployment:
			if machine, vms.Replicas = typed.Spec.Template.Spec, ptr.Deref(typed.Spec.Replicas, 1); machine.FailureDomain != "" {
				vms.Zones = []string{machine.FailureDomain}
			}
		}
		vms.Version = machine.Version
		add(object, machine.InfrastructureRef.Kind, machine.InfrastructureRef.Name, vms)
	}
	return all
}
