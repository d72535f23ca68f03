package akscontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// maxPasswordLength is AKS's limit, in characters.
const maxPasswordLength = 123

// windowsPassword returns zero for a cluster without Windows. Its Secret is not watched, so a missing one is polled for.
func (r *Reconciler) windowsPassword(ctx context.Context, controlPlane *infrav1.AKSControlPlane, ownerTag string) (aks.Password, error) {
	ref, secret := controlPlane.Spec.Windows.AdminPasswordSecretRef, &corev1.Secret{}
	if ref.Name == "" {
		return aks.Password{}, nil
	}
	err := r.Client.Get(ctx, client.ObjectKey{Namespace: controlPlane.Namespace, Name: ref.Name}, secret)
	key := cmp.Or(ref.Key, "password")
	switch text := secret.Data[key]; {
	case client.IgnoreNotFound(err) != nil:
		return aks.Password{}, fmt.Errorf("reading Secret %s: %w", ref.Name, err)
	case err != nil:
		return aks.Password{}, controller.Waitingf(infrav1.WindowsPasswordUnavailableReason, "Secret %s, which spec.windows names, does not exist", ref.Name)
	case len(text) == 0 || !utf8.Valid(text) || utf8.RuneCount(text) > maxPasswordLength:
		return aks.Password{}, controller.Waitingf(infrav1.WindowsPasswordUnavailableReason,
			"Secret %s needs the key %s, with a password of at most %d characters", ref.Name, key, maxPasswordLength)
	default:
		return aks.NewPassword(string(text), ownerTag)
	}
}
