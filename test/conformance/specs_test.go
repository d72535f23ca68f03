//go:build e2e

package conformance

import (
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/test/e2e"
	"sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = ginkgo.Describe("QuickStart", func() {
	for _, flavor := range []string{"aks", "aks-topology", "machineset", "machinedeployment", "machineset-topology"} {
		ginkgo.Describe("with "+flavor+",", func() {
			e2e.QuickStartSpec(ctx, func() e2e.QuickStartSpecInput {
				input := e2e.QuickStartSpecInput{
					E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: proxy, ArtifactFolder: artifacts,
					Flavor: &flavor, PostMachinesProvisioned: checkResilience(flavor),
				}
				if strings.HasPrefix(flavor, "aks") {
					input.ControlPlaneWaiters = aksWaiters
				}
				return input
			})
		})
	}
})

var _ = ginkgo.Describe("MachinePool with aks,", func() {
	e2e.MachinePoolSpec(ctx, func() e2e.MachinePoolInput {
		return e2e.MachinePoolInput{
			E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: withoutSystemPool{proxy}, ArtifactFolder: artifacts,
			Flavor: new("aks"), ControlPlaneWaiters: aksWaiters,
		}
	})
})

var _ = ginkgo.Describe("MachinePool with machineset,", func() {
	e2e.MachinePoolSpec(ctx, func() e2e.MachinePoolInput {
		return e2e.MachinePoolInput{
			E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: proxy, ArtifactFolder: artifacts,
			Flavor: new("machineset"),
		}
	})
})

var _ = ginkgo.Describe("MachineDeploymentScale", func() {
	e2e.MachineDeploymentScaleSpec(ctx, func() e2e.MachineDeploymentScaleSpecInput {
		return e2e.MachineDeploymentScaleSpecInput{
			E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: proxy, ArtifactFolder: artifacts,
			Flavor: "machinedeployment",
		}
	})
})

var _ = ginkgo.Describe("KCPAndMachineDeploymentRollout", func() {
	e2e.KCPAndMachineDeploymentRolloutSpec(ctx, func() e2e.KCPAndMachineDeploymentRolloutSpecInput {
		return e2e.KCPAndMachineDeploymentRolloutSpecInput{
			E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: proxy, ArtifactFolder: artifacts,
			Flavor: "taints",
		}
	})
})

var _ = ginkgo.Describe("MachineDeploymentRemediation", func() {
	e2e.MachineDeploymentRemediationSpec(ctx, func() e2e.MachineDeploymentRemediationSpecInput {
		return e2e.MachineDeploymentRemediationSpecInput{
			E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: proxy, ArtifactFolder: artifacts,
			Flavor: new("remediation"),
		}
	})
})

var _ = ginkgo.Describe("ClusterUpgrade", func() {
	e2e.ClusterUpgradeConformanceSpec(ctx, func() e2e.ClusterUpgradeConformanceSpecInput {
		return e2e.ClusterUpgradeConformanceSpecInput{
			E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: proxy, ArtifactFolder: artifacts,
			Flavor: new("topology"), WorkerMachineCount: new(int64(1)), SkipConformanceTests: true, PreWaitForControlPlaneToBeUpgraded: addKubeProxy,
		}
	})
})

var _ = ginkgo.Describe("ClusterDeletion", func() {
	e2e.ClusterDeletionSpec(ctx, func() e2e.ClusterDeletionSpecInput {
		return e2e.ClusterDeletionSpecInput{
			E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: proxy, ArtifactFolder: artifacts,
			Flavor: new("topology"),
			ClusterDeletionPhases: []e2e.ClusterDeletionPhase{
				deletionPhase("Machine", "MachineDeployment", "MachineSet", "MachinePool"),
				deletionPhase("Machine", "KubeadmControlPlane"),
				deletionPhase("CapstanCluster", "CapstanCluster"),
			},
		}
	})
})

