package gateway

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/gateway"
	"github.com/capstan-provider/capstan/internal/manager"
	"github.com/capstan-provider/capstan/test/eventtest"
)

// rig runs the reconciler by hand against an in-memory API server. Each namespace has a cluster named prod.
type rig struct {
	*testing.T
	*Reconciler
	api      client.Client
	recorder *record.FakeRecorder
}

func newRig(t *testing.T) *rig {
	api := fake.NewClientBuilder().WithScheme(manager.Scheme()).WithStatusSubresource(&infrav1.CapstanCluster{}).Build()
	recorder := record.NewFakeRecorder(10)
	frame := &controller.Frame{
		Client: controller.Client{Client: api, Live: api}, Clock: clock.RealClock{}, Settings: controller.Settings{SyncPeriod: time.Minute}, Secondary: true,
		Recorder: recorder,
	}
	return &rig{T: t, api: api, recorder: recorder, Reconciler: &Reconciler{
		Frame: frame, Recorder: recorder, Gateway: gateway.Settings{NamespacedName: shared, Port: 443, Domain: "example.com"},
		publisher: gateway.Publisher{Gateway: shared, Live: api, Writer: api}, watchRoutes: func() error { return nil },
	}}
}

func prodIn(namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: "prod", Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}
}

// publish makes a cluster with a control plane machine, whose route the gateway accepts.
func (r *rig) publish(namespace, address string) *infrav1.CapstanCluster {
	cluster, infra := &clusterv1.Cluster{ObjectMeta: prodIn(namespace)}, &infrav1.CapstanCluster{ObjectMeta: prodIn(namespace)}
	machine := &infrav1.CapstanMachine{ObjectMeta: prodIn(namespace)}
	cluster.Spec.InfrastructureRef.Name, infra.UID = infra.Name, types.UID(namespace)
	infra.Spec.APIServer = &infrav1.APIServer{Type: infrav1.APIServerGateway}
	machine.Labels[clusterv1.MachineControlPlaneLabel] = ""
	for _, object := range []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, cluster, infra, machine} {
		require.NoError(r, r.api.Create(r.Context(), object))
	}
	infra.Status.Network.APIServerIP = address
	require.NoError(r, r.api.Status().Update(r.Context(), infra))
	r.pass(infra)

	route := &gatewayv1.TLSRoute{}
	require.True(r, r.has(infra, shared.Namespace, route))
	route.Status.Parents = []gatewayv1.RouteParentStatus{{
		ParentRef:  route.Spec.ParentRefs[0],
		Conditions: []metav1.Condition{{Type: "Accepted", Status: "True"}, {Type: "ResolvedRefs", Status: "True"}},
	}}
	require.NoError(r, r.api.Update(r.Context(), route))
	r.pass(infra)
	return infra
}

// pass reconciles once, and reads the CapstanCluster again if it still exists.
func (r *rig) pass(infra *infrav1.CapstanCluster) {
	_, err := r.Reconcile(r.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(infra)})
	require.NoError(r, err)
	require.NoError(r, client.IgnoreNotFound(r.api.Get(r.Context(), client.ObjectKeyFromObject(infra), infra)))
}

// has reads one of the objects that publish a cluster.
func (r *rig) has(infra *infrav1.CapstanCluster, namespace string, into client.Object) bool {
	err := r.api.Get(r.Context(), client.ObjectKey{Namespace: namespace, Name: gateway.Name(client.ObjectKeyFromObject(infra))}, into)
	require.NoError(r, client.IgnoreNotFound(err))
	return err == nil
}

func (r *rig) requirePublished(infra *infrav1.CapstanCluster, published bool) {
	r.Helper()
	require.Equal(r, published, r.has(infra, shared.Namespace, &gatewayv1.TLSRoute{}), "the route")
	require.Equal(r, published, r.has(infra, infra.Namespace, &corev1.Service{}), "the Service")
}

func (r *rig) events() string { return eventtest.Take(r.recorder) }

