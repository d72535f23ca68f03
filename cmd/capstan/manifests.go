package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/manifest"
)

// input holds the flags that plan and check share.
type input struct {
	paths     []string
	reader    manifest.Reader
	variables bool
	format    format
}

func (in *input) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&in.paths, "filename", "f", nil, "a file, a directory, or - for standard input; may be repeated")
	flags.BoolVarP(&in.reader.Recursive, "recursive", "R", false, "also read the directories inside a directory")
	flags.StringVarP(&in.reader.Namespace, "namespace", "n", "", `the namespace of objects that name none (default: the context's, or "default")`)
	flags.BoolVar(&in.variables, "variables", true, "fill in each ${VARIABLE} from the environment, as clusterctl does")
	in.format = "text"
	flags.VarP(&in.format, "output", "o", "one of "+strings.Join(formats, ", "))
	cobra.CheckErr(cmp.Or(command.MarkFlagRequired("filename"), command.MarkFlagFilename("filename", "yaml", "yml", "json"),
		command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))))
}

// manifests are the objects that were read, sorted into clusters.
type manifests struct {
	objects  []manifest.Object
	clusters []*cluster
}

// cluster is a Cluster of Capstan's with its objects. Pointers are to the manifests' own objects.
type cluster struct {
	*clusterv1.Cluster
	capstanCluster *infrav1.CapstanCluster
	// controlPlane is nil unless it is on AKS.
	controlPlane *infrav1.AKSControlPlane
	pools        []pool
}

// objects leaves out what a cluster may share with others, such as templates.
func (c *cluster) objects() []client.Object {
	objects := []client.Object{c.Cluster, c.capstanCluster}
	if c.controlPlane != nil {
		objects = append(objects, c.controlPlane)
	}
	for _, p := range c.pools {
		objects = append(objects, p.machinePool, p.AKSMachinePool)
	}
	return objects
}

type pool struct {
	machinePool *clusterv1.MachinePool
	*infrav1.AKSMachinePool
}

func (in *input) read(command *cobra.Command, a *access) (*manifests, error) {
	if err := a.open(); err != nil {
		return nil, err
	}
	in.reader.Stdin, in.reader.Namespace = command.InOrStdin(), cmp.Or(in.reader.Namespace, a.namespace)
	if in.variables {
		in.reader.Variable = os.LookupEnv
	}
	objects, err := in.reader.Read(in.paths...)
	if err != nil {
		return nil, err
	}
	m := &manifests{objects: objects}
	for _, object := range objects {
		if name := clusterNameOf(object.Typed); name != "" && find[*clusterv1.Cluster](m, object.Plain.GetNamespace(), name) == nil {
			return nil, object.Errorf("its Cluster %s is not among the manifests: give all of a cluster's objects together", name)
		}
	}
	hasCluster := false
	for _, object := range objects {
		if declared, isCluster := object.Typed.(*clusterv1.Cluster); isCluster {
			if err := m.addCluster(object, declared); err != nil {
				return nil, err
			}
			hasCluster = true
		}
	}
	if !hasCluster {
		return nil, fmt.Errorf("%s: there is no Cluster among its %d objects", manifest.Describe(in.paths...), len(objects))
	}
	return m, nil
}

func clusterNameOf(object client.Object) string {
	switch object := object.(type) {
	case *clusterv1.MachinePool:
		return object.Spec.ClusterName
	case *clusterv1.MachineDeployment:
		return object.Spec.ClusterName
	default:
		return ""
	}
}

// find returns nil if the manifests have no such object.
func find[T client.Object](m *manifests, namespace, name string) (found T) {
	for _, object := range m.objects {
		if typed, is := object.Typed.(T); is && typed.GetNamespace() == namespace && typed.GetName() == name {
			return typed
		}
	}
	return found
}

func missing(from manifest.Object, ref clusterv1.ContractVersionedObjectReference) error {
	return from.Errorf("it names %s %s, which is not among the manifests: give all of a cluster's objects together", ref.Kind, ref.Name)
}

// addCluster passes over a Cluster of another provider, or one that a ClusterClass fills in.
func (m *manifests) addCluster(object manifest.Object, declared *clusterv1.Cluster) error {
	spec, c := declared.Spec, &cluster{Cluster: declared}
	if spec.InfrastructureRef.Kind != "CapstanCluster" || spec.Topology.IsDefined() {
		return nil
	}
	if c.capstanCluster = find[*infrav1.CapstanCluster](m, c.Namespace, spec.InfrastructureRef.Name); c.capstanCluster == nil {
		return missing(object, spec.InfrastructureRef)
	}
	m.clusters = append(m.clusters, c)
	if spec.ControlPlaneRef.Kind != "AKSControlPlane" {
		return nil
	}
	if c.controlPlane = find[*infrav1.AKSControlPlane](m, c.Namespace, spec.ControlPlaneRef.Name); c.controlPlane == nil {
		return missing(object, spec.ControlPlaneRef)
	}
	for _, member := range m.membersOf(c) {
		if machinePool, is := member.Typed.(*clusterv1.MachinePool); is && machinePool.Spec.Template.Spec.InfrastructureRef.Kind == "AKSMachinePool" {
			ref := machinePool.Spec.Template.Spec.InfrastructureRef
			infra := find[*infrav1.AKSMachinePool](m, c.Namespace, ref.Name)
			if infra == nil {
				return missing(member, ref)
			}
			c.pools = append(c.pools, pool{machinePool, infra})
		}
	}
	return nil
}

// membersOf returns a cluster's MachinePools and MachineDeployments.
func (m *manifests) membersOf(c *cluster) []manifest.Object {
	return slices.DeleteFunc(slices.Clone(m.objects), func(object manifest.Object) bool {
		return object.Plain.GetNamespace() != c.Namespace || clusterNameOf(object.Typed) != c.Name
	})
}

// nameOf words a typed object.
func nameOf(object client.Object) string {
	return manifest.Name(manifest.KindOf(object).Kind, object)
}

// each calls visit for every cluster of Capstan's, and names the one that it fails on.
func (m *manifests) each(ctx context.Context, visit func(context.Context, *cluster) error) error {
	for _, c := range m.clusters {
		if err := visit(ctx, c); err != nil {
			i := slices.IndexFunc(m.objects, func(object manifest.Object) bool { return object.Typed == client.Object(c.Cluster) })
			return m.objects[i].Errorf("%w", err)
		}
	}
	return nil
}
