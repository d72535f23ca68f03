package akscontrolplane

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// tokenRenewer replaces the Entra token in a kubeconfig before it expires, and says when a credential has expired all
// the same. It is a controller of its own and never calls Resource Manager, so that neither throttling nor a failing
// update can make it late.
type tokenRenewer struct {
	*controller.Frame
	Accounts account.Resolver
}

// Reconcile renews one cluster's token if that is due.
func (t *tokenRenewer) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, t.Frame, request, &infrav1.AKSControlPlane{}, t.reconcile)
}

func (t *tokenRenewer) reconcile(ctx context.Context, s *scope) (ctrl.Result, error) {
	if !isControlPlaneOf(s.Cluster, s.Object) {
		return ctrl.Result{}, nil
	}
	stored, err := readSecret(ctx, t.Accounts.Secrets, s.Cluster)
	if err == nil && !kubeconfigIn(stored).usable(t.Clock.Now()) && conditions.IsTrue(s.Object, infrav1.KubeconfigReadyCondition) {
		// The cache may lack the Secret that made it true.
		stored, err = readSecret(ctx, t.Client.Live, s.Cluster)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	current := kubeconfigIn(stored)
	if current.hasToken() && !s.ClusterDeleting() {
		var renewed kubeconfig
		if renewed, err = t.renew(ctx, s.Cluster, current); err == nil && renewed != current {
			err = writeSecret(ctx, t.Client, s.Cluster, stored, renewed)
		}
		if err == nil {
			current = renewed
		}
	}
	if apierrors.IsConflict(err) {
		return ctrl.Result{}, err
	}
	now := t.Clock.Now()
	setKubeconfigReady(s, current, now, err)
	if !current.usable(now) {
		return t.Resync(), err
	}

	// The work queue's back-off could pass over the moment of expiry.
	next := ctrl.Result{RequeueAfter: current.expires.Sub(now)}
	if current.hasToken() {
		next.RequeueAfter = min(next.RequeueAfter, nextRenewal(current, now))
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not renew the kubeconfig's token")
		next = util.LowestNonZeroResult(next, t.SlowPoll())
	}
	return util.LowestNonZeroResult(next, t.Resync()), nil
}

// renew gets a token if the current one is halfway through its life, or is that of another identity than the cluster has now.
func (t *tokenRenewer) renew(ctx context.Context, cluster *clusterv1.Cluster, current kubeconfig) (kubeconfig, error) {
	acct, err := t.Accounts.For(ctx, cluster.Namespace, cluster.Name)
	if err != nil || (current.principal == acct.Principal() && t.Clock.Now().Before(current.renewAt())) {
		return current, err
	}
	azureClient, err := aks.For(acct.Session)
	if err != nil {
		return current, err
	}
	token, expires, err := azureClient.EntraToken(ctx)
	if err != nil {
		return current, fmt.Errorf("renewing the kubeconfig's token: %w", err)
	}
	current = current.withToken(token, t.Clock.Now(), expires)
	current.principal = acct.Principal()
	return current, nil
}

// nextRenewal halves the time left, since the SDK hands out its cached token until shortly before it expires.
func nextRenewal(k kubeconfig, now time.Time) time.Duration {
	if now.Before(k.renewAt()) {
		return k.renewAt().Sub(now)
	}
	return max(k.expires.Sub(now)/2, time.Second)
}

// setKubeconfigReady leaves it to the main controller to say why a cluster has no kubeconfig.
func setKubeconfigReady(s *scope, held kubeconfig, now time.Time, renewalErr error) {
	switch {
	case held.usable(now) && !conditions.Has(s.Object, infrav1.KubeconfigReadyCondition):
		// The main controller is about to save it, and a write from here would cost it that pass.
	case held.usable(now):
		conditions.Set(s.Object, held.ready())
	case held.expired(now):
		conditions.Set(s.Object, held.lapsed(renewalErr))
	case conditions.IsTrue(s.Object, infrav1.KubeconfigReadyCondition) && !s.ClusterDeleting():
		conditions.Set(s.Object, controller.False(infrav1.KubeconfigReadyCondition, infrav1.KubeconfigMissingReason,
			"The kubeconfig Secret is missing, or holds no credential that Capstan wrote"))
	}
}

func (k kubeconfig) ready() metav1.Condition {
	return controller.True(infrav1.KubeconfigReadyCondition, infrav1.AvailableReason, "It holds "+k.describe())
}

func (k kubeconfig) lapsed(cause error) metav1.Condition {
	message := fmt.Sprintf("It holds %s, which expired at %s", k.describe(), k.expires.UTC().Format(time.RFC3339))
	if cause != nil {
		message += ": " + cause.Error()
	}
	return controller.False(infrav1.KubeconfigReadyCondition, infrav1.KubeconfigExpiredReason, message)
}
