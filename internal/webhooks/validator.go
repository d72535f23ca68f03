package webhooks

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// controllerManagers are the field managers under which controllers write fields that people write too: Cluster API's
// for a ClusterClass, and Capstan's for an autoscaled pool's replicas.
var controllerManagers = []string{"capi-topology", "capstan-live-count"}

// validator is the webhook of one kind. Only gate can refuse. What it lets through is reviewed.
type validator[T client.Object] struct {
	live client.Client
	kind T
	// gate may be nil.
	gate admission.Validator[T]
	// review gets a new object as both before and after.
	review func(r *review, ctx context.Context, before, after T)
	// routine, if set, reports a change of spec that calls for no review, such as one that controllers make.
	routine func(before, after T) bool
}

func reviewed[T client.Object](live client.Client, kind T, gate admission.Validator[T], check func(*review, context.Context, T, T)) validator[T] {
	return validator[T]{live: live, kind: kind, gate: gate, review: check}
}

func (v validator[T]) except(routine func(before, after T) bool) validator[T] {
	v.routine = routine
	return v
}

func (v validator[T]) serve(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, v.kind).WithValidator(v).Complete()
}

func (v validator[T]) ValidateCreate(ctx context.Context, object T) (warnings admission.Warnings, err error) {
	if v.gate != nil {
		if warnings, err = v.gate.ValidateCreate(ctx, object); err != nil {
			return nil, err
		}
	}
	return append(v.warnings(ctx, object, object, true), warnings...), nil
}

func (v validator[T]) ValidateUpdate(ctx context.Context, before, after T) (warnings admission.Warnings, err error) {
	if v.gate != nil {
		if warnings, err = v.gate.ValidateUpdate(ctx, before, after); err != nil {
			return nil, err
		}
	}
	edited := before.GetGeneration() != after.GetGeneration() && (v.routine == nil || !v.routine(before, after))
	return append(v.warnings(ctx, before, after, edited), warnings...), nil
}

func (validator[T]) ValidateDelete(context.Context, T) (admission.Warnings, error) { return nil, nil }

// warnings answers a person's edit or dry run with all that stands in the manifest's way, be it old or new.
func (v validator[T]) warnings(ctx context.Context, before, after T, edited bool) admission.Warnings {
	// The server always provides the request, and options that cannot be read name no controller.
	request, _ := admission.RequestFromContext(ctx)
	var options metav1.UpdateOptions
	_ = json.Unmarshal(request.Options.Raw, &options)
	asked := edited || ptr.Deref(request.DryRun, false)
	if !asked || slices.Contains(controllerManagers, options.FieldManager) || !after.GetDeletionTimestamp().IsZero() {
		return nil
	}
	r := &review{live: v.live, namespace: after.GetNamespace()}
	v.review(r, ctx, before, after)
	return r.warnings(request.Kind.Kind, after.GetName())
}
