//go:build e2e

package conformance

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlcluster "sigs.k8s.io/cluster-api/cmd/clusterctl/client/cluster"
	"sigs.k8s.io/cluster-api/test/framework"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

type (
	ownerCheck      = func(types.NamespacedName, []metav1.OwnerReference) error
	finalizerChecks = map[string]func(types.NamespacedName) []string
)

// checkResilience removes every owner reference and finalizer of a cluster, sees them come back, and then sees it rest.
func checkResilience(flavor string) func(proxy framework.ClusterProxy, namespace, name string) {
	aks, topology := strings.HasPrefix(flavor, "aks"), strings.HasSuffix(flavor, "-topology")
	return func(proxy framework.ClusterProxy, namespace, name string) {
		ofCluster := clusterctlcluster.FilterClusterObjectsWithNameFilter(name)
		owners := []map[string]ownerCheck{
			framework.CoreOwnerReferenceAssertion, framework.ExpOwnerReferenceAssertions,
			framework.KubeadmControlPlaneOwnerReferenceAssertions(topology), capstanOwners(aks, topology),
		}
		framework.ValidateOwnerReferencesResilience(ctx, proxy, namespace, name, ofCluster, owners...)
		framework.ValidateOwnerReferencesOnUpdate(ctx, proxy, namespace, name, ofCluster, owners...)

		core := framework.CoreFinalizersAssertionWithLegacyClusters
		if topology {
			core = framework.CoreFinalizersAssertionWithClassyClusters
		}
		framework.ValidateFinalizersResilience(ctx, proxy, namespace, name, ofCluster,
			core, framework.KubeadmControlPlaneFinalizersAssertion, framework.ExpFinalizersAssertion, capstanFinalizers())

		// The second wait spans two of the sandbox's sync periods.
		framework.ValidateResourceVersionStable(ctx, framework.ValidateResourceVersionStableInput{
			ClusterProxy: proxy, Namespace: namespace, OwnerGraphFilterFunction: ofCluster,
			WaitToBecomeStable: []any{patience, "4s"}, WaitToRemainStable: []any{"32s", "4s"},
		})
	}
}

func capstanOwners(aks, topology bool) map[string]ownerCheck {
	core := func(kind string, controller bool) metav1.OwnerReference {
		return metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: kind, Controller: &controller}
	}
	own := func(kind string, controller bool) metav1.OwnerReference {
		return metav1.OwnerReference{APIVersion: infrav1.GroupVersion.String(), Kind: kind, Controller: &controller}
	}
	oneOf := func(choices ...[]metav1.OwnerReference) ownerCheck {
		return func(_ types.NamespacedName, owners []metav1.OwnerReference) error {
			return framework.HasOneOfExactOwners(owners, choices...)
		}
	}
	exactly := func(owners ...metav1.OwnerReference) ownerCheck { return oneOf(owners) }

	cluster, machine := core("Cluster", false), core("Machine", true)
	template := oneOf([]metav1.OwnerReference{cluster}, []metav1.OwnerReference{core("ClusterClass", false)})
	inPool := []metav1.OwnerReference{core("MachinePool", true)}
	if topology {
		inPool = append(inPool, cluster)
	}
	return map[string]ownerCheck{
		"CapstanCluster":     exactly(core("Cluster", topology)),
		"AKSControlPlane":    exactly(core("Cluster", topology)),
		"AKSMachinePool":     oneOf(inPool),
		"AKSBootstrapConfig": oneOf(inPool),
		"CapstanMachineSet":  oneOf(inPool),
		"AKSMachine":         exactly(machine, own("AKSMachinePool", false)),
		"CapstanMachine":     oneOf([]metav1.OwnerReference{machine}, []metav1.OwnerReference{machine, own("CapstanMachineSet", false)}),

		"CapstanClusterTemplate": template, "CapstanMachineTemplate": template, "CapstanMachineSetTemplate": template, "CapstanRemediationTemplate": template,
		"AKSControlPlaneTemplate": template, "AKSMachineTemplate": template, "AKSMachinePoolTemplate": template, "AKSBootstrapConfigTemplate": template,
		"KubeadmConfigTemplate": template,

		// Cluster API's own check of this kind knows only the MachinePools of a topology.
		"KubeadmConfig": oneOf([]metav1.OwnerReference{machine}, inPool),
		"Secret": func(name types.NamespacedName, owners []metav1.OwnerReference) error {
			switch {
			case strings.HasSuffix(name.Name, "-azure-json"):
				return framework.HasExactOwners(owners, own("CapstanCluster", false))
			case aks:
				return framework.HasExactOwners(owners, cluster)
			}
			return framework.KubernetesReferenceAssertions["Secret"](name, owners)
		},
	}
}

func capstanFinalizers() finalizerChecks {
	checks := finalizerChecks{}
	for kind, finalizer := range map[string]string{
		"CapstanCluster": infrav1.CapstanClusterFinalizer, "AKSControlPlane": infrav1.AKSControlPlaneFinalizer,
		"CapstanMachineSet": infrav1.CapstanMachineSetFinalizer, "AKSMachinePool": infrav1.AKSMachinePoolFinalizer,
		"CapstanMachine": infrav1.CapstanMachineFinalizer, "AKSMachine": infrav1.AKSMachineFinalizer,
	} {
		checks[kind] = func(types.NamespacedName) []string { return []string{finalizer} }
	}
	return checks
}
