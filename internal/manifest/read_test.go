package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const pool = `# A pool.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata:
  name: workers
spec:
  machine:
    vmSize: Standard_D4s_v5
    maxPods: 60
`

func read(text string) ([]Object, error) {
	variables := map[string]string{"PODS": "60", "TRICK": "a\n    fips: true", "ZONES": "[1, 2]"}
	return Reader{Stdin: strings.NewReader(text), Namespace: "team", Variable: func(name string) (string, bool) {
		value, set := variables[name]
		return value, set
	}}.Read(Stdin)
}

func TestOneObjectHoweverItWasSaved(t *testing.T) {
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + pool)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	const asJSON = `{"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AKSMachinePool", "metadata": {"name": "workers"},` +
		"\n\t" + `"spec": {"machine": {"vmSize": "Standard_D4s_v5", "maxPods": 60}}, "status": {"ready": true}}`
	for _, text := range []string{
		pool, "\ufeff" + pool, strings.ReplaceAll(pool, "\n", "\r\n"), string(wide), "---\n# nothing\n---\n" + pool + "---\n", asJSON,
		`{"apiVersion": "v1", "kind": "List", "items": [` + asJSON + `]}`,
		strings.Replace(pool, "60", "${PODS}", 1), strings.Replace(pool, "60", "${OTHER:=60}", 1),
	} {
		objects, err := read(text)
		require.NoError(t, err, text)
		require.Len(t, objects, 1)
		assert.Equal(t, "AKSMachinePool team/workers", objects[0].String())
		typed, _ := objects[0].Typed.(*infrav1.AKSMachinePool)
		assert.Equal(t, infrav1.AKSMachinePoolSpec{Machine: &infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5", MaxPods: new(int32(60))}}, typed.Spec)
	}
}

func TestAVariableCanHoldAList(t *testing.T) {
	objects, err := read(pool + "    zones: ${ZONES}\n")
	require.NoError(t, err)
	typed, _ := objects[0].Typed.(*infrav1.AKSMachinePool)
	assert.Equal(t, []infrav1.Zone{"1", "2"}, typed.Spec.Machine.Zones)

	_, err = read(pool + "    zones: '${ZONES}'\n")
	assert.ErrorContains(t, err, "must be of type array")
}

func TestAFaultIsNamedWithItsPlace(t *testing.T) {
	edit := func(old, replacement string) string { return strings.Replace(pool, old, replacement, 1) }
	for text, message := range map[string]string{
		edit("    maxPods", "\tmaxPods"):         `^standard input:\d: it is not valid YAML`,
		pool + "    maxPods: 70\n":               `^standard input:10: .*"maxPods" already defined at line 9`,
		edit("maxPods", "maxpods"):               "^standard input:9: AKSMachinePool team/workers: spec.machine.maxpods: unknown field",
		edit("60", "many"):                       "^standard input:9: .*spec.machine.maxPods: must be of type integer",
		edit("60", "5"):                          "^standard input:9: .*greater than or equal to 10",
		pool + "  tags: {on: yes}\n":             "^standard input:10: .*must be of type string",
		pool + "  templateRef: {name: a}\n":      "^standard input:6: .*exactly one of templateRef and machine",
		edit("60", "${UNSET}"):                   `^standard input:9: \$\{UNSET\} is not set`,
		edit("Standard_D4s_v5", "${TRICK}"):      "^standard input:8: .*spec.machine.vmSize",
		edit("AKSMachinePool", "AKSMachinepool"): "^standard input:2: .*has no such kind",
		edit("v1beta1", "v1beta2"):               "^standard input:2: .*has no such kind",
		edit("  name: workers", "  labels: {}"):  "^standard input:2: .*no metadata.name",
		pool + "---\n" + pool:                    "^standard input:12: .*declared at standard input:2 too",
		"```yaml\n" + pool:                       "^standard input:1: it is not valid YAML",
		edit("workers", "caf\xe9 au lait"):       "^standard input:5: it is not valid YAML: .*UTF-8",
		edit("60", "*pods"):                      "^standard input:9: it is not valid YAML: unknown anchor",
		edit("workers", "Workers"):               "^standard input:5: .*metadata.name: a lowercase RFC 1123",
		"- a\n":                                  "^standard input:1: this is no Kubernetes object",
		"apiVersion: cluster.x-k8s.io/v1beta2\nkind: MachinePool\nmetadata: {name: a}\nspec:\n  replicas: two\n": "^standard input:5: .*spec.replicas: it must be of the type int32",
		strings.Repeat(" ", maxFileBytes+1): "larger than 64 MiB",
	} {
		_, err := read(text)
		require.Error(t, err, message)
		assert.Regexp(t, message, err.Error())
	}
}

func TestTheShellsVariablesAreLeftAlone(t *testing.T) {
	_, err := read(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {run: "echo ${HOME}"}}
---
{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfig, metadata: {name: a}, spec: {preKubeadmCommands: ["echo ${HOME}"]}}`)
	require.NoError(t, err)
}

func TestADirectoryIsReadAsKubectlReadsIt(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	write("inner/b.yml", strings.Replace(pool, "workers", "other", 1))
	write("README.md", "# Not YAML: [")
	_, err := Reader{}.Read(dir)
	require.ErrorContains(t, err, "--recursive")

	write("a.yaml", pool)
	for recursive, count := range map[bool]int{false: 1, true: 2} {
		objects, err := Reader{Recursive: recursive}.Read(dir)
		require.NoError(t, err)
		require.Len(t, objects, count)
		assert.Equal(t, filepath.Join(dir, "a.yaml")+":2", objects[0].Place)
	}
	write("kustomization.yaml", "resources: [a.yaml]")
	_, err = Reader{}.Read(dir)
	require.ErrorContains(t, err, "kubectl kustomize")
	_, err = Reader{}.Read(filepath.Join(dir, "absent.yaml"))
	require.ErrorContains(t, err, "absent.yaml: no such file")
}
