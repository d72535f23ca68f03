package akscontrolplane

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// The stages of infrav1.ManagedClusterAnnotation.
const (
	// requested is stored before the first PUT. From then on deletion must look in Azure.
	requested = "requested"
	// created means that the cluster has run, and so is never made again.
	created = "created"
)

func stage(controlPlane *infrav1.AKSControlPlane) string {
	return controlPlane.Annotations[infrav1.ManagedClusterAnnotation]
}

func setStage(controlPlane *infrav1.AKSControlPlane, stage string) {
	metav1.SetMetaDataAnnotation(&controlPlane.ObjectMeta, infrav1.ManagedClusterAnnotation, stage)
}

func applied(controlPlane *infrav1.AKSControlPlane) aks.Applied {
	return aks.ParseApplied(controlPlane.Annotations[infrav1.AppliedFieldsAnnotation])
}

func changeApplied(controlPlane *infrav1.AKSControlPlane, change func(aks.Applied)) {
	stored := applied(controlPlane)
	change(stored)
	metav1.SetMetaDataAnnotation(&controlPlane.ObjectMeta, infrav1.AppliedFieldsAnnotation, stored.String())
}

func setAppliedFields(controlPlane *infrav1.AKSControlPlane, fields aks.Applied) {
	changeApplied(controlPlane, func(stored aks.Applied) { stored.SetFields(fields) })
}
