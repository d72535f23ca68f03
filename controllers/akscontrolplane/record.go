package akscontrolplane

import (
	"maps"
	"strings"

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

// The record of applied fields also holds what the manifest declared beside the cluster's own fields.
// These keys have no leading slash, which tells them from JSON pointers.
const stoppedKey = "stopped"

func windowKey(kind infrav1.AKSMaintenanceKind) string { return "maintenanceWindow:" + string(kind) }

func isField(key, _ string) bool { return strings.HasPrefix(key, "/") }

func record(controlPlane *infrav1.AKSControlPlane) aks.Applied {
	return aks.ParseApplied(controlPlane.Annotations[infrav1.AppliedFieldsAnnotation])
}

func store(controlPlane *infrav1.AKSControlPlane, applied aks.Applied) {
	metav1.SetMetaDataAnnotation(&controlPlane.ObjectMeta, infrav1.AppliedFieldsAnnotation, applied.String())
}

func recordFields(controlPlane *infrav1.AKSControlPlane, fields aks.Applied) {
	applied := record(controlPlane)
	maps.DeleteFunc(applied, isField)
	maps.Copy(applied, fields)
	store(controlPlane, applied)
}

func recordedFields(controlPlane *infrav1.AKSControlPlane) aks.Applied {
	applied := record(controlPlane)
	maps.DeleteFunc(applied, func(key, digest string) bool { return !isField(key, digest) })
	return applied
}

func wasDeclared(controlPlane *infrav1.AKSControlPlane, key string) bool {
	_, declared := record(controlPlane)[key]
	return declared
}

func recordDeclared(controlPlane *infrav1.AKSControlPlane, key string, declared bool) {
	applied := record(controlPlane)
	delete(applied, key)
	if declared {
		applied[key] = ""
	}
	store(controlPlane, applied)
}
