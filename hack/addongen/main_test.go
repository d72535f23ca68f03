package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/template"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
	"sigs.k8s.io/yaml"
)

var sources = os.DirFS("../../templates/addons")

// release is the part of a HelmChartProxy or HelmRelease that holds values.
type release struct {
	Spec struct {
		ReleaseName, ValuesTemplate string
		Values                      json.RawMessage
	}
}

func releasesIn(t *testing.T, manifest string) map[string]release {
	releases := map[string]release{}
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		var r release
		require.NoError(t, yaml.Unmarshal([]byte(document), &r))
		if r.Spec.ReleaseName != "" {
			releases[r.Spec.ReleaseName] = r
		}
	}
	require.Len(t, releases, len(addOns))
	return releases
}

func valuesOf(t *testing.T, name string) string {
	content, err := fs.ReadFile(sources, name+".yaml")
	require.NoError(t, err)
	return string(content)
}

// valuesFor123 are those of a cluster whose name YAML could take for a number.
func valuesFor123(t *testing.T, a addOn, podRange string) string {
	return strings.NewReplacer(`"kubernetes"`, `"123"`, "192.168.0.0/16", podRange).Replace(valuesOf(t, a.Name))
}

func TestAProxyGivesEachClusterTheValuesWithItsOwnNameAndRange(t *testing.T) {
	text, err := proxies.render(sources)
	require.NoError(t, err)
	const cluster = `Cluster: {metadata: {name: "123"}, spec: {clusterNetwork: {pods: {cidrBlocks: [10.9.0.0/16]}}}}`
	for version, objects := range map[string]string{"": cluster, "v1.35.1;": cluster + "\nControlPlane: {status: {versions: [{version: v1.35.1}]}}"} {
		// The add-on provider gives its templates unstructured objects.
		var data map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(objects), &data))
		for _, a := range addOns {
			var values strings.Builder
			require.NoError(t, template.Must(template.New(a.Name).Parse(releasesIn(t, text)[a.Name].Spec.ValuesTemplate)).Execute(&values, data))
			want := valuesFor123(t, a, "10.9.0.0/16")
			if a.FollowsKubernetes {
				want += "controlPlaneVersions: " + strconv.Quote(version)
			}
			assert.YAMLEq(t, want, values.String(), a.Name)
		}
	}
}

func TestFluxGetsTheSameValues(t *testing.T) {
	text, err := flux.render(sources)
	require.NoError(t, err)
	for podRange, variables := range map[string]map[string]string{
		"192.168.0.0/16": {"CLUSTER_NAME": "123"},
		"10.9.0.0/16":    {"CLUSTER_NAME": "123", "POD_CIDR": "10.9.0.0/16"},
	} {
		filled, err := yamlprocessor.NewSimpleProcessor().Process([]byte(text), func(name string) (string, error) {
			if value, found := variables[name]; found {
				return value, nil
			}
			return "", fs.ErrNotExist
		})
		require.NoError(t, err)
		for _, a := range addOns {
			assert.YAMLEq(t, valuesFor123(t, a, podRange), string(releasesIn(t, string(filled))[a.Name].Spec.Values), a.Name)
		}
	}
}

func TestCalicoStartsOnAFirstNodeAndLeavesACordonedOne(t *testing.T) {
	var values struct {
		Tolerations  []corev1.Toleration
		Installation struct {
			TyphaDeployment struct {
				Spec struct{ Template corev1.PodTemplateSpec }
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(valuesOf(t, "calico")), &values))
	for pod, tolerations := range map[string][]corev1.Toleration{
		"operator": values.Tolerations, "typha": values.Installation.TyphaDeployment.Spec.Template.Spec.Tolerations,
	} {
		for key, want := range map[string]bool{
			"node-role.kubernetes.io/control-plane": true, corev1.TaintNodeNotReady: true, "node.cloudprovider.kubernetes.io/uninitialized": true,
			corev1.TaintNodeUnschedulable: false,
		} {
			tolerated := slices.ContainsFunc(tolerations, func(toleration corev1.Toleration) bool {
				return toleration.ToleratesTaint(logr.Discard(), &corev1.Taint{Key: key, Value: "true", Effect: corev1.TaintEffectNoSchedule}, false)
			})
			assert.Equal(t, want, tolerated, "%s and %s", pod, key)
		}
	}
}

func TestTheManualGivesThePinnedCharts(t *testing.T) {
	page, err := os.ReadFile("../../docs/add-ons.md")
	require.NoError(t, err)
	for _, a := range addOns {
		for _, fact := range []string{a.Name + " " + a.Chart + " --version " + a.Version + " ", "--repo " + a.Repository + " ", "`" + a.Label() + "`"} {
			assert.True(t, strings.Contains(string(page), fact), "it lacks %q", fact)
		}
	}
}
