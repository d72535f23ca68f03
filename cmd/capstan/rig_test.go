package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/capstan-provider/capstan/internal/plan"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

// fakeAZ answers as the Azure CLI does. A subscription is signed in to if it has a token beside the script.
const fakeAZ = `#!/bin/sh
subscription=$(echo "$*" | sed -n 's/.*--subscription "*\([0-9a-f-]*\).*/\1/p')
case "$1 $2" in
"cloud show") echo '{"endpoints": {"resourceManager": "URL/", "activeDirectoryResourceId": "URL"}}'; exit ;;
esac
token=$(cat "$(dirname "$0")/$subscription") || { echo "ERROR: Please run 'az login' to setup account." >&2; exit 1; }
case "$2" in
show) echo '{"tenantId": "TENANT", "user": {"name": "o'"'"'neil@example.com"}}' ;;
get-access-token) echo '{"accessToken": "'"$token"'", "expiresOn": "2096-10-02 07:06:40.000000", "expires_on": 4000000000}' ;;
esac
`

// All tests share one simulator, since a process reads its trusted roots once.
var (
	sim   *azuresim.Simulator
	azDir string
)

func TestMain(m *testing.M) {
	var err error
	sim, err = azuresim.Start(azuresim.Options{OperationTime: time.Millisecond})
	utilruntime.Must(err)
	azDir, err = os.MkdirTemp("", "az")
	utilruntime.Must(err)
	script := strings.NewReplacer("URL", sim.URL, "TENANT", azuretest.TenantID).Replace(fakeAZ)
	utilruntime.Must(os.WriteFile(filepath.Join(azDir, "az"), []byte(script), 0o700))
	utilruntime.Must(os.WriteFile(filepath.Join(azDir, "ca"), sim.CAPEM, 0o600))
	utilruntime.Must(os.Setenv("SSL_CERT_FILE", filepath.Join(azDir, "ca")))
	// Neither a real az nor a real kubeconfig is found.
	utilruntime.Must(os.Setenv("PATH", azDir+":"+os.Getenv("PATH")))
	utilruntime.Must(os.Setenv("KUBECONFIG", filepath.Join(azDir, "none")))
	code := m.Run()
	sim.Close()
	_ = os.RemoveAll(azDir)
	os.Exit(code)
}

// rig is a subscription with the group shop, and a login to it.
type rig struct {
	*testing.T
	subscription, group, cluster string
}

func newRig(t *testing.T) rig {
	t.Parallel()
	r := rig{T: t, subscription: string(uuid.NewUUID())}
	r.group = "/subscriptions/" + r.subscription + "/resourceGroups/shop"
	r.cluster = r.group + "/providers/Microsoft.ContainerService/managedClusters/shop"
	r.login()
	r.put(r.group, `{"location": "westeurope"}`)
	t.Cleanup(func() {
		for _, request := range sim.Requests(azuresim.Filter{Path: regexp.MustCompile(r.subscription), Writes: true}) {
			require.NotEqual(t, r.subscription, request.ClientID, "the command has written: %s %s", request.Method, request.URL)
		}
	})
	return r
}

// login signs in as a principal whose ID is the subscription's.
func (r rig) login(scopes ...string) {
	sim.SetPrincipal(azuresim.Principal{TenantID: azuretest.TenantID, ClientID: r.subscription, Secret: "secret", Scopes: scopes})
	answer, err := sim.Client().PostForm(sim.URL+"/"+azuretest.TenantID+"/oauth2/v2.0/token", url.Values{
		"grant_type": {"client_credentials"}, "client_id": {r.subscription}, "client_secret": {"secret"}, "scope": {sim.URL + "/.default"},
	})
	require.NoError(r, err)
	defer answer.Body.Close()
	var token struct {
		Text string `json:"access_token"`
	}
	require.NoError(r, json.NewDecoder(answer.Body).Decode(&token))
	require.NoError(r, os.WriteFile(filepath.Join(azDir, r.subscription), []byte(token.Text), 0o600))
}

