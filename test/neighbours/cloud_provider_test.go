//go:build e2e

package neighbours

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/netns"
)

func TestCloudProviderAzureWorksBesideCapstan(t *testing.T) {
	w := newWorld(t, "ccm")
	install(t, "cloud-controller-manager", "cloud-node-manager")
	w.Apply(w.Generate("machineset", 2).Edit("CapstanCluster", "", "spec: {tags: {env: staging, team: payments}}"))
	workers := w.WaitMachines("-workers", 2)
	provider := newCloudProvider(t, w)

	t.Log("It finds each VM from its Node.")
	machines := harness.List[clusterv1.MachineList](w).Items
	require.Len(t, machines, 3)
	for _, machine := range machines {
		node := provider.initializeNode(machine.Status.NodeRef.Name)
		require.Equal(t, machine.Spec.ProviderID, node.Spec.ProviderID, "Cluster API compares the two letter by letter")
		require.Equal(t, "Standard_D4s_v5", node.Labels[corev1.LabelInstanceTypeStable])
	}

	t.Log("It makes a public and an internal load balancer, with the workers behind them.")
	provider.start()
	w.Behave(azuresim.Behaviour{DocumentationAddresses: true})
	serve(w, "public", nil)
	// It sends a security rule with just one destination again whenever it looks at it, whatever Capstan does.
	serve(w, "second", nil)
	serve(w, "internal", map[string]string{"service.beta.kubernetes.io/azure-load-balancer-internal": "true"})
	for _, worker := range workers {
		nic := w.ResourcesMatching("/networkInterfaces/" + worker.Name + "[^/]*$")
		require.Len(t, nic, 1)
		pools := w.Field(nic[0], "properties", "ipConfigurations")
		require.Contains(t, pools, "/loadBalancers/"+w.Name+"-services/")
		require.Contains(t, pools, "/loadBalancers/"+w.Name+"-services-internal/")
	}
	provider.requireRest()

	t.Log("The cluster's tags change, and it keeps the file that its VM was made with.")
	securityGroup := w.ID("Microsoft.Network/networkSecurityGroups", provider.config.SecurityGroupName)
	w.Patch("CapstanCluster", "", "spec: {tags: {env: production, team: null}}")
	w.WaitField(securityGroup, "production", "tags", "env")
	serve(w, "later", nil)
	provider.requireRest()
	require.Equal(t, "staging", w.Field(securityGroup, "tags", "env"))
	w.WaitCondition("CapstanCluster", "", infrav1.AzureDiffersCondition, "True")

	t.Log("It gets today's file, as on a new control plane machine.")
	provider.configure()
	provider.start()
	w.WaitField(securityGroup, "production", "tags", "env")
	w.WaitField(w.ID("Microsoft.Network/loadBalancers", w.Name+"-services"), "production", "tags", "env")
	w.Until("no difference to be reported", func() bool {
		return !conditions.Has(harness.Get[infrav1.CapstanCluster](w, ""), infrav1.AzureDiffersCondition)
	})
	provider.requireRest()

	t.Log("Teardown takes its load balancers and addresses along.")
	w.Delete("Cluster", "")
	w.WaitEmpty()
}

// serve makes a Service of the type LoadBalancer, and waits for its address.
func serve(w *harness.World, name string, annotations map[string]string) {
	workload, service := w.Workload(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, Annotations: annotations},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}},
	}
	require.NoError(w.T, workload.Create(w.Ctx, service))
	w.Until("the address of Service "+name, func() bool {
		require.NoError(w.T, workload.Get(w.Ctx, client.ObjectKeyFromObject(service), service))
		return len(service.Status.LoadBalancer.Ingress) > 0
	})
}

// cloudProvider runs its programs in network namespaces, since the metadata service's address is built into them.
type cloudProvider struct {
	t                  *testing.T
	w                  *harness.World
	tokens, configFile string
	config             struct{ SecurityGroupName string }
	stop               func()
}

func newCloudProvider(t *testing.T, w *harness.World) *cloudProvider {
	p := &cloudProvider{t: t, w: w, stop: func() {}}
	p.tokens = p.serveManagedIdentity()
	p.configure()
	t.Cleanup(func() { p.stop() })
	return p
}

// configure takes the azure.json that a new control plane machine would get.
func (p *cloudProvider) configure() {
	generated := harness.Get[corev1.Secret](p.w, "-azure-json").Data["control-plane-azure.json"]
	require.NoError(p.t, json.Unmarshal(generated, &p.config))
	// There is no metadata service. The second key has it treat a custom cloud as it does the public one.
	config, err := jsonpatch.MergePatch(generated, []byte(`{"useInstanceMetadata": false, "disableAzureStackCloud": true}`))
	require.NoError(p.t, err)
	p.configFile = file(p.t, string(config))
}

