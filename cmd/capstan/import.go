package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/manifest"
	"github.com/capstan-provider/capstan/internal/plan"
)

// maxClusterName leaves room for a pool's name in the 63 characters of a MachinePool's.
const maxClusterName = 50

var subscriptionIDs = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// isName keeps a name from leading out of its place in a URL. A cluster's is at most as free as a group's.
func isName(name string) bool {
	_, _, err := azure.Reference{Kind: azure.GroupName, Value: name}.Scope()
	return err == nil
}

type importer struct {
	subscription, group, name            string
	clusterName, namespace, identityName string
	pools                                []string
}

func importCommand(a *access) *cobra.Command {
	var i importer
	command := &cobra.Command{
		Use:   "import --subscription ID --resource-group GROUP --name NAME",
		Short: "Print the manifests of a live AKS cluster",
		Long: `Print the manifests of a live AKS cluster, with its pools and maintenance windows.

They have adoption: Observe and azureResources: Orphan, so applying or deleting them changes
nothing in Azure. What they cannot hold is listed on standard error.`,
		Example: `  capstan import --subscription "$SUBSCRIPTION" --resource-group shop --name shop > shop.yaml

  # One more pool of a cluster that Capstan manages already.
  capstan import --subscription "$SUBSCRIPTION" --resource-group shop --name shop --pool gpu`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error { return i.run(command, a) },
	}
	flags := command.Flags()
	flags.StringVar(&i.subscription, "subscription", "", "the subscription's ID")
	flags.StringVarP(&i.group, "resource-group", "g", "", "the cluster's resource group")
	flags.StringVar(&i.name, "name", "", "the cluster's name in Azure")
	flags.StringVar(&i.clusterName, "cluster-name", "", "the Cluster's name (default: from the name in Azure)")
	flags.StringVarP(&i.namespace, "namespace", "n", "", "the namespace to put in the manifests")
	flags.StringVar(&i.identityName, "identity-ref", "", `the CapstanIdentity that the manifests name (default: that of --identity, or "capstan")`)
	flags.StringSliceVar(&i.pools, "pool", nil, "print only these agent pools, each with an adoption of its own")
	for _, name := range []string{"subscription", "resource-group", "name"} {
		cobra.CheckErr(command.MarkFlagRequired(name))
	}
	return command
}

func (i importer) validate() error {
	switch {
	case !subscriptionIDs.MatchString(i.subscription):
		return fmt.Errorf("--subscription %q is not a subscription's ID: az account list shows them", i.subscription)
	case !isName(i.group):
		return fmt.Errorf("--resource-group %q is not a name that Azure gives a resource group", i.group)
	case !isName(i.name):
		return fmt.Errorf("--name %q is not a name that Azure gives a cluster", i.name)
	case i.clusterName != "" && (len(validation.IsDNS1123Label(i.clusterName)) > 0 || len(i.clusterName) > maxClusterName):
		return fmt.Errorf("--cluster-name must be at most %d lower-case letters, digits and hyphens", maxClusterName)
	case i.namespace != "" && len(validation.IsDNS1123Label(i.namespace)) > 0:
		return fmt.Errorf("--namespace %q is not the name of a namespace", i.namespace)
	default:
		return nil
	}
}

func (i importer) run(command *cobra.Command, a *access) error {
	if err := cmp.Or(i.validate(), a.open()); err != nil {
		return err
	}
	session, err := a.signIn(command.Context(), i.subscription)
	if err != nil {
		return err
	}
	clusters, err := aks.For(session)
	if err != nil {
		return err
	}
	ref := aks.ClusterRef{Group: i.group, Name: i.name}
	export, err := clusters.Export(command.Context(), ref, manifest.Accepts)
	switch {
	case err != nil:
		return fmt.Errorf("reading %s: %w", clusters.ClusterID(ref), err)
	case export == nil:
		return fmt.Errorf("resource group %s of subscription %s has no AKS cluster %s: az aks list --output table shows those that exist", i.group, i.subscription, i.name)
	case export.Cluster.Power != infrav1.AKSRunning:
		return fmt.Errorf("cluster %s is %s, and so does not show how many nodes its pools have: start it first", i.name, export.Cluster.Power)
	}
	i.group, i.name = export.Ref.Group, export.Ref.Name
	notes := i.chooseNames(export.Cluster, a.identity)
	if identity := a.signedIn[strings.ToLower(i.subscription)]; a.identity != "" && i.identityName == a.identity && !identity.Spec.AllowAdoption {
		notes = append(notes, identity.String()+" does not allow adoption yet: have its spec.allowAdoption set before you apply")
	}
	objects, err := i.objects(export)
	if err != nil {
		return err
	}
	documents := make([]string, len(objects))
	for n, object := range objects {
		text, err := yaml.Marshal(manifest.Unstructured(object))
		if err != nil {
			return err
		}
		documents[n] = string(text)
	}
	if _, err := fmt.Fprint(command.OutOrStdout(), strings.Join(documents, "---\n")); err != nil {
		return err
	}
	lines := slices.Concat(plan.List("The manifests leave out:", i.leftOut(export)), plan.List("Notes:", append(notes, i.unsettled(export)...)))
	_, err = fmt.Fprint(command.ErrOrStderr(), printable(strings.Join(lines, "\n")))
	return err
}

