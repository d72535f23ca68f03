package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/gateway"
)

const addressSharedEvent = "GatewayAddressShared"

// routeReady reports the gateway's answer to the route as it is now. An answer to an earlier generation is none.
func routeReady(route *gatewayv1.TLSRoute, parent types.NamespacedName) metav1.Condition {
	var answers []metav1.Condition
	for _, status := range route.Status.Parents {
		if string(status.ParentRef.Name) == parent.Name {
			answers = status.Conditions
		}
	}
	for _, question := range []gatewayv1.RouteConditionType{gatewayv1.RouteConditionAccepted, gatewayv1.RouteConditionResolvedRefs} {
		answer := meta.FindStatusCondition(answers, string(question))
		switch {
		case answer == nil || answer.ObservedGeneration < route.Generation || answer.Status == metav1.ConditionUnknown:
			return controller.False(infrav1.GatewayRouteReadyCondition, infrav1.RoutePendingReason,
				fmt.Sprintf("Waiting for Gateway %s to accept TLSRoute %s", parent, route.Name))
		case answer.Status == metav1.ConditionFalse:
			return controller.False(infrav1.GatewayRouteReadyCondition, infrav1.RouteRefusedReason,
				fmt.Sprintf("Gateway %s refused TLSRoute %s: %s: %s", parent, route.Name, answer.Reason, answer.Message))
		}
	}
	return controller.True(infrav1.GatewayRouteReadyCondition, infrav1.RouteAcceptedReason, whyNoMove)
}

func deleting(message string) metav1.Condition {
	return controller.False(infrav1.GatewayRouteReadyCondition, infrav1.DeletingReason, message)
}

// explain gives the publisher's errors their condition reasons.
func explain(err error) error {
	if held, isHeld := errors.AsType[*gateway.StillThereError](err); isHeld {
		return controller.Waitingf(infrav1.RoutePendingReason, "%v", held)
	}
	if errors.Is(err, gateway.ErrNoGatewayAPI) {
		return controller.Waitingf(infrav1.GatewayAPIMissingReason, "apiServer.type is Gateway, but %v: install Gateway API 1.5 or later", err)
	}
	// A quota, an admission policy or a missing gateway namespace is no fault of the manager's.
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsNotFound(err) {
		return controller.Problemf(infrav1.RoutePendingReason, "%v", err)
	}
	return err
}

// announce records an Event when the gateway accepts the route.
func (r *Reconciler) announce(ctx context.Context, cluster *infrav1.CapstanCluster, ready metav1.Condition) {
	if ready.Reason != infrav1.RouteAcceptedReason || conditions.GetReason(cluster, ready.Type) == ready.Reason {
		return
	}
	r.Recorder.Event(cluster, corev1.EventTypeNormal, ready.Reason, "Published as "+cluster.Spec.ControlPlaneEndpoint.String())
	if r.sharesAddress(ctx, cluster) {
		r.Recorder.Eventf(cluster, corev1.EventTypeWarning, addressSharedEvent,
			"Another cluster behind the gateway also has the address %s, and the gateway can reach only one of them: "+
				"create this cluster again with a network.managed.cidrBlock of its own", cluster.Status.Network.APIServerIP)
	}
}

// sharesAddress finds the mistake of leaving two clusters on the default range. A gateway accepts both routes.
func (r *Reconciler) sharesAddress(ctx context.Context, cluster *infrav1.CapstanCluster) bool {
	all := &infrav1.CapstanClusterList{}
	if err := r.Client.List(ctx, all, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not compare the API server's address with other clusters'")
	}
	return slices.ContainsFunc(all.Items, func(other infrav1.CapstanCluster) bool {
		return usesGateway(&other) && client.ObjectKeyFromObject(&other) != client.ObjectKeyFromObject(cluster) &&
			other.Status.Network.APIServerIP == cluster.Status.Network.APIServerIP
	})
}
