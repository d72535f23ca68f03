package capstanmachine

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/workload"
)

const (
	// timeToJoin is what a token must have left. Cluster API's last 15 minutes, and it renews one when less than
	// half of that is left, so a wait for this much always ends.
	timeToJoin = 5 * time.Minute

	// joinTokenAnnotation holds the public half of the token that a VM was sent with, until the VM has run.
	joinTokenAnnotation = "capstan.cluster.x-k8s.io/join-token-id"
)

// joinTokenID is empty for bootstrap data that founds a cluster, and for that of a provider other than kubeadm.
func joinTokenID(s *scope, bootstrap *corev1.Secret) string {
	owner := metav1.GetControllerOf(bootstrap)
	founder := s.controlPlane() && !ptr.Deref(s.Cluster.Status.Initialization.ControlPlaneInitialized, false)
	if founder || (owner != nil && owner.Kind != "KubeadmConfig") {
		return ""
	}
	return workload.JoinTokenID(bootstrap.Data["value"])
}

// awaitJoinToken holds back a new VM that could not join. Tokens lapse while Cluster API is paused or down,
// and its bootstrap controller renews them only a moment after this one has resumed.
func (r *Reconciler) awaitJoinToken(ctx context.Context, s *scope, bootstrap *corev1.Secret) error {
	id := joinTokenID(s, bootstrap)
	if id == "" {
		return nil
	}
	switch lasts, err := r.Clusters.TokenLasts(ctx, s.Cluster, id, timeToJoin); {
	case err != nil:
		return controller.Waitingf(infrav1.VMWaitingForJoinTokenReason, "Waiting to check the join token in bootstrap Secret %s: %v", bootstrap.Name, err)
	case lasts:
		metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, joinTokenAnnotation, id)
		return nil
	case s.inSet():
		return controller.Waitingf(infrav1.VMWaitingForJoinTokenReason,
			"The join token in bootstrap Secret %s has expired or is about to. Waiting for Cluster API to renew it", bootstrap.Name)
	default:
		return controller.Waitingf(infrav1.VMWaitingForJoinTokenReason,
			"The join token in bootstrap Secret %s has expired or is about to. Cluster API extends a Machine's token only while it exists: "+
				"if this lasts, delete the Machine to replace it", bootstrap.Name)
	}
}

// checkSentToken holds back the retry of a failed VM, which keeps the bootstrap data that it was first sent with.
func (r *Reconciler) checkSentToken(ctx context.Context, s *scope, failure string) error {
	id := s.Object.Annotations[joinTokenAnnotation]
	if id == "" {
		return nil
	}
	switch lasts, err := r.Clusters.TokenLasts(ctx, s.Cluster, id, timeToJoin); {
	case err != nil:
		return controller.Waitingf(infrav1.VMFailedReason, "The VM is not retried until its join token can be checked, since %v. Azure failed to provision it: %s", err, failure)
	case !lasts:
		metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, infrav1.JoinTokenLapsedAnnotation, "true")
		return controller.Waitingf(infrav1.VMFailedReason,
			"The VM is not retried, since its join token has expired or is about to: delete the Machine to replace it. Azure failed to provision it: %s", failure)
	default:
		delete(s.Object.Annotations, infrav1.JoinTokenLapsedAnnotation)
		return nil
	}
}