// chooseNames takes those of the Cluster that manages the cluster, if one does.
func (i *importer) chooseNames(cluster *aks.Cluster, identity string) (notes []string) {
	if namespace, name, owned := strings.Cut(cluster.OwnerTag, "/"); owned {
		i.namespace, i.clusterName = cmp.Or(i.namespace, namespace), cmp.Or(i.clusterName, name)
		if len(i.pools) == 0 {
			notes = append(notes, "Cluster "+cluster.OwnerTag+" manages this cluster already. Copy what its manifests lack from these, and do not apply these in their place")
		}
	}
	i.clusterName = cmp.Or(i.clusterName, azure.Name(strings.ReplaceAll(strings.ToLower(i.name), "_", "-"), maxClusterName))
	if i.identityName = cmp.Or(i.identityName, identity); i.identityName == "" && len(i.pools) == 0 {
		i.identityName, notes = "capstan", append(notes, "The manifests name the CapstanIdentity capstan, which needs allowAdoption. Give --identity-ref for another")
	}
	return notes
}

func (i importer) includes(pool string) bool {
	return len(i.pools) == 0 || slices.Contains(i.pools, pool)
}

func (i importer) leftOut(export *aks.Export) (texts []string) {
	for _, pool := range slices.Sorted(maps.Keys(export.LeftOut)) {
		for _, text := range export.LeftOut[pool] {
			if pool != "" {
				text = "Of agent pool " + pool + ", " + text
			}
			if i.includes(pool) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

func (i importer) unsettled(export *aks.Export) (notes []string) {
	if !export.Cluster.Succeeded() {
		notes = append(notes, "The cluster is "+export.Cluster.ProvisioningState+", so it may not have all these settings yet")
	}
	for _, pool := range export.Pools {
		if i.includes(pool.Name) && (pool.Stopped || pool.State != "Succeeded") {
			notes = append(notes, "Agent pool "+pool.Name+" is stopped, failed or changing, so check its replicas and version")
		}
	}
	return notes
}

func (i importer) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: i.namespace, Name: name}
}

func reference(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name}
}

func (i importer) objects(export *aks.Export) (objects []client.Object, err error) {
	for _, name := range i.pools {
		if !slices.ContainsFunc(export.Pools, func(pool aks.ExportedPool) bool { return pool.Name == name }) {
			return nil, errors.New(strings.Join(append([]string{"cluster " + i.name + " has no agent pool " + name + " that Capstan can manage"}, export.LeftOut[name]...), ": "))
		}
	}
	if len(i.pools) == 0 {
		objects = i.clusterObjects(export)
	}
	for _, pool := range export.Pools {
		if i.includes(pool.Name) {
			objects = append(objects, i.poolObjects(pool)...)
		}
	}
	return objects, nil
}

func (i importer) clusterObjects(export *aks.Export) []client.Object {
	controlPlane := &infrav1.AKSControlPlane{ObjectMeta: i.meta(i.clusterName), Spec: export.ControlPlane}
	controlPlane.Spec.Adoption = infrav1.AKSAdoptionObserve
	if aks.ClusterName(controlPlane, i.clusterName) != i.name {
		controlPlane.Spec.ManagedClusterName = i.name
	}
	return []client.Object{
		&clusterv1.Cluster{ObjectMeta: i.meta(i.clusterName), Spec: clusterv1.ClusterSpec{
			InfrastructureRef: reference("CapstanCluster", i.clusterName), ControlPlaneRef: reference("AKSControlPlane", i.clusterName),
		}},
		&infrav1.CapstanCluster{ObjectMeta: i.meta(i.clusterName), Spec: infrav1.CapstanClusterSpec{
			IdentityRef: infrav1.IdentityReference{Name: i.identityName}, SubscriptionID: strings.ToLower(i.subscription),
			Location: azure.Location(export.Cluster.Location), ResourceGroup: i.group,
			Deletion: infrav1.ClusterDeletionPolicy{AzureResources: infrav1.AzureResourcesOrphan},
		}},
		controlPlane,
	}
}

func (i importer) poolObjects(pool aks.ExportedPool) []client.Object {
	name := i.clusterName + "-" + pool.Name
	machinePool := &clusterv1.MachinePool{ObjectMeta: i.meta(name), Spec: clusterv1.MachinePoolSpec{
		ClusterName: i.clusterName,
		Template: clusterv1.MachineTemplateSpec{Spec: clusterv1.MachineSpec{
			ClusterName: i.clusterName, Version: "v" + pool.Version,
			Bootstrap: clusterv1.Bootstrap{DataSecretName: new("")}, InfrastructureRef: reference("AKSMachinePool", name),
		}},
	}}
	if pool.Autoscaling == nil {
		machinePool.Spec.Replicas = &pool.Count
	}
	if len(i.pools) > 0 {
		pool.Spec.Adoption, pool.Spec.Deletion.AzureResources = infrav1.AKSAdoptionObserve, infrav1.AzureResourcesOrphan
	}
	return []client.Object{machinePool, &infrav1.AKSMachinePool{ObjectMeta: i.meta(name), Spec: pool.Spec}}
}