func (p *cloudProvider) run(program, hostname string, kubeconfig []byte, args ...string) (stop func()) {
	cluster, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	require.NoError(p.t, err)
	spec := netns.Spec{
		Path: harness.Bin(program), Hostname: hostname, LogFile: filepath.Join(p.w.Dir, "logs", program+".log"),
		Args: append(args, "--cloud-config="+p.configFile, "--kubeconfig="+file(p.t, string(kubeconfig)), "--v=2"),
		// With the last two the Azure SDK asks for a managed identity's token there, as it does on App Service.
		Env:     []string{"SSL_CERT_FILE=" + p.w.Env["SIM_CA"], "IDENTITY_ENDPOINT=" + p.tokens, "IDENTITY_HEADER=unused"},
		Reaches: map[string]func() (net.Conn, error){},
	}
	for _, reached := range []string{p.w.Env["SIM_URL"], cluster.Host, p.tokens} {
		_, address, _ := strings.Cut(reached, "://")
		spec.Reaches[address] = func() (net.Conn, error) { return net.Dial("tcp", address) }
	}
	running, err := netns.Start(spec)
	require.NoError(p.t, err)
	return running.Stop
}

// initializeNode gives cloud-node-manager a Node as a kubelet registers it. The sandbox's kubelets fill theirs in
// themselves, so this one is in the management cluster, where nothing else looks at Nodes.
func (p *cloudProvider) initializeNode(name string) *corev1.Node {
	w, node := p.w, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: corev1.TaintEffectNoSchedule}}},
	}
	require.NoError(p.t, w.Client.Create(w.Ctx, node))
	kubeconfig, err := os.ReadFile(w.Env["KUBECONFIG"])
	require.NoError(p.t, err)
	defer p.run("cloud-node-manager", name, kubeconfig, "--node-name="+name, "--use-instance-metadata=false")()
	w.Until(name+" to be initialized", func() bool {
		require.NoError(p.t, w.Client.Get(w.Ctx, client.ObjectKeyFromObject(node), node))
		return node.Spec.ProviderID != "" && len(node.Status.Addresses) > 0
	})
	return node
}

// serveManagedIdentity hands out tokens of a principal that may use the cluster's group alone, as the manual advises.
func (p *cloudProvider) serveManagedIdentity() string {
	w := p.w
	principal := azuresim.Principal{TenantID: w.Env["AZURE_TENANT_ID"], ClientID: string(uuid.NewUUID()), Secret: "unused", Scopes: []string{w.GroupID()}}
	harness.SimPost(w, "/sim/principals", principal)
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		assert.Equal(p.t, w.Env["AZURE_CONTROL_PLANE_IDENTITY_ID"], request.URL.Query().Get("mi_res_id"))
		issued, err := w.HTTP.PostForm(w.Env["SIM_URL"]+"/"+principal.TenantID+"/oauth2/v2.0/token", url.Values{
			"grant_type": {"client_credentials"}, "client_id": {principal.ClientID}, "client_secret": {principal.Secret},
			"scope": {request.URL.Query().Get("resource") + "/.default"},
		})
		if !assert.NoError(p.t, err) {
			return
		}
		defer issued.Body.Close()
		var token struct {
			Text string `json:"access_token"`
		}
		assert.NoError(p.t, json.NewDecoder(issued.Body).Decode(&token))
		fmt.Fprintf(answer, `{"access_token": %q, "token_type": "Bearer", "expires_on": "%d"}`, token.Text, time.Now().Add(time.Hour).Unix())
	}))
	p.t.Cleanup(server.Close)
	return server.URL
}

func (p *cloudProvider) start() {
	p.stop()
	p.stop = p.run("cloud-controller-manager", "", p.w.Kubeconfig(), "--cloud-provider=azure", "--cluster-name="+p.w.Name,
		"--controllers=*,-cloud-node", "--allocate-node-cidrs=false", "--configure-cloud-routes=false", "--leader-elect=false", "--secure-port=0")
}

// requireRest shows that neither has anything to write when it next goes over the security group, which they share.
// The cloud provider does that for each Service when it starts, and Capstan once in a sync period.
func (p *cloudProvider) requireRest() {
	w := p.w
	pass := func() {
		since := w.Mark()
		w.Until("a pass of Capstan's", func() bool {
			return slices.ContainsFunc(w.Requests(http.MethodGet, "/networkSecurityGroups.*").After(since), func(read azuresim.Request) bool {
				return read.ClientID == w.Env["AZURE_CLIENT_ID"]
			})
		})
		w.WaitReady("CapstanCluster", "")
	}
	pass()
	pass()
	since, ensured := w.Mark(), p.ensured()
	p.start()
	services := &corev1.ServiceList{}
	require.NoError(p.t, w.Workload().List(w.Ctx, services, client.MatchingFields{"spec.type": "LoadBalancer"}))
	w.Until("the cloud provider to go over each Service", func() bool { return p.ensured() >= ensured+len(services.Items) })
	pass()
	pass()
	require.Empty(p.t, w.Writes("", "").After(since).Lines())
}

// ensured counts the times that the cloud provider has finished with a Service.
func (p *cloudProvider) ensured() (count int) {
	events := &corev1.EventList{}
	require.NoError(p.t, p.w.Workload().List(p.w.Ctx, events, client.MatchingFields{"reason": "EnsuredLoadBalancer"}))
	for _, event := range events.Items {
		count += int(event.Count)
	}
	return count
}
