//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/gateway"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/netns"
)

const (
	gatewayNamespace = "edge"
	gatewayPort      = "8443"
	gatewayDomain    = "clusters.test"

	gatewayManifest = `
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: traefik}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: api-servers}
spec:
  gatewayClassName: traefik
  listeners:
    - {name: api-servers, protocol: TLS, port: ` + gatewayPort + `, hostname: "*.%s", tls: {mode: Passthrough}}
`
)

// publishedCluster is a cluster of type Gateway, in a namespace of its own.
type publishedCluster struct {
	*harness.World
	network string
}

func (c publishedCluster) in(t *testing.T) publishedCluster {
	return publishedCluster{c.For(t), c.network}
}

func (c publishedCluster) host() string { return c.Name + "." + c.Namespace + "." + gatewayDomain }

func (c publishedCluster) loadBalancer() string { return c.network + ".0.10" }

func (c publishedCluster) manifest() harness.Manifest {
	return c.Generate("machinedeployment", 0).Edit("CapstanCluster", "", fmt.Sprintf(
		"spec: {network: {managed: {cidrBlock: %s.0.0/16}}, apiServer: {type: Gateway, privateIP: %s}}", c.network, c.loadBalancer()))
}

func (c publishedCluster) objectName() string {
	return gateway.Name(types.NamespacedName{Namespace: c.Namespace, Name: c.Name})
}

// route is nil if there is none.
func (c publishedCluster) route() *gatewayv1.TLSRoute {
	route := &gatewayv1.TLSRoute{}
	err := c.Client.Get(c.Ctx, client.ObjectKey{Namespace: gatewayNamespace, Name: c.objectName()}, route)
	require.NoError(c.T, client.IgnoreNotFound(err))
	if err != nil {
		return nil
	}
	return route
}

// holdRoute keeps the route from going, as a gateway's own finalizer might.
func (c publishedCluster) holdRoute() (release func()) {
	setFinalizers := func(finalizers string) {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": `+finalizers+`}}`))
		require.NoError(c.T, c.Client.Patch(c.Ctx, c.route(), patch))
	}
	setFinalizers(`["example.com/slow-gateway"]`)
	return func() { setFinalizers("null") }
}

func (c publishedCluster) waitRoute(texts ...string) {
	c.T.Helper()
	c.WaitCondition("CapstanCluster", "", infrav1.GatewayRouteReadyCondition, texts...)
}

func (c publishedCluster) inGatewayNamespace(stdin string, args ...string) {
	c.T.Helper()
	c.Kubectl(stdin, append(args, "--namespace", gatewayNamespace)...)
}

// TestGateway has a sandbox of its own, because it begins without Gateway API.
func TestGateway(t *testing.T) {
	t.Parallel()
	own, err := harness.Start(filepath.Join(harness.Root(), ".sandbox", "e2e-gateway"), "--gateway-api=false",
		"--set", "CAPSTAN_GATEWAY="+gatewayNamespace+"/api-servers",
		"--set", "CAPSTAN_GATEWAY_PORT="+gatewayPort, "--set", "CAPSTAN_GATEWAY_DOMAIN="+gatewayDomain)
	require.NoError(t, err)
	t.Cleanup(own.Stop)
	s := &gatewayScenario{
		stays:  publishedCluster{own.World(t, "stays"), "10.21"},
		leaves: publishedCluster{own.World(t, "leaves"), "10.22"},
		ctx:    t.Context(),
		onEnd:  t.Cleanup,
		fail:   func(err error) { t.Error(err) },
	}
	for _, next := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"without Gateway API only such a cluster reports the lack", s.reportsMissingAPI},
		{"no machine is made until the gateway accepts the route", s.waitsForTheGateway},
		{"two clusters answer by SNI", s.answersBySNI},
		{"a tenant cannot claim another's host name", s.refusesAnothersHost},
		{"a deleted Service outlasts its route and comes back", s.restoresTheService},
		{"clusterctl move is blocked", s.blocksMove},
		{"one cluster is deleted in order while the other keeps answering", s.deletesInOrder},
		{"a namespace stuck in deletion leaves no route", s.deletesTheNamespace},
		{"no route ever lacked a backend", s.neverDangled},
	} {
		if !t.Run(next.name, next.run) {
			return
		}
	}
	require.NotContains(t, own.ManagerLog(), "system:serviceaccount:capstan-system", "a request that the shipped RBAC refuses")
}

