//go:build e2e

package neighbours

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/uuid"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/harness"
)

func TestImportOfAClusterThatTerraformMade(t *testing.T) {
	w := newWorld(t, "import").Named("shop")
	principal := azuresim.Principal{TenantID: w.Env["AZURE_TENANT_ID"], ClientID: string(uuid.NewUUID()), Secret: "unused"}
	harness.SimPost(w, "/sim/principals", principal)
	terraform(t, w.Env["SIM_URL"], w.Env["SIM_CA"], w.Subscription, principal)("apply", "-auto-approve")
	adoptAndCopy(w)
}

func TestImportOfRandomClusters(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, "import")
			w.Put(w.GroupID(), `{"location": "westeurope"}`)
			for _, put := range azuretest.ForeignCluster(seed, w.GroupID(), w.Name) {
				w.Put(put.ID, put.Body)
			}
			adoptAndCopy(w)
		})
	}
}

// adoptAndCopy adopts the world's cluster with three commands, and then builds another from the same manifests.
func adoptAndCopy(w *harness.World) {
	since, before := w.Mark(), w.Resources()
	printed := w.Import(w.AdoptingIdentity())
	w.Kubectl(printed, "apply", "-f", "-")

	manifest := w.Parse(printed)
	pools := manifest.Only("AKSMachinePool", "").Objects
	w.WaitCondition("AKSControlPlane", "", "Ready", "False AwaitingConfirmation", "The manifest matches Azure")
	for _, pool := range pools {
		w.WaitCondition("AKSMachinePool", pool.GetName(), "Ready", "False AwaitingConfirmation", "It matches the manifest")
	}
	require.Empty(w.T, w.Writes("", "").After(since).Lines())

	w.Kubectl("", "patch", "akscontrolplane", w.Name, "--type", "merge", "--patch", `{"spec": {"adoption": "Confirmed"}}`)
	w.WaitReady("AKSControlPlane", "")
	for _, pool := range pools {
		w.WaitReady("AKSMachinePool", pool.GetName())
	}
	w.Resync()
	assert.Len(w.T, w.Writes("", "").After(since).Accepted().Lines(), 1+len(pools), "one write for each resource")
	assert.Equal(w.T, before, w.Resources(), "nothing is replaced")
	assert.Zero(w.T, harness.Get[infrav1.AKSControlPlane](w, "").Status.Undeclared)

	built := w.Named(w.Name + "-copy")
	copied := built.Parse(strings.NewReplacer("ame: "+w.Name, "ame: "+built.Name, "resourceGroup: "+w.Name, "resourceGroup: "+built.Name).Replace(printed)).
		Edit("AKSControlPlane", "", "spec: {adoption: null}")
	built.Apply(copied.Edit("CapstanCluster", "", "spec: {identityRef: {name: "+w.Name+"}}"))
	built.WaitReady("AKSControlPlane", "")
	for _, pool := range copied.Only("AKSMachinePool", "").Objects {
		built.WaitReady("AKSMachinePool", pool.GetName())
	}
	for _, part := range []string{"", "/maintenanceConfigurations"} {
		settings := func(w *harness.World) map[string]string {
			all := azuretest.Settings(w.Sim(http.MethodGet, harness.WithAPIVersion(w.ManagedClusterID()+part), ""))
			for path, value := range all {
				// A prefix that is the cluster's name follows that name, and an autoscaled pool starts at its least size.
				all[path] = strings.Replace(value, `"`+w.Name+`"`, "its name", 1)
				if least, autoscaled := all[strings.TrimSuffix(path, "count")+"minCount"]; autoscaled {
					all[path] = least
				}
			}
			return all
		}
		assert.Equal(w.T, settings(w), settings(built))
	}
}

func TestGoInstallFromAGitURL(t *testing.T) {
	t.Parallel()
	const module = "github.com/capstan-provider/capstan"
	commit, err := exec.CommandContext(t.Context(), "git", "-C", harness.Root(), "rev-parse", "HEAD").Output()
	require.NoError(t, err)
	bin := t.TempDir()
	command := exec.CommandContext(t.Context(), "go", "install", module+"/cmd/capstan@"+strings.TrimSpace(string(commit)))
	command.Dir, command.Env = bin, append(os.Environ(), "GOBIN="+bin, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+harness.Root()+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	output, err = exec.CommandContext(t.Context(), filepath.Join(bin, "capstan"), "--version").CombinedOutput()
	require.NoError(t, err)
	require.Regexp(t, `^capstan version v\d`, string(output))
}
