//go:build e2e

package neighbours

import (
	"os"
	"os/exec"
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
	require.GreaterOrEqual(t, flavors, 5)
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
	formatted := formattedByCloudInit(t, rendered)
	require.Contains(t, formatted, "ephemeral0.1 ext4", "the temporary disk")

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
		require.Contains(t, formatted, "lun0 ext4", "etcd's disk")
		return "join the control plane"
	}
	if command[1] == "init" {
		manifest := controllerManagerPod(t, config)
		require.Contains(t, manifest, "--allocate-node-cidrs=false")
		require.NotContains(t, manifest, "--allocate-node-cidrs=true")
	}
	return command[1]
}

// formattedByCloudInit lists the filesystems that are left after cloud-init has merged the data with its defaults for Azure.
func formattedByCloudInit(t *testing.T, rendered string) string {
	program, err := filepath.EvalSymlinks(harness.Bin("cloud-init"))
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), "/usr/bin/python3", "testdata/filesystems.py", file(t, rendered))
	command.Env = []string{"PYTHONPATH=" + filepath.Join(filepath.Dir(program), "root/usr/lib/python3/dist-packages")}
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// controllerManagerPod is the static Pod that kubeadm would write.
func controllerManagerPod(t *testing.T, config string) string {
	// Without a socket, kubeadm could look for this machine's container runtime.
	require.Contains(t, config, "\nnodeRegistration:\n")
	config = strings.Replace(config, "\nnodeRegistration:\n", "\nnodeRegistration:\n  criSocket: unix://"+t.TempDir()+"/none.sock\n", 1)
	dir := t.TempDir()
	output, err := run(t, []string{"KUBEADM_INIT_DRYRUN_DIR=" + dir},
		"kubeadm", "init", "phase", "control-plane", "controller-manager", "--dry-run", "--config", file(t, config))
	require.NoError(t, err, output)
	manifest, err := os.ReadFile(filepath.Join(dir, "kube-controller-manager.yaml"))
	require.NoError(t, err)
	return string(manifest)
}