var _ = ginkgo.Describe("ClusterClassChanges", func() {
	e2e.ClusterClassChangesSpec(ctx, func() e2e.ClusterClassChangesSpecInput {
		return e2e.ClusterClassChangesSpecInput{
			E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: proxy, ArtifactFolder: artifacts,
			Flavor:                   "topology",
			ModifyControlPlaneFields: map[string]any{"spec.kubeadmConfigSpec.verbosity": int64(4)},

			ModifyMachineDeploymentBootstrapConfigTemplateFields:       map[string]any{"spec.template.spec.verbosity": int64(4)},
			ModifyMachineDeploymentInfrastructureMachineTemplateFields: map[string]any{"spec.template.spec.osDisk.sizeGiB": int64(256)},
			ModifyMachinePoolBootstrapConfigTemplateFields:             map[string]any{"spec.template.spec.verbosity": int64(4)},
			ModifyMachinePoolInfrastructureMachinePoolTemplateFields:   map[string]any{"spec.template.spec.machine.osDisk.sizeGiB": int64(256)},
		}
	})
})

var _ = ginkgo.Describe("ClusterClassRollout", func() {
	e2e.ClusterClassRolloutSpec(ctx, func() e2e.ClusterClassRolloutSpecInput {
		return e2e.ClusterClassRolloutSpecInput{
			E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: proxy, ArtifactFolder: artifacts,
			Flavor: "topology-taints", FilterMetadataBeforeValidation: withoutCapstansMetadata,
		}
	})
})

var _ = ginkgo.Describe("NodeDrain", func() {
	e2e.NodeDrainTimeoutSpec(ctx, func() e2e.NodeDrainTimeoutSpecInput {
		return e2e.NodeDrainTimeoutSpecInput{
			E2EConfig: config, ClusterctlConfigPath: clusterctlConfig, BootstrapClusterProxy: proxy, ArtifactFolder: artifacts,
			Flavor: new("topology"),
		}
	})
})

// deletionPhase has the objects of some kinds and their Machines. The spec holds back those of one kind.
func deletionPhase(held string, kinds ...string) e2e.ClusterDeletionPhase {
	return e2e.ClusterDeletionPhase{
		ObjectFilter: func(object corev1.ObjectReference, owners []metav1.OwnerReference) bool {
			// Cluster API lets a MachinePool go ahead of its Machines.
			return (slices.Contains(kinds, object.Kind) && object.Kind != "MachinePool") ||
				(object.Kind == "Machine" && slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return slices.Contains(kinds, owner.Kind) }))
		},
		BlockingObjectFilter: func(object corev1.ObjectReference, _ []metav1.OwnerReference) bool { return object.Kind == held },
	}
}

// withoutCapstansMetadata leaves out the labels and annotations in which Capstan keeps its records.
func withoutCapstansMetadata(object client.Object) clusterv1.ObjectMeta {
	others := func(all map[string]string) map[string]string {
		kept := map[string]string{}
		for key, value := range all {
			if !strings.HasPrefix(key, "capstan.cluster.x-k8s.io/") {
				kept[key] = value
			}
		}
		return kept
	}
	return clusterv1.ObjectMeta{Labels: others(object.GetLabels()), Annotations: others(object.GetAnnotations())}
}

// addKubeProxy makes the DaemonSet that the sandbox's kubeadm leaves out, at the old version, for the control plane to upgrade.
func addKubeProxy(proxy framework.ClusterProxy, namespace, name string) {
	labels := map[string]string{"k8s-app": "kube-proxy"}
	image := "registry.k8s.io/kube-proxy:" + config.MustGetVariable(e2e.KubernetesVersionUpgradeFrom)
	gomega.Expect(proxy.GetWorkloadCluster(ctx, namespace, name).GetClient().Create(ctx, &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kube-proxy"},
		Spec: appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "kube-proxy", Image: image}}},
		}},
	})).To(gomega.Succeed())
}