type gatewayScenario struct {
	stays, leaves publishedCluster
	ctx           context.Context
	onEnd         func(func())
	fail          func(error)
	history       *gatewayHistory
	traefik       *netns.Namespace
}

func (s *gatewayScenario) reportsMissingAPI(t *testing.T) {
	c := s.stays.in(t)
	c.Apply(c.manifest())
	c.waitRoute("False GatewayAPIMissing", "install Gateway API")
	c.WaitCondition("CapstanCluster", "", "Ready", "False", "install Gateway API")
	require.False(t, c.Exists("Service", c.objectName()))

	public := s.leaves.For(t).Named("public")
	public.Apply(public.Generate("machinedeployment", 0).Only("CapstanCluster", "").Plus(public.Generate("machinedeployment", 0).Only("Cluster", "")))
	public.WaitReady("CapstanCluster", "")
	require.Empty(t, public.Condition("CapstanCluster", "", infrav1.GatewayRouteReadyCondition))
	public.Delete("Cluster", "")
}

func (s *gatewayScenario) waitsForTheGateway(t *testing.T) {
	c := s.stays.in(t)
	// The pause lets the history begin after the CRDs and before the first object.
	c.Patch("Cluster", "", "spec: {paused: true}")
	c.WaitCondition("CapstanCluster", "", "Paused", "True")
	c.Kubectl("", "create", "namespace", gatewayNamespace)
	c.Kubectl("", "create", "-f", harness.Bin("gateway-api-crds")+"/")
	s.history = recordGatewayHistory(s.ctx, c.World, s.fail)
	c.Patch("Cluster", "", "spec: {paused: false}")
	c.waitRoute("False RoutePending", "Waiting for Gateway edge/api-servers")

	c.inGatewayNamespace(fmt.Sprintf(gatewayManifest, "elsewhere.test"), "apply", "-f", "-")
	s.traefik = startTraefik(t, c.Sandbox, s.stays.loadBalancer()+":6443", s.leaves.loadBalancer()+":6443")
	s.onEnd(s.traefik.Stop)
	c.waitRoute("False RouteRefused", "NoMatchingListenerHostname")
	require.Empty(t, c.Writes("", "/virtualMachines/.*").Lines())

	c.inGatewayNamespace(fmt.Sprintf(gatewayManifest, gatewayDomain), "apply", "-f", "-")
	c.waitRoute("True RouteAccepted")
	c.WaitReady("CapstanCluster", "")
}

func (s *gatewayScenario) answersBySNI(t *testing.T) {
	s.leaves.in(t).Apply(s.leaves.in(t).manifest())
	for _, c := range []publishedCluster{s.stays.in(t), s.leaves.in(t)} {
		waitForKubeadmControlPlane(c.World, 1, c.Env["KUBERNETES_VERSION"])
		require.Equal(t, c.host()+":"+gatewayPort, harness.Get[clusterv1.Cluster](c.World, "").Spec.ControlPlaneEndpoint.String())
		c.Eventually("an answer through Traefik", askThroughGateway(c.World, s.traefik))
	}
}

func (s *gatewayScenario) refusesAnothersHost(t *testing.T) {
	impostor := publishedCluster{s.leaves.For(t).Named("impostor"), "10.23"}
	impostor.Apply(impostor.manifest().Edit("CapstanCluster", "",
		fmt.Sprintf("spec: {controlPlaneEndpoint: {host: %s, port: %s}}", s.stays.host(), gatewayPort)))
	impostor.waitRoute("False GatewayEndpointInvalid", s.stays.host(), impostor.host())
	require.Nil(t, impostor.route())
	impostor.Delete("Cluster", "")
	impostor.WaitGone("Cluster", "")
}

func (s *gatewayScenario) restoresTheService(t *testing.T) {
	c := s.leaves.in(t)
	service, route := harness.Get[corev1.Service](c.World, c.objectName()), c.route()
	release := c.holdRoute()
	c.Delete("Service", service.Name)
	c.waitRoute("False RoutePending", "TLSRoute", "example.com/slow-gateway")
	require.Equal(t, service.UID, harness.Get[corev1.Service](c.World, service.Name).UID)

	c.RestartManager()
	release()
	c.waitRoute("True RouteAccepted")
	require.NotEqual(t, service.UID, harness.Get[corev1.Service](c.World, service.Name).UID)
	require.NotEqual(t, route.UID, c.route().UID)
	c.Eventually("an answer through Traefik", askThroughGateway(c.World, s.traefik))

	versions := func() []string {
		return []string{c.route().ResourceVersion, harness.Get[corev1.Service](c.World, service.Name).ResourceVersion}
	}
	before := versions()
	c.Resync()
	require.Equal(t, before, versions(), "writes at rest")
}

