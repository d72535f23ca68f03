package capstanmachineset

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/placement"
)

// publishCapacity describes a machine of the size that the shape last had, so it needs neither a machine nor the
// template. The set works without it, so a failed read is no error. It reports whether that is worth another try soon.
func (r *Reconciler) publishCapacity(ctx context.Context, s *scope) (retry bool) {
	status, size := &s.Object.Status, s.Object.Annotations[infrav1.VMSizeAnnotation]
	switch shape := s.want.Shape; {
	case shape != nil && !strings.EqualFold(shape.VMSize, size):
		size, status.Capacity, status.NodeInfo = shape.VMSize, nil, infrav1.MachineNodeInfo{}
		metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, infrav1.VMSizeAnnotation, size)
	case len(status.Capacity) > 0:
		return false
	case size == "" && len(s.machines.Members) > 0:
		size = s.machines.Members[0].Infra.Spec.VMSize
	case size == "":
		return false
	}
	acct, err := r.account(ctx, s)
	if err == nil {
		status.Capacity, status.NodeInfo, err = placement.Capacity(ctx, acct, size, corev1.Linux)
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).V(2).Info("Could not read what a machine offers", "cause", err.Error())
	}
	return azure.IsThrottled(err) || azure.Is(err, azure.Unavailable)
}
