// Package gateway publishes the API servers of CapstanClusters whose apiServer.type is Gateway.
// It has its own queue and finalizer, so that a gateway's trouble never holds up work in Azure.
package gateway

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/network"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/gateway"
)

const whyNoMove = "This cluster's endpoint belongs to this management cluster's gateway, so clusterctl move is blocked"

// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=tlsroutes;referencegrants,verbs=get;list;watch;create;update;delete

type scope = controller.Scope[*infrav1.CapstanCluster]

// Reconciler is a second controller of CapstanClusters.
type Reconciler struct {
	*controller.Frame
	Recorder record.EventRecorder
	Gateway  gateway.Settings
	// WatchNamespace, if set, is the only namespace whose clusters are reconciled.
	WatchNamespace string

	publisher gateway.Publisher
	// watchRoutes starts watching the Gateway API kinds, if they have been installed since it was last called.
	watchRoutes func() error
}

// Reconcile keeps one cluster's route, or removes what a vanished CapstanCluster left behind.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if err := r.watchRoutes(); err != nil {
		return ctrl.Result{}, err
	}
	found, err := r.Client.Find(ctx, request.NamespacedName, &infrav1.CapstanCluster{})
	if err != nil {
		return ctrl.Result{}, err
	}
	if found {
		return controller.Run(ctx, r.Frame, request, &infrav1.CapstanCluster{}, r.reconcile)
	}
	published, err := r.publisher.Observe(ctx, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, published.Delete(ctx)
}

func usesGateway(cluster *infrav1.CapstanCluster) bool {
	return cluster.Spec.APIServer != nil && cluster.Spec.APIServer.Type == infrav1.APIServerGateway
}

func (r *Reconciler) reconcile(ctx context.Context, s *scope) (ctrl.Result, error) {
	// Of a cluster that was handed over to another system, only the removal of the route is still ours.
	leaving := s.Deleting() && controllerutil.ContainsFinalizer(s.Object, infrav1.GatewayFinalizer)
	if !usesGateway(s.Object) || (s.Object.ExternallyManaged() && !leaving) {
		return ctrl.Result{}, nil
	}
	metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, clusterctlv1.BlockMoveAnnotation, whyNoMove)
	if err := s.AddFinalizer(ctx, infrav1.GatewayFinalizer); err != nil {
		return ctrl.Result{}, err
	}
	ready, err := r.converge(ctx, s)
	if err != nil {
		err = explain(err)
		ready = controller.Failed(infrav1.GatewayRouteReadyCondition, err)
	}
	r.announce(ctx, s.Object, ready)
	conditions.Set(s.Object, ready)
	return r.Resync(), err
}

func (r *Reconciler) converge(ctx context.Context, s *scope) (metav1.Condition, error) {
	published, err := r.publisher.Observe(ctx, client.ObjectKeyFromObject(s.Object))
	if err != nil {
		return metav1.Condition{}, err
	}
	deleting, err := r.isDeleting(ctx, s, published)
	if err != nil {
		return metav1.Condition{}, err
	}
	if deleting {
		return r.reconcileDelete(ctx, s, published)
	}
	want, err := r.publication(s)
	if err != nil {
		// Whatever was published earlier stays, but must not be left dangling.
		return metav1.Condition{}, errors.Join(err, published.DeleteTerminating(ctx), published.DeleteDanglingRoute(ctx))
	}
	s.Object.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: want.Host, Port: r.Gateway.Port}
	route, err := published.Publish(ctx, want)
	if err != nil {
		return metav1.Condition{}, err
	}
	return routeReady(route, r.Gateway.NamespacedName), nil
}

// isDeleting also looks at the namespace, whose deletion may reach the Service before it reaches the Cluster.
func (r *Reconciler) isDeleting(ctx context.Context, s *scope, published *gateway.Published) (bool, error) {
	if s.Deleting() || s.ClusterDeleting() {
		return true, nil
	}
	if !published.Terminating() {
		return false, nil
	}
	return r.Client.AnyDeleting(ctx, controller.Namespace(s.Object))
}

// reconcileDelete keeps the API server reachable for as long as it has machines, unless that has become
// the job of another CapstanCluster.
func (r *Reconciler) reconcileDelete(ctx context.Context, s *scope, published *gateway.Published) (metav1.Condition, error) {
	machines := &infrav1.CapstanMachineList{}
	err := r.Client.List(ctx, machines, client.InNamespace(s.Object.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: controller.ClusterName(s.Object)},
		client.HasLabels{clusterv1.MachineControlPlaneLabel})
	if err != nil {
		return metav1.Condition{}, fmt.Errorf("listing control plane machines: %w", err)
	}
	replaced := s.Cluster != nil && s.Cluster.Spec.InfrastructureRef.Name != s.Object.Name
	if len(machines.Items) > 0 && !replaced {
		return deleting("The route and its Service stay until the control plane machines are gone"), published.DeleteDanglingRoute(ctx)
	}
	if err := published.Delete(ctx); err != nil {
		return metav1.Condition{}, err
	}
	if s.Deleting() {
		controllerutil.RemoveFinalizer(s.Object, infrav1.GatewayFinalizer)
	}
	return deleting("The route and its Service are gone"), nil
}

// publication takes the host name from the manager's flags and the Cluster's own name, never from a spec.
func (r *Reconciler) publication(s *scope) (gateway.Publication, error) {
	settings, cluster := r.Gateway, s.Object
	if settings.Name == "" {
		return gateway.Publication{}, controller.Problemf(infrav1.GatewayNotConfiguredReason,
			"apiServer.type is Gateway, but the manager has no gateway: an administrator must set --gateway, --gateway-port and --gateway-domain")
	}
	if s.Cluster == nil || s.Cluster.Spec.InfrastructureRef.Name != cluster.Name {
		return gateway.Publication{}, controller.Waitingf(infrav1.WaitingForClusterReason,
			"Waiting for a Cluster whose infrastructureRef names this CapstanCluster")
	}
	host, err := gateway.Host(client.ObjectKeyFromObject(s.Cluster), settings.Domain)
	if err != nil {
		return gateway.Publication{}, controller.Problemf(infrav1.GatewayEndpointInvalidReason, "%v; give the Cluster a shorter name", err)
	}
	endpoint := clusterv1.APIEndpoint{Host: host, Port: settings.Port}
	for _, set := range []clusterv1.APIEndpoint{cluster.Spec.ControlPlaneEndpoint, s.Cluster.Spec.ControlPlaneEndpoint} {
		if !set.IsZero() && set != endpoint {
			return gateway.Publication{}, controller.Problemf(infrav1.GatewayEndpointInvalidReason,
				"controlPlaneEndpoint is %s, but the gateway serves this cluster only as %s: leave controlPlaneEndpoint unset", set.String(), endpoint.String())
		}
	}
	if cluster.Status.Network.APIServerIP == "" {
		return gateway.Publication{}, controller.Waitingf(infrav1.RoutePendingReason, "Waiting for the internal load balancer's address")
	}
	return gateway.Publication{
		Owner: client.ObjectKeyFromObject(cluster),
		Host:  host,
		IP:    cluster.Status.Network.APIServerIP,
		Port:  network.PortsOf(cluster).Frontend,
	}, nil
}