func (s *gatewayScenario) blocksMove(t *testing.T) {
	c := s.stays.in(t)
	require.Contains(t, harness.Get[infrav1.CapstanCluster](c.World, "").Annotations[clusterctlv1.BlockMoveAnnotation], "this management cluster's gateway")

	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	move := c.Command(ctx, nil, "clusterctl", "move", "--config", c.Env["CLUSTERCTL_CONFIG"],
		"--namespace", c.Namespace, "--to-kubeconfig", c.Env["KUBECONFIG"])
	stderr, err := move.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, move.Start())
	// It would wait minutes for the annotation to go.
	var said string
	for lines := bufio.NewScanner(stderr); !strings.Contains(said, "Move blocked") && lines.Scan(); {
		said += lines.Text() + "\n"
	}
	cancel()
	require.Error(t, move.Wait())
	require.Contains(t, said, "Move blocked by "+clusterctlv1.BlockMoveAnnotation)
	c.Patch("Cluster", "", "spec: {paused: false}")
}

func (s *gatewayScenario) deletesInOrder(t *testing.T) {
	c := s.leaves.in(t)
	ask := askThroughGateway(s.stays.For(t), s.traefik)
	answers := 0
	// Each wait of this step asks the other cluster, and a single failure ends the test.
	until := func(what string, done func() bool) {
		c.Until(what, func() bool {
			require.NoError(t, ask(), "the other cluster, while waiting for "+what)
			answers++
			return done()
		})
	}

	releaseVM := c.Fault(azuresim.Fault{Method: http.MethodDelete, Path: "/virtualMachines/[^/]+", Effect: "hold"})
	releaseRoute := c.holdRoute()
	c.Delete("Cluster", "")
	until("the VM's deletion to start", func() bool { return len(c.Writes(http.MethodDelete, "/virtualMachines/[^/]+")) > 0 })
	c.waitRoute("False Deleting", "until the control plane machines are gone")
	require.Nil(t, c.route().DeletionTimestamp)

	releaseVM()
	until("Azure to be empty while the route is held", func() bool { return len(c.Resources()) == 0 })
	require.False(t, c.Exists("KubeadmControlPlane", "-control-plane"))
	c.waitRoute("TLSRoute", "example.com/slow-gateway")
	require.Nil(t, harness.Get[corev1.Service](c.World, c.objectName()).DeletionTimestamp)

	releaseRoute()
	until("the Cluster to be gone", func() bool { return !c.Exists("Cluster", "") })
	require.Nil(t, c.route())
	require.False(t, c.Exists("Service", c.objectName()))
	require.NoError(t, ask())
	t.Logf("The other cluster answered all %d requests", answers+1)
}

func (s *gatewayScenario) deletesTheNamespace(t *testing.T) {
	c := s.stays.in(t)
	releaseVM := c.Fault(azuresim.Fault{Method: http.MethodDelete, Path: "/virtualMachines/[^/]+", Effect: "hold"})
	unlock := c.Fault(azuresim.Fault{
		Method: http.MethodDelete, Path: "/loadBalancers/[^/]+", Effect: "reject", Status: http.StatusConflict, Code: "ScopeLocked",
	})
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Namespace}}
	require.NoError(t, c.Client.Delete(c.Ctx, namespace))
	c.Until("the Service to be deleting", func() bool { return harness.Get[corev1.Service](c.World, c.objectName()).DeletionTimestamp != nil })
	c.waitRoute("False Deleting", "until the control plane machines are gone")
	require.NotNil(t, c.route())

	releaseVM()
	c.WaitCondition("CapstanCluster", "", "Deleting", "ScopeLocked")
	c.WaitGone("Service", c.objectName())
	require.Nil(t, c.route())

	unlock()
	c.WaitEmpty()
}

func (s *gatewayScenario) neverDangled(t *testing.T) {
	s.stays.For(t).Until("the history to be complete", func() bool {
		_, routesMade, left := s.history.replay()
		return routesMade == 3 && left == 0
	})
	dangling, _, _ := s.history.replay()
	require.Empty(t, dangling)
}