func TestADeletedCapstanClusterStaysPublishedUntil(t *testing.T) {
	for name, release := range map[string]func(*rig, *infrav1.CapstanCluster) error{
		"its control plane machines are gone": func(r *rig, infra *infrav1.CapstanCluster) error {
			return r.api.Delete(r.Context(), &infrav1.CapstanMachine{ObjectMeta: prodIn(infra.Namespace)})
		},
		"its finalizers are removed by hand": func(r *rig, infra *infrav1.CapstanCluster) error {
			infra.Finalizers = nil
			return r.api.Update(r.Context(), infra)
		},
		"its Cluster names another": func(r *rig, infra *infrav1.CapstanCluster) error {
			cluster := &clusterv1.Cluster{}
			require.NoError(r, r.api.Get(r.Context(), client.ObjectKeyFromObject(infra), cluster))
			cluster.Spec.InfrastructureRef.Name = "renamed"
			return r.api.Update(r.Context(), cluster)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			infra, other := r.publish("team", "10.1.0.4"), r.publish("bank", "10.2.0.4")
			require.NoError(t, r.api.Delete(t.Context(), infra))
			r.pass(infra)
			r.requirePublished(infra, true)

			require.NoError(t, release(r, infra))
			r.pass(infra)
			r.requirePublished(infra, false)
			require.True(t, apierrors.IsNotFound(r.api.Get(t.Context(), client.ObjectKeyFromObject(infra), infra)))
			r.requirePublished(other, true)
		})
	}
}

func TestASecondClusterAtOneAddressIsWarned(t *testing.T) {
	r := newRig(t)
	r.publish("team", "10.1.0.4")
	r.publish("bank", "10.2.0.4")
	require.NotContains(t, r.events(), "Warning")

	r.publish("shop", "10.1.0.4")
	warning := r.events()
	require.Regexp(t, "Warning GatewayAddressShared .*10.1.0.4.*cidrBlock", warning)
	require.NotContains(t, warning, "team", "one tenant must not learn another's name")
}

func TestTheRouteLeadsToTheLoadBalancersPort(t *testing.T) {
	r := newRig(t)
	infra, service := r.publish("team", "10.1.0.4"), &corev1.Service{}
	infra.Annotations[infrav1.APIServerPortsAnnotation] = "8443:6443"
	require.NoError(t, r.api.Update(t.Context(), infra))
	r.pass(infra)
	require.True(t, r.has(infra, infra.Namespace, service))
	require.EqualValues(t, 8443, service.Spec.Ports[0].Port)
	require.EqualValues(t, 443, infra.Spec.ControlPlaneEndpoint.Port, "the endpoint's is the gateway's")
}

func TestAnExternallyManagedClusterIsNotPublished(t *testing.T) {
	r := newRig(t)
	infra := &infrav1.CapstanCluster{ObjectMeta: prodIn("team"), Spec: infrav1.CapstanClusterSpec{APIServer: &infrav1.APIServer{Type: infrav1.APIServerGateway}}}
	infra.Annotations = map[string]string{clusterv1.ManagedByAnnotation: "terraform"}
	require.NoError(t, r.api.Create(t.Context(), infra))
	version := infra.ResourceVersion
	r.pass(infra)
	require.Equal(t, version, infra.ResourceVersion)
}

func TestAManagerLeavesTheRouteOfAnothersClusterAlone(t *testing.T) {
	r := newRig(t)
	infra, cluster, route := r.publish("shop", "10.0.0.4"), &clusterv1.Cluster{}, &gatewayv1.TLSRoute{}
	require.NoError(t, r.api.Get(t.Context(), client.ObjectKeyFromObject(infra), cluster))
	cluster.Labels[clusterv1.WatchLabel] = "green"
	require.NoError(t, r.api.Update(t.Context(), cluster))

	r.WatchFilter = "blue"
	r.pass(infra)
	r.requirePublished(infra, true)
	require.True(t, r.has(infra, shared.Namespace, route))
	require.NoError(t, r.api.Delete(t.Context(), route))
	r.pass(infra)
	require.False(t, r.has(infra, shared.Namespace, route), "blue made the route again")

	r.WatchFilter = "green"
	r.pass(infra)
	r.requirePublished(infra, true)
}