func (r rig) admin(method, id, body string) []byte {
	r.Helper()
	status, answer, err := sim.Admin(r.Context(), method, id+"?api-version=2026-01-01", body)
	require.NoError(r, err)
	require.Less(r, status, http.StatusBadRequest, "%s: %s\n%s", id, answer, body)
	return answer
}

func (r rig) settle(id string) {
	r.Helper()
	require.Eventually(r, func() bool {
		return !strings.Contains(string(r.admin(http.MethodGet, id, "")), `ing","`)
	}, time.Minute, 2*time.Millisecond)
}

func (r rig) put(id, body string) {
	r.Helper()
	r.admin(http.MethodPut, id, body)
	r.settle(id)
}

// putCluster makes a cluster with a System pool, and workers if there is a body for them.
func (r rig) putCluster(properties, workers string) {
	r.put(r.cluster, `{"location": "westeurope", "identity": {"type": "SystemAssigned"}, "properties": {"dnsPrefix": "shop", "kubernetesVersion": "1.34.2", `+properties+`
		"agentPoolProfiles": [{"name": "system", "mode": "System", "count": 1, "vmSize": "Standard_D4s_v5"}]}}`)
	if workers != "" {
		r.put(r.cluster+"/agentPools/workers", `{"properties": {"mode": "User", "vmSize": "Standard_D4s_v5", `+workers+`}}`)
	}
}

// outcome is how a run of the command ended.
type outcome struct {
	code           int
	stdout, stderr string
}

func (r rig) run(stdin string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	code := run(r.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func (r rig) imported(args ...string) outcome {
	r.Helper()
	o := r.run("", append([]string{"import", "--subscription", r.subscription, "-g", "shop", "--name", "shop", "--identity-ref", "capstan"}, args...)...)
	require.Zero(r, o.code, o.stderr)
	return o
}

// edited replaces texts, each of which must be there.
func (r rig) edited(text string, oldAndNew ...string) string {
	r.Helper()
	for i := 0; i < len(oldAndNew); i += 2 {
		require.Contains(r, text, oldAndNew[i])
		text = strings.ReplaceAll(text, oldAndNew[i], oldAndNew[i+1])
	}
	return text
}

// flavor returns a shipped flavor with its required variables filled in.
func (r rig) flavor(name string, oldAndNew ...string) string {
	r.Helper()
	text, err := os.ReadFile("../../templates/cluster-template-" + name + ".yaml")
	require.NoError(r, err)
	return r.edited(strings.NewReplacer("${AZURE_RESOURCE_GROUP:=${CLUSTER_NAME}}", "shop", "${CLUSTER_NAME}", "shop", "${CAPSTAN_IDENTITY}", "capstan",
		"${AZURE_SUBSCRIPTION_ID}", r.subscription, "${AZURE_LOCATION}", "westeurope", "${KUBERNETES_VERSION}", "v1.34.2",
		"${WORKER_MACHINE_COUNT}", "2", "${CONTROL_PLANE_MACHINE_COUNT}", "1",
		"${AZURE_CONTROL_PLANE_IDENTITY_ID}", r.group+"/providers/Microsoft.ManagedIdentity/userAssignedIdentities/control-plane",
	).Replace(string(text)), oldAndNew...)
}

// plan also checks the exit code.
func (r rig) plan(manifests string) (p plan.Plan) {
	r.Helper()
	o := r.run(manifests, "plan", "-f", "-", "-o", "json")
	require.NoError(r, json.Unmarshal([]byte(o.stdout), &p), o.stderr)
	require.Equal(r, min(len(p.Changes), 1), o.code)
	return p
}

// brief words each change as its action, its resource's name and, unless it is new, its fields' names.
func brief(p plan.Plan) (texts []string) {
	for _, change := range p.Changes {
		text := fmt.Sprint(change.Action, " ", filepath.Base(change.Resource))
		for _, field := range change.Fields {
			if change.Action != plan.Create {
				text += " " + field.Name
			}
		}
		texts = append(texts, text)
	}
	return texts
}
