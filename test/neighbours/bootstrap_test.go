//go:build e2e

package neighbours

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/test/harness"
)

// instanceData is what cloud-init's Azure data source knows of a VM, as far as the flavors ask.
const instanceData = `{"ds": {"meta_data": {"local-hostname": "host-1", "local_hostname": "host-1"}}}`

var kubeadmCommand = regexp.MustCompile(`kubeadm (init|join) --config (\S+)`)

func TestKubeadmAndCloudInitAcceptTheBootstrapData(t *testing.T) {
	t.Parallel()
	install(t, "kubeadm", "cloud-init")
	templates, err := filepath.Glob(filepath.Join(harness.Root(), "templates", "cluster-template-*.yaml"))
	require.NoError(t, err)
	flavors := 0
	for _, template := range templates {
		text, err := os.ReadFile(template)
		require.NoError(t, err)
		if !strings.Contains(string(text), "CONTROL_PLANE_MACHINE_COUNT") {
			continue
		}
		flavors++
		flavor := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(template), "cluster-template-"), ".yaml")
		t.Run(flavor, func(t *testing.T) {
			w := newWorld(t, "boot")
			w.Apply(w.Generate(flavor, 1, "CONTROL_PLANE_MACHINE_COUNT=3"))
			var verbs []string
			for _, data := range bootstrapData(w) {
				verbs = append(verbs, checkBootstrapData(t, data))
			}
			require.Subset(t, verbs, []string{"init", "join", "join the control plane"})
		})
	}
	require.GreaterOrEqual(t, flavors, 4)
}

// bootstrapData waits for that of a worker and of two control plane machines. Capstan sends it to Azure as it is.
func bootstrapData(w *harness.World) (all []string) {
	w.Until("the bootstrap data", func() bool {
		all = nil
		ofControlPlane := 0
		for _, secret := range harness.List[corev1.SecretList](w).Items {
			if secret.Type == clusterv1.ClusterSecretType && string(secret.Data["format"]) == "cloud-config" {
				all = append(all, string(secret.Data["value"]))
				if strings.Contains(string(secret.Data["value"]), "/etc/kubernetes/pki/ca.key") {
					ofControlPlane++
				}
			}
		}
		return ofControlPlane >= 2 && len(all) > ofControlPlane
	})
	return all
}

// checkBootstrapData returns what the data has kubeadm do. Both programs also get a copy with a misspelt field, which they must refuse.
func checkBootstrapData(t *testing.T, data string) (verb string) {
	rendered, err := run(t, nil, "cloud-init", "devel", "render", "--instance-data", file(t, instanceData), file(t, data))
	require.NoError(t, err)
	require.False(t, strings.Contains(rendered, "MISSING_JINJA_VAR"), "the data asks for what cloud-init does not know")
	verdict, err := run(t, nil, "cloud-init", "schema", "--config-file", file(t, rendered))
	require.NoError(t, err, verdict)
	_, err = run(t, nil, "cloud-init", "schema", "--config-file", file(t, strings.Replace(rendered, "permissions:", "permission:", 1)))
	require.Error(t, err)

	var document struct {
		Files []struct{ Path, Content string } `json:"write_files"`
	}
	require.NoError(t, yaml.Unmarshal([]byte(rendered), &document))
	files := map[string]string{}
	for _, written := range document.Files {
		files[written.Path] = written.Content
	}
	command := kubeadmCommand.FindStringSubmatch(rendered)
	require.NotNil(t, command)
	config := files[command[2]]
	require.Contains(t, config, "name: 'host-1'")
	verdict, err = run(t, nil, "kubeadm", "config", "validate", "--config", file(t, config))
	require.NoError(t, err, verdict)
	_, err = run(t, nil, "kubeadm", "config", "validate", "--config", file(t, strings.Replace(config, "kubeletExtraArgs:", "kubeletArgs:", 1)))
	require.Error(t, err)

	if strings.Contains(config, "\ncontrolPlane:") {
		return "join the control plane"
	}
	return command[1]
}
