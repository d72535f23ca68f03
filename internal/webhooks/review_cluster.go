package webhooks

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/azure/network"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/ignored"
)

// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-capstancluster,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=capstanclusters,verbs=create;update,versions=v1beta1,name=capstancluster.capstan.cluster.x-k8s.io,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-capstanclustertemplate,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=capstanclustertemplates,verbs=create;update,versions=v1beta1,name=capstanclustertemplate.capstan.cluster.x-k8s.io,admissionReviewVersions=v1
// config/webhook/conditions.yaml keeps other providers' Clusters away from this one.
// +kubebuilder:webhook:path=/validate-cluster-x-k8s-io-v1beta2-cluster,mutating=false,failurePolicy=ignore,sideEffects=None,groups=cluster.x-k8s.io,resources=clusters,verbs=create;update,versions=v1beta2,name=cluster.capstan.cluster.x-k8s.io,admissionReviewVersions=v1

// maxTrials bounds the requests that one edit of a template causes.
const maxTrials = 10

func endpointOfCluster(before, after *infrav1.CapstanCluster) bool {
	was := before.Spec
	was.ControlPlaneEndpoint = after.Spec.ControlPlaneEndpoint
	return equality.Semantic.DeepEqual(was, after.Spec)
}

func (r *review) capstanCluster(ctx context.Context, _, infra *infrav1.CapstanCluster) {
	if infra.ExternallyManaged() {
		return
	}
	r.addFault(network.CheckManaged(infra.Spec))
	if server := infra.Spec.APIServer; server != nil {
		// Until the load balancer is made, its other ports depend on the Cluster and its control plane.
		ports := network.Ports{Frontend: server.Port}
		if infra.ReachedAzure() {
			ports = network.PortsOf(infra)
		}
		r.addFault(ports.CheckAdditional(server))
	}
	cluster := r.clusterOf(ctx, infra)
	if onAKS(cluster) && infra.Spec.APIServer == nil {
		r.addIgnored(ignored.InAKSInfrastructure(infra.Spec))
		if network.HasNodeRules(infra.Spec) {
			r.add(ignored.SecurityRulesOnAKS)
		}
	}
	r.identity(ctx, infra, cluster.Name)
}

// clusterOf returns the Cluster that names a CapstanCluster, or an empty one.
func (r *review) clusterOf(ctx context.Context, infra *infrav1.CapstanCluster) *clusterv1.Cluster {
	clusters := &clusterv1.ClusterList{}
	r.list(ctx, clusters)
	for i, cluster := range clusters.Items {
		if ref := cluster.Spec.InfrastructureRef; ref.Kind == "CapstanCluster" && ref.Name == infra.Name {
			return &clusters.Items[i]
		}
	}
	return &clusterv1.Cluster{}
}

func (r *review) identity(ctx context.Context, infra *infrav1.CapstanCluster, clusterName string) {
	identity := &infrav1.CapstanIdentity{}
	if !r.read(r.live.Get(ctx, client.ObjectKey{Name: infra.Spec.IdentityRef.Name}, identity)) {
		return
	}
	if account.ResourceGroup(infra, clusterName) == "" {
		// The group will be named after a Cluster that is yet to come.
		identity.Spec.AllowedResourceGroups = nil
	}
	r.addFault(account.Resolver{Client: controller.Client{Client: r.live}}.Allowed(ctx, identity, infra, clusterName))
}

func (r *review) capstanClusterTemplate(ctx context.Context, before, after *infrav1.CapstanClusterTemplate) {
	if err := network.CheckManaged(after.Spec.Template.Spec); err != nil {
		r.addUnlessPatched(strings.Split(err.Error(), "\n")...)
	}
	edits, made := editsBetween(before.Spec.Template.Spec, after.Spec.Template.Spec), &infrav1.CapstanClusterList{}
	if len(edits) == 0 || !r.list(ctx, made) {
		return
	}
	clusters := slices.DeleteFunc(made.Items, func(infra infrav1.CapstanCluster) bool {
		return !madeFrom(&infra, after) || applyEdits(&infra, edits) == nil
	})
	for i := range min(len(clusters), maxTrials) {
		r.editCapstanCluster(ctx, &clusters[i], edits)
	}
}

// editCapstanCluster asks the API server what it will answer to Cluster API, since the rules on what is fixed are in the CRD.
func (r *review) editCapstanCluster(ctx context.Context, stored *infrav1.CapstanCluster, edits []edit) {
	edited := applyEdits(stored, edits)
	if edited == nil {
		return
	}
	r.about("CapstanCluster", stored.Name, func(r *review) {
		err := r.live.Patch(ctx, edited.DeepCopy(), client.MergeFrom(stored), client.DryRunAll)
		refusal, answered := errors.AsType[*apierrors.StatusError](err)
		if !answered || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil {
			r.read(err)
			r.capstanCluster(ctx, stored, edited)
			return
		}
		for _, cause := range refusal.ErrStatus.Details.Causes {
			r.add("the API server will refuse " + cause.Field + ": " + cause.Message)
		}
	})
}

func unreviewedInCluster(before, after *clusterv1.Cluster) bool {
	was, is := before.Spec, after.Spec
	return equality.Semantic.DeepEqual(was.ClusterNetwork, is.ClusterNetwork) && equality.Semantic.DeepEqual(was.Topology, is.Topology)
}

func (r *review) cluster(ctx context.Context, before, after *clusterv1.Cluster) {
	if after.Spec.InfrastructureRef.Kind != "CapstanCluster" {
		return
	}
	infra, controlPlane := &infrav1.CapstanCluster{}, r.controlPlaneOf(ctx, after)
	if !r.get(ctx, after.Spec.InfrastructureRef.Name, infra) {
		infra = nil
	}
	switch {
	case onAKS(after):
		known := cmp.Or(controlPlane, &infrav1.AKSControlPlane{})
		r.addIgnored(ignored.InAKSCluster(after, known, aks.ObservedCluster(known.Status.ObservedSettings)))
	case infra != nil && infra.ExternallyManaged():
	default:
		r.add(ignored.IPv6(after)...)
		if infra != nil && infra.ReachedAzure() {
			r.addIgnored(ignored.InVMCluster(after, infra))
		}
	}
	r.topology(ctx, before, after, infra, controlPlane)
}
