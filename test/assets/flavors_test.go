package assets

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"
)

// objectsOf decodes the documents of a kind, with their variables left as they are.
func objectsOf[T any](t *testing.T, manifest, kind string) (objects []T) {
	t.Helper()
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		if regexp.MustCompile(`(?m)^kind: ` + kind + `$`).MatchString(document) {
			var object T
			require.NoError(t, yaml.Unmarshal([]byte(document), &object))
			objects = append(objects, object)
		}
	}
	return objects
}

// eachVMFlavor runs a subtest with the text of each flavor that has control plane machines.
func eachVMFlavor(t *testing.T, check func(t *testing.T, flavor string)) {
	paths, err := filepath.Glob("../../templates/cluster-template-*.yaml")
	require.NoError(t, err)
	count := 0
	for _, path := range paths {
		if flavor := read(t, strings.TrimPrefix(path, "../../")); strings.Contains(flavor, "CONTROL_PLANE_MACHINE_COUNT") {
			count++
			t.Run(filepath.Base(path), func(t *testing.T) { check(t, regexp.MustCompile(`\$\{\w+_COUNT\}`).ReplaceAllString(flavor, "1")) })
		}
	}
	require.GreaterOrEqual(t, count, 5)
}

func TestTheAddOnsSelectEveryVMFlavor(t *testing.T) {
	type selecting struct {
		Spec struct{ ClusterSelector metav1.LabelSelector }
	}
	proxies := read(t, "templates/addons-helm-chart-proxies.yaml")
	selectors := objectsOf[selecting](t, proxies+"---\n"+read(t, "templates/addons-flux.yaml"), "(HelmChartProxy|ClusterResourceSet)")
	require.Len(t, selectors, 5)
	eachVMFlavor(t, func(t *testing.T, flavor string) {
		cluster := objectsOf[clusterv1.Cluster](t, flavor, "Cluster")[0]
		has := labels.Set(cluster.Labels)
		if cluster.Spec.Topology.IsDefined() {
			// The topology controller adds this one.
			has = labels.Merge(has, labels.Set{clusterv1.ClusterNameLabel: cluster.Name})
		}
		for _, selector := range selectors {
			require.NotEmpty(t, selector.Spec.ClusterSelector.MatchLabels)
			assert.Subset(t, map[string]string(has), selector.Spec.ClusterSelector.MatchLabels)
		}
		assert.Contains(t, read(t, "templates/addons/calico.yaml"), `cidr: "`+cluster.Spec.ClusterNetwork.Pods.CIDRBlocks[0]+`"`)
	})
}

func requireOutlastsTheAddOns(t *testing.T, startupSeconds *int32, conditions []clusterv1.UnhealthyNodeCondition) {
	t.Helper()
	timeouts := map[string]int32{}
	for _, condition := range conditions {
		timeouts[string(condition.Type)+"="+string(condition.Status)] = *condition.TimeoutSeconds
	}
	require.Equal(t, new(int32(1800)), startupSeconds)
	require.Equal(t, map[string]int32{"Ready=Unknown": 300, "Ready=False": 1800}, timeouts)
}

// TestFlavorSpot in test/e2e shows what these settings do.
func TestEveryVMFlavorHasTheSameHealthChecks(t *testing.T) {
	eachVMFlavor(t, func(t *testing.T, flavor string) {
		limits := map[string]*intstr.IntOrString{}
		for _, check := range objectsOf[clusterv1.MachineHealthCheck](t, flavor, "MachineHealthCheck") {
			requireOutlastsTheAddOns(t, check.Spec.Checks.NodeStartupTimeoutSeconds, check.Spec.Checks.UnhealthyNodeConditions)
			limits[strings.TrimPrefix(check.Name, "${CLUSTER_NAME}-")] = check.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo
		}
		one, half := new(intstr.FromInt32(1)), new(intstr.FromString("50%"))
		if topology := objectsOf[clusterv1.Cluster](t, flavor, "Cluster")[0].Spec.Topology; topology.IsDefined() {
			class := objectsOf[clusterv1.ClusterClass](t, read(t, "templates/clusterclass-"+topology.ClassRef.Name+".yaml"), "ClusterClass")[0].Spec
			check := class.ControlPlane.HealthCheck
			requireOutlastsTheAddOns(t, check.Checks.NodeStartupTimeoutSeconds, check.Checks.UnhealthyNodeConditions)
			limits["control-plane"] = check.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo
			for _, deployment := range class.Workers.MachineDeployments {
				check := deployment.HealthCheck
				requireOutlastsTheAddOns(t, check.Checks.NodeStartupTimeoutSeconds, check.Checks.UnhealthyNodeConditions)
				require.Equal(t, half, check.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo)
			}
		}
		require.Equal(t, map[string]*intstr.IntOrString{"control-plane": one, "workers": half}, limits)
	})
}
