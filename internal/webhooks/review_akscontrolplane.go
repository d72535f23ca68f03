package webhooks

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-akscontrolplane,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=akscontrolplanes,verbs=create;update,versions=v1beta1,name=akscontrolplane.capstan.cluster.x-k8s.io,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-akscontrolplanetemplate,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=akscontrolplanetemplates,verbs=create;update,versions=v1beta1,name=akscontrolplanetemplate.capstan.cluster.x-k8s.io,admissionReviewVersions=v1

func endpointOfControlPlane(before, after *infrav1.AKSControlPlane) bool {
	was := before.Spec
	was.ControlPlaneEndpoint = after.Spec.ControlPlaneEndpoint
	return equality.Semantic.DeepEqual(was, after.Spec)
}

func clusterSpec(controlPlane *infrav1.AKSControlPlane) aks.ClusterSpec {
	return aks.ClusterSpec{AKSClusterSettings: controlPlane.Spec.AKSClusterSettings, Version: controlPlane.Spec.Version}
}

func (r *review) controlPlane(_ context.Context, before, after *infrav1.AKSControlPlane) {
	spec := clusterSpec(after)
	switch cluster := aks.ObservedCluster(before.Status.ObservedSettings); {
	case cluster != nil:
		r.add(spec.ReviewUpdate(cluster, clusterSpec(before), aks.ParseApplied(after.Annotations[infrav1.AppliedFieldsAnnotation]).Fields())...)
	case after.Spec.Adoption != "", after.Spec.ControlPlaneEndpoint.IsValid():
		// A cluster that is adopted or moved here may have what the manifest leaves out.
		r.add(spec.Review()...)
	default:
		r.add(spec.ReviewCreation()...)
	}
}

func (r *review) controlPlaneTemplate(ctx context.Context, before, after *infrav1.AKSControlPlaneTemplate) {
	spec := aks.ClusterSpec{AKSClusterSettings: after.Spec.Template.Spec}
	if r.add(spec.Review()...); len(r.findings) > 0 {
		return
	}
	if spec.Adoption == "" {
		r.addUnlessPatched(spec.ReviewCreation()...)
	}
	edits, made := editsBetween(before.Spec.Template.Spec, after.Spec.Template.Spec), &infrav1.AKSControlPlaneList{}
	if len(r.findings) > 0 || len(edits) == 0 || !r.list(ctx, made) {
		return
	}
	for i := range made.Items {
		if madeFrom(&made.Items[i], after) {
			r.editControlPlane(ctx, &made.Items[i], edits)
		}
	}
}

func (r *review) editControlPlane(ctx context.Context, stored *infrav1.AKSControlPlane, edits []edit) {
	if edited := applyEdits(stored, edits); edited != nil {
		r.about("AKSControlPlane", stored.Name, func(r *review) { r.controlPlane(ctx, stored, edited) })
	}
}

// controlPlaneOf returns nil if a Cluster has no AKSControlPlane.
func (r *review) controlPlaneOf(ctx context.Context, cluster *clusterv1.Cluster) *infrav1.AKSControlPlane {
	controlPlane := &infrav1.AKSControlPlane{}
	if !onAKS(cluster) || !r.get(ctx, cluster.Spec.ControlPlaneRef.Name, controlPlane) {
		return nil
	}
	return controlPlane
}

// managedCluster returns what was last seen of the AKS cluster of the Cluster with a name, or nil.
func (r *review) managedCluster(ctx context.Context, clusterName string) (*aks.Cluster, *infrav1.AKSControlPlane) {
	cluster := &clusterv1.Cluster{}
	if !r.get(ctx, clusterName, cluster) {
		return nil, nil
	}
	controlPlane := r.controlPlaneOf(ctx, cluster)
	if controlPlane == nil {
		return nil, nil
	}
	return aks.ObservedCluster(controlPlane.Status.ObservedSettings), controlPlane
}

func onAKS(cluster *clusterv1.Cluster) bool {
	return cluster.Spec.ControlPlaneRef.Kind == "AKSControlPlane"
}
