package capstancluster

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=*,verbs=get
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinetemplates,verbs=get;list;watch

const (
	aksKind     = "AKSControlPlane"
	kubeadmKind = "KubeadmControlPlane"
)

// controlPlane is what is known of a Cluster's control plane. All but kind are empty if it could not be read.
type controlPlane struct {
	kind string
	// initPort and joinPort are where kubeadm binds the first API server and the later ones.
	initPort, joinPort int32
	// template names its CapstanMachineTemplate, and vmSize is that template's.
	template, vmSize string
}

// hosted reports whether a cluster's workers are VMs under a control plane that is not behind a load balancer of Capstan's.
func hosted(cluster *infrav1.CapstanCluster, owner *clusterv1.Cluster) bool {
	kind := owner.Spec.ControlPlaneRef.Kind
	return cluster.Spec.APIServer == nil && kind != "" && kind != aksKind
}

func onVMs(cluster *infrav1.CapstanCluster, owner *clusterv1.Cluster) bool {
	return cluster.Spec.APIServer != nil || hosted(cluster, owner)
}

// controlPlaneOf takes the object that a Cluster's controlPlaneRef names, which may be nil.
func controlPlaneOf(owner *clusterv1.Cluster, object *unstructured.Unstructured) controlPlane {
	plane := controlPlane{kind: owner.Spec.ControlPlaneRef.Kind}
	if object == nil {
		return plane
	}
	// The contract moved the reference in v1beta2.
	for _, path := range [][]string{{"spec", "machineTemplate", "infrastructureRef"}, {"spec", "machineTemplate", "spec", "infrastructureRef"}} {
		if ref, _, _ := unstructured.NestedStringMap(object.Object, path...); ref["kind"] == "CapstanMachineTemplate" {
			plane.template = ref["name"]
		}
	}
	if plane.kind == kubeadmKind {
		bindPort := func(within ...string) int32 {
			path := append(append([]string{"spec", "kubeadmConfigSpec"}, within...), "localAPIEndpoint", "bindPort")
			port, _, _ := unstructured.NestedNumberAsFloat64(object.Object, path...)
			return cmp.Or(int32(port), infrav1.DefaultAPIServerPort)
		}
		plane.initPort, plane.joinPort = bindPort("initConfiguration"), bindPort("joinConfiguration", "controlPlane")
	}
	return plane
}

// readControlPlane does without what is missing. It fails only while a new cluster's ports depend on the answer.
func (r *Reconciler) readControlPlane(ctx context.Context, s *scope) (controlPlane, error) {
	ref := s.Cluster.Spec.ControlPlaneRef
	if !ref.IsDefined() || !onVMs(s.Object, s.Cluster) {
		return controlPlaneOf(s.Cluster, nil), nil
	}
	object := &unstructured.Unstructured{}
	mapping, err := r.Client.RESTMapper().RESTMapping(ref.GroupKind())
	if err == nil {
		object.SetGroupVersionKind(mapping.GroupVersionKind)
		err = r.Client.Live.Get(ctx, client.ObjectKey{Namespace: s.Cluster.Namespace, Name: ref.Name}, object)
	}
	switch {
	case err == nil:
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err), meta.IsNoMatchError(err):
		object = nil
	case !s.Object.ReachedAzure():
		return controlPlane{}, fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
	default:
		ctrl.LoggerFrom(ctx).Error(err, "Could not read the control plane, so its ports and VM size are not checked")
		object = nil
	}

	plane, template := controlPlaneOf(s.Cluster, object), &infrav1.CapstanMachineTemplate{}
	if plane.template != "" && r.Client.Get(ctx, client.ObjectKey{Namespace: s.Cluster.Namespace, Name: plane.template}, template) == nil {
		plane.vmSize = template.Spec.Template.Spec.VMSize
	}
	return plane, nil
}
