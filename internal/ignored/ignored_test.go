package ignored

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

func poolWith(t *testing.T, template string) *clusterv1.MachinePool {
	pool := &clusterv1.MachinePool{Spec: clusterv1.MachinePoolSpec{FailureDomains: []string{"1"}}}
	require.NoError(t, yaml.UnmarshalStrict([]byte(template), &pool.Spec.Template.Spec))
	return pool
}

func TestAFieldOfAMachinePoolThatHasNoEffectIsNamed(t *testing.T) {
	for template, want := range map[string]struct{ aks, set string }{
		`{bootstrap: {dataSecretName: ""}, deletion: {nodeDeletionTimeoutSeconds: 10, nodeDrainTimeoutSeconds: 0}, failureDomain: "1"}`: {},
		"{bootstrap: {configRef: {kind: AKSBootstrapConfig, name: a}}, minReadySeconds: 0}":                                             {},

		"deletion: {nodeDrainTimeoutSeconds: 60}":                {"nodeDrainTimeoutSeconds", "nodeDrainTimeoutSeconds"},
		"deletion: {nodeVolumeDetachTimeoutSeconds: 60}":         {"nodeVolumeDetachTimeoutSeconds", "nodeVolumeDetachTimeoutSeconds"},
		"deletion: {nodeDeletionTimeoutSeconds: 0}":              {"nodeDeletionTimeoutSeconds", "nodeDeletionTimeoutSeconds"},
		"readinessGates: [{conditionType: A}]":                   {"readinessGates", "readinessGates"},
		"taints: [{key: a}]":                                     {"taints", "taints"},
		"providerID: a":                                          {"providerID", "providerID"},
		`failureDomain: "2"`:                                     {"failureDomain", "failureDomain"},
		"minReadySeconds: 30":                                    {aks: "minReadySeconds"},
		"bootstrap: {dataSecretName: a}":                         {aks: "bootstrap"},
		"bootstrap: {configRef: {kind: KubeadmConfig, name: a}}": {aks: "bootstrap"},
	} {
		named := func(found []string) string {
			var fields []string
			for _, text := range found {
				path, _, _ := strings.Cut(text, ":")
				fields = append(fields, path[strings.LastIndex(path, ".")+1:])
			}
			return strings.Join(fields, ",")
		}
		assert.Equal(t, want.aks, named(InAKSPool(poolWith(t, template), aks.PoolSpec{}, nil)), template)
		assert.Equal(t, want.set, named(InMachinePool(poolWith(t, template))), template)
	}
}

func TestAPortThatTheLoadBalancerDoesNotUseIsNamed(t *testing.T) {
	infra := &infrav1.CapstanCluster{Spec: infrav1.CapstanClusterSpec{APIServer: &infrav1.APIServer{Port: 443}}}
	for port, findings := range map[int32]int{0: 0, 443: 0, 6443: 0, 8443: 1} {
		cluster := &clusterv1.Cluster{Spec: clusterv1.ClusterSpec{ClusterNetwork: clusterv1.ClusterNetwork{APIServerPort: port}}}
		assert.Len(t, InVMCluster(cluster, infra), findings, port)
		assert.Empty(t, InVMCluster(cluster, &infrav1.CapstanCluster{}))
	}
}

// A release of Cluster API that adds a field fails this, until someone has decided what Capstan does with it.
func TestTheManualAccountsForEveryField(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cluster-api-fields.md")
	require.NoError(t, err)
	for _, spec := range []reflect.Type{
		reflect.TypeFor[clusterv1.ClusterSpec](), reflect.TypeFor[clusterv1.ClusterNetwork](), reflect.TypeFor[clusterv1.MachinePoolSpec](),
		reflect.TypeFor[clusterv1.MachineTemplateSpec](), reflect.TypeFor[clusterv1.MachineSpec](), reflect.TypeFor[clusterv1.MachineDeletionSpec](),
	} {
		for field := range spec.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			assert.Regexp(t, "[`.]"+name+"[`.]", string(manual), "%s of %s", name, spec.Name())
		}
	}
}
