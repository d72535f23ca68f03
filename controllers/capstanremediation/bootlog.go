package capstanremediation

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;create;patch

const (
	maxBootLogBytes = 256 << 10
	// occasionAnnotation, on the Secret, says for which state of which preservation the log was fetched.
	occasionAnnotation = "capstan.cluster.x-k8s.io/boot-log-for"
	bootLogFailedEvent = "BootLogUnavailable"
)

// reconcileBootLog stores the VM's serial log when a preservation starts, and again when its state or expiry changes.
// Nothing else depends on it, so a failure is only an Event, and the time of the next try.
func (r *machineReconciler) reconcileBootLog(ctx context.Context, s snapshot) ctrl.Result {
	if s.infra.Spec.BootDiagnostics == infrav1.BootDiagnosticsDisabled {
		return ctrl.Result{}
	}
	state, err := r.tryBootLog(ctx, s)
	if state == azure.Failed {
		r.Recorder.Eventf(s.infra, corev1.EventTypeWarning, bootLogFailedEvent, "Could not store the boot log: %v", err)
	}
	return ctrl.Result{RequeueAfter: azure.NextTry(err)}
}

func (r *machineReconciler) tryBootLog(ctx context.Context, s snapshot) (azure.WriteState, error) {
	acct, err := r.Accounts.For(ctx, s.cluster.Namespace, s.cluster.Name)
	if err != nil {
		return azure.Failed, err
	}
	vms, err := compute.For(acct.Session)
	if err != nil {
		return azure.Failed, err
	}
	vmName := compute.VMName(s.infra.Name)
	occasion := fmt.Sprintf("%s, until %s", map[bool]string{false: "healthy", true: "failed"}[s.record.Failed],
		s.machine.Annotations[infrav1.PreserveUntilAnnotation])
	return vms.TryBootLog(acct.ResourceGroup, vmName, occasion, func() error {
		return r.storeBootLog(ctx, s, occasion, func() ([]byte, error) {
			return vms.BootLog(ctx, acct.ResourceGroup, vmName, acct.OwnerTag, maxBootLogBytes)
		})
	})
}

func (r *machineReconciler) storeBootLog(ctx context.Context, s snapshot, occasion string, fetch func() ([]byte, error)) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.infra.Namespace, Name: compute.VMName(s.infra.Name) + "-boot-log"}}
	_, err := controllerutil.CreateOrPatch(ctx, r.Client, secret, func() error {
		if secret.ResourceVersion != "" && !util.IsOwnedByObject(secret, s.infra, infrav1.GroupVersion.WithKind(infrav1.CapstanMachineKind).GroupKind()) {
			return errors.New("a Secret named " + secret.Name + " exists and is not this machine's")
		}
		if secret.Annotations[occasionAnnotation] == occasion {
			return nil
		}
		log, err := fetch()
		if err != nil {
			return err
		}
		if len(log) == 0 {
			return errors.New("the VM has written nothing to its console yet")
		}
		secret.Data = map[string][]byte{infrav1.BootLogKey: log}
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, occasionAnnotation, occasion)
		metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterv1.ClusterNameLabel, s.cluster.Name)
		return errors.Join(
			controllerutil.SetOwnerReference(s.infra, secret, r.Client.Scheme()),
			controllerutil.SetOwnerReference(s.machine, secret, r.Client.Scheme()))
	})
	if err == nil {
		s.infra.Status.Preservation.BootLogSecretName = secret.Name
	}
	return err
}
