//go:build e2e

package e2e

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/capstan-provider/capstan/internal/gateway"
	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/netns"
)

func init() { netns.Enter() }

// startTraefik runs Traefik where the load balancers' private addresses exist. An EndpointSlice cannot hold a loopback address.
func startTraefik(t *testing.T, s *harness.Sandbox, loadBalancers ...string) *netns.Namespace {
	t.Helper()
	install := exec.CommandContext(t.Context(), "go", "run", "./test/tools", "install", "traefik")
	install.Dir = harness.Root()
	output, err := install.CombinedOutput()
	require.NoError(t, err, string(output))

	management, err := clientcmd.BuildConfigFromFlags("", s.Env["KUBECONFIG"])
	require.NoError(t, err)
	apiServer := strings.TrimPrefix(management.Host, "https://")
	reaches := map[string]func() (net.Conn, error){apiServer: func() (net.Conn, error) { return net.Dial("tcp", apiServer) }}
	for _, address := range loadBalancers {
		reaches[address] = func() (net.Conn, error) { return throughSandboxProxy(s, address) }
	}
	const entryPoint = "127.0.0.1:" + gatewayPort
	traefik, err := netns.Start(netns.Spec{
		Path: harness.Bin("traefik"),
		Args: []string{
			"--providers.kubernetesgateway", "--providers.providersthrottleduration=100ms", "--entrypoints.api.address=" + entryPoint,
			"--global.checknewversion=false", "--global.sendanonymoususage=false", "--log.level=INFO",
		},
		Env:     []string{"KUBECONFIG=" + s.Env["KUBECONFIG"]},
		LogFile: filepath.Join(s.Dir, "logs", "traefik.log"),
		Serves:  entryPoint,
		Reaches: reaches,
	})
	require.NoError(t, err)
	return traefik
}

func throughSandboxProxy(s *harness.Sandbox, address string) (net.Conn, error) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.Env["SIM_PROXY_URL"], "http://"))
	if err != nil {
		return nil, err
	}
	_, _ = fmt.Fprintf(conn, "CONNECT %[1]s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", address)
	// The client speaks first in TLS, so the reader cannot take more than the response.
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // The body is the tunnel.
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// askThroughGateway returns a call that lists a cluster's Nodes over a new connection to Traefik,
// with the kubeconfig that Cluster API made. So host name, certificate and client certificate all count.
func askThroughGateway(w *harness.World, traefik *netns.Namespace) func() error {
	config, err := clientcmd.RESTConfigFromKubeConfig(harness.Get[corev1.Secret](w, "-kubeconfig").Data["value"])
	require.NoError(w.T, err)
	tlsConfig, err := rest.TLSConfigFor(config)
	require.NoError(w.T, err)
	httpClient := &http.Client{Timeout: harness.Patience, Transport: &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return traefik.Dial() },
		TLSClientConfig:   tlsConfig,
		DisableKeepAlives: true,
	}}
	clientset, err := kubernetes.NewForConfigAndClient(config, httpClient)
	require.NoError(w.T, err)
	return func() error {
		nodes := &corev1.NodeList{}
		err := clientset.CoreV1().RESTClient().Get().Resource("nodes").MaxRetries(0).Do(w.Ctx).Into(nodes)
		if err == nil && (len(nodes.Items) == 0 || !strings.HasPrefix(nodes.Items[0].Name, w.Name)) {
			err = fmt.Errorf("the answer holds no Node of %s", w.Name)
		}
		return err
	}
}

// gatewayHistory is every creation and deletion of a published object.
type gatewayHistory struct {
	mu     sync.Mutex
	events []gatewayEvent
}

type gatewayEvent struct {
	// revision is etcd's, which orders the events of all kinds.
	revision   int
	kind, name string
	exists     bool
}

// recordGatewayHistory must begin before any object is published.
func recordGatewayHistory(ctx context.Context, w *harness.World, lost func(error)) *gatewayHistory {
	history := &gatewayHistory{}
	for kind, list := range map[string]client.ObjectList{
		"Service": &corev1.ServiceList{}, "EndpointSlice": &discoveryv1.EndpointSliceList{},
		"ReferenceGrant": &gatewayv1.ReferenceGrantList{}, "TLSRoute": &gatewayv1.TLSRouteList{},
	} {
		w.Follow(ctx, list, func(change watch.EventType, object client.Object) {
			if change != watch.Modified {
				revision, _ := strconv.Atoi(object.GetResourceVersion())
				history.mu.Lock()
				defer history.mu.Unlock()
				history.events = append(history.events, gatewayEvent{revision, kind, object.GetName(), change == watch.Added})
			}
		}, lost, client.HasLabels{gateway.Label})
	}
	return history
}

// replay returns each moment at which a route lacked a backend, how many routes were made, and how many objects are left.
func (h *gatewayHistory) replay() (dangling []string, routesMade, left int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	slices.SortFunc(h.events, func(a, b gatewayEvent) int { return cmp.Compare(a.revision, b.revision) })
	existing := map[string]bool{}
	for _, event := range h.events {
		if existing[event.kind+event.name] = true; !event.exists {
			delete(existing, event.kind+event.name)
		} else if event.kind == "TLSRoute" {
			routesMade++
		}
		for _, backend := range []string{"Service", "EndpointSlice", "ReferenceGrant"} {
			if existing["TLSRoute"+event.name] && !existing[backend+event.name] {
				dangling = append(dangling, fmt.Sprintf("%s had no %s at revision %d", event.name, backend, event.revision))
			}
		}
	}
	return dangling, routesMade, len(existing)
}
