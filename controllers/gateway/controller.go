// Package gateway publishes the API servers of CapstanClusters whose apiServer.type is Gateway.
// It has its own queue and finalizer, so that a gateway's trouble never holds up work in Azure.
package gateway

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/gateway"
)

const whyNoMove = "This cluster's endpoint belongs to this management cluster's gateway, so clusterctl move is blocked"

// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=tlsroutes;referencegrants,verbs=get;list;watch;create;update;delete

type pass = controller.Pass[*infrav1.CapstanCluster]

type reconciler struct {
	env       *controller.Env
	publisher gateway.Publisher
	// watchRoutes starts watching the Gateway API kinds, if they have been installed since it was last called.
	watchRoutes func() error
}

// Reconcile keeps one cluster's route, or removes what a vanished CapstanCluster left behind.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if err := r.watchRoutes(); err != nil {
		return ctrl.Result{}, err
	}
	found, err := r.env.Find(ctx, request.NamespacedName, &infrav1.CapstanCluster{})
	if err != nil {
		return ctrl.Result{}, err
	}
	if found {
		return controller.RunSecondary(ctx, r.env, request, &infrav1.CapstanCluster{}, r.reconcile)
	}
	published, err := r.publisher.Observe(ctx, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, published.Withdraw(ctx)
}

func usesGateway(cluster *infrav1.CapstanCluster) bool {
	return cluster.Spec.APIServer != nil && cluster.Spec.APIServer.Type == infrav1.APIServerGateway
}

func (r *reconciler) reconcile(ctx context.Context, p *pass) (ctrl.Result, error) {
	if !usesGateway(p.Object) {
		return ctrl.Result{}, nil
	}
	metav1.SetMetaDataAnnotation(&p.Object.ObjectMeta, clusterctlv1.BlockMoveAnnotation, whyNoMove)
	if err := p.AddFinalizer(ctx, infrav1.GatewayFinalizer); err != nil {
		return ctrl.Result{}, err
	}
	ready, err := r.converge(ctx, p)
	if err != nil {
		err = explain(err)
		ready = controller.Failed(infrav1.GatewayRouteReadyCondition, err)
	}
	r.announce(ctx, p.Object, ready)
	conditions.Set(p.Object, ready)
	return r.env.Rest(), err
}

func (r *reconciler) converge(ctx context.Context, p *pass) (metav1.Condition, error) {
	published, err := r.publisher.Observe(ctx, client.ObjectKeyFromObject(p.Object))
	if err != nil {
		return metav1.Condition{}, err
	}
	ending, err := r.isEnding(ctx, p, published)
	if err != nil {
		return metav1.Condition{}, err
	}
	if ending {
		return r.withdraw(ctx, p, published)
	}
	want, err := r.publication(p)
	if err != nil {
		// Whatever was published earlier stays, but must not be left dangling.
		return metav1.Condition{}, errors.Join(err, published.Yield(ctx), published.Hold(ctx))
	}
	p.Object.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: want.Host, Port: r.env.Gateway.Port}
	route, err := published.Publish(ctx, want)
	if err != nil {
		return metav1.Condition{}, err
	}
	return routeReady(route, r.env.Gateway.NamespacedName), nil
}

// isEnding also looks at the namespace, whose deletion may reach the Service before it reaches the Cluster.
func (r *reconciler) isEnding(ctx context.Context, p *pass, published *gateway.Published) (bool, error) {
	if p.Deleting() || p.ClusterDeleting() {
		return true, nil
	}
	if !published.Terminating() {
		return false, nil
	}
	namespace := &corev1.Namespace{}
	if err := r.env.Live.Get(ctx, client.ObjectKey{Name: p.Object.Namespace}, namespace); err != nil {
		return false, fmt.Errorf("reading namespace %s: %w", p.Object.Namespace, err)
	}
	return namespace.DeletionTimestamp != nil, nil
}

// withdraw keeps the API server reachable for as long as it has machines, unless that has become
// the job of another CapstanCluster.
func (r *reconciler) withdraw(ctx context.Context, p *pass, published *gateway.Published) (metav1.Condition, error) {
	machines := &infrav1.CapstanMachineList{}
	err := r.env.Client.List(ctx, machines, client.InNamespace(p.Object.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: controller.ClusterName(p.Object)},
		client.HasLabels{clusterv1.MachineControlPlaneLabel})
	if err != nil {
		return metav1.Condition{}, fmt.Errorf("listing control plane machines: %w", err)
	}
	replaced := p.Cluster != nil && p.Cluster.Spec.InfrastructureRef.Name != p.Object.Name
	if len(machines.Items) > 0 && !replaced {
		return deleting("The route and its Service stay until the control plane machines are gone"), published.Hold(ctx)
	}
	if err := published.Withdraw(ctx); err != nil {
		return metav1.Condition{}, err
	}
	if p.Deleting() {
		controllerutil.RemoveFinalizer(p.Object, infrav1.GatewayFinalizer)
	}
	return deleting("The route and its Service are gone"), nil
}

// publication takes the host name from the manager's flags and the Cluster's own name, never from a spec.
func (r *reconciler) publication(p *pass) (gateway.Publication, error) {
	settings, cluster := r.env.Gateway, p.Object
	if settings.Name == "" {
		return gateway.Publication{}, controller.Problemf(infrav1.GatewayNotConfiguredReason,
			"apiServer.type is Gateway, but the manager has no gateway: an administrator must set --gateway, --gateway-port and --gateway-domain")
	}
	if p.Cluster == nil || p.Cluster.Spec.InfrastructureRef.Name != cluster.Name {
		return gateway.Publication{}, controller.Waitingf(infrav1.WaitingForClusterReason,
			"Waiting for a Cluster whose infrastructureRef names this CapstanCluster")
	}
	host, err := gateway.Host(client.ObjectKeyFromObject(p.Cluster), settings.Domain)
	if err != nil {
		return gateway.Publication{}, controller.Problemf(infrav1.GatewayEndpointInvalidReason, "%v; give the Cluster a shorter name", err)
	}
	endpoint := clusterv1.APIEndpoint{Host: host, Port: settings.Port}
	for _, set := range []clusterv1.APIEndpoint{cluster.Spec.ControlPlaneEndpoint, p.Cluster.Spec.ControlPlaneEndpoint} {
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
		Port:  cluster.Spec.APIServer.FrontendPort(),
	}, nil
}
