package capstanremediation

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;create;patch

const (
	maxBootLogBytes = 256 << 10
	// occasionAnnotation, on the Secret, says for which state of which preservation the log was fetched.
	occasionAnnotation = "capstan.cluster.x-k8s.io/boot-log-for"
	bootLogFailedEvent = "BootLogUnavailable"
)

// keepBootLog stores the VM's serial log when a preservation starts, and again when its state or expiry changes.
// A failure is an Event and is tried again a sync period later; nothing else depends on it.
func (r *machineReconciler) keepBootLog(ctx context.Context, s subject) {
	key, now := client.ObjectKeyFromObject(s.infra), r.env.Clock.Now()
	stored, _ := r.bootLogRetries.Load(key)
	if retryAt, _ := stored.(time.Time); now.Before(retryAt) || s.infra.Spec.BootDiagnostics == infrav1.BootDiagnosticsDisabled {
		return
	}
	if err := r.storeBootLog(ctx, s); err != nil {
		r.bootLogRetries.Store(key, now.Add(r.env.SyncPeriod))
		r.env.Recorder.Eventf(s.infra, corev1.EventTypeWarning, bootLogFailedEvent, "Could not store the boot log: %v", err)
	}
}

func (r *machineReconciler) storeBootLog(ctx context.Context, s subject) error {
	vmName := compute.VMName(s.infra.Name)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.infra.Namespace, Name: vmName + "-boot-log"}}
	occasion := fmt.Sprintf("%s, until %s", map[bool]string{false: "healthy", true: "failed"}[s.record.Failed],
		s.machine.Annotations[infrav1.PreserveUntilAnnotation])

	_, err := controllerutil.CreateOrPatch(ctx, r.env.Client, secret, func() error {
		if secret.ResourceVersion != "" && controller.OwnerName(secret, infrav1.CapstanMachineKind) != s.infra.Name {
			return errors.New("a Secret named " + secret.Name + " exists and is not this machine's")
		}
		if secret.Annotations[occasionAnnotation] == occasion {
			return nil
		}
		log, err := r.fetchBootLog(ctx, s, vmName)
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
			controllerutil.SetOwnerReference(s.infra, secret, r.env.Client.Scheme()),
			controllerutil.SetOwnerReference(s.machine, secret, r.env.Client.Scheme()))
	})
	if err == nil {
		s.infra.Status.Preservation.BootLogSecretName = secret.Name
	}
	return err
}

func (r *machineReconciler) fetchBootLog(ctx context.Context, s subject, vmName string) ([]byte, error) {
	account, err := r.env.Account(ctx, s.cluster.Namespace, s.cluster.Name)
	if err != nil {
		return nil, err
	}
	vms, err := compute.For(account.Session)
	if err != nil {
		return nil, err
	}
	return vms.BootLog(ctx, account.ResourceGroup, vmName, account.Mark, maxBootLogBytes)
}
