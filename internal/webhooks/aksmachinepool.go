package webhooks

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/ignored"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// The controller repeats their checks, so an apply goes ahead without them.
// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-aksmachinepool,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=aksmachinepools,verbs=create;update,versions=v1beta1,name=aksmachinepool.capstan.cluster.x-k8s.io,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-aksmachinetemplate,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=aksmachinetemplates,verbs=create;update,versions=v1beta1,name=aksmachinetemplate.capstan.cluster.x-k8s.io,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-aksmachinepooltemplate,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=aksmachinepooltemplates,verbs=create;update,versions=v1beta1,name=aksmachinepooltemplate.capstan.cluster.x-k8s.io,admissionReviewVersions=v1

// aksPoolPlanner refuses a bad patch, and says what an update of a pool will do to its nodes.
// The controller checks the patch too, since this may be skipped.
type aksPoolPlanner struct{ reader client.Reader }

func (aksPoolPlanner) ValidateCreate(ctx context.Context, pool *infrav1.AKSMachinePool) (admission.Warnings, error) {
	if _, err := poolSize.ValidateCreate(ctx, pool); err != nil {
		return nil, err
	}
	return deallocation(infrav1.AKSMachinePoolSpec{}, pool.Spec), patchFault(aks.PoolSpec{Spec: pool.Spec, Shape: pool.Spec.Machine})
}

// patchFault is the one fault of a pool that every release has refused. The others get a warning.
func patchFault(spec aks.PoolSpec) error {
	err := spec.Validate()
	if _, inPatch := errors.AsType[*aks.PatchError](err); inPatch {
		return err
	}
	return nil
}

func deallocation(was, is infrav1.AKSMachinePoolSpec) admission.Warnings {
	if (aks.PoolSpec{Spec: is}).Deallocates() && !(aks.PoolSpec{Spec: was}).Deallocates() {
		return admission.Warnings{ignored.Deallocate + "."}
	}
	return nil
}

func (aksPoolPlanner) ValidateDelete(context.Context, *infrav1.AKSMachinePool) (admission.Warnings, error) {
	return nil, nil
}

func (p aksPoolPlanner) ValidateUpdate(ctx context.Context, before, after *infrav1.AKSMachinePool) (admission.Warnings, error) {
	if _, err := poolSize.ValidateUpdate(ctx, before, after); err != nil {
		return nil, err
	}
	was, is := before.Spec, after.Spec
	reshaped := was.TemplateRef != is.TemplateRef || !equality.Semantic.DeepEqual(was.Machine, is.Machine)
	if reshaped || !equality.Semantic.DeepEqual(was.Patch, is.Patch) {
		changed := withoutStoredPatches(was, is)
		if err := patchFault(aks.PoolSpec{Spec: changed, Shape: changed.Machine}); err != nil {
			return nil, err
		}
	}
	warnings := deallocation(was, is)
	if reshaped {
		// A template that cannot be read is as unknown as one that does not exist.
		shape, _ := poolmachine.AKSShape(ctx, p.reader, after)
		warnings = append(warnings, aksReplacement(ctx, p.reader, before, after.Spec, shape)...)
	}
	if drain.Weakens(was.Deletion, is.Deletion) {
		warnings = append(warnings, weakening(len(was.ProviderIDList), was.Deletion, is.Deletion))
	}
	return warnings, nil
}

// withoutStoredPatches keeps a bad patch that is already stored out of the way of other edits.
func withoutStoredPatches(was, is infrav1.AKSMachinePoolSpec) infrav1.AKSMachinePoolSpec {
	changed := *is.DeepCopy()
	if equality.Semantic.DeepEqual(was.Patch, is.Patch) {
		changed.Patch = nil
	}
	if is.Machine != nil && equality.Semantic.DeepEqual(shapePatch(was), shapePatch(is)) {
		changed.Machine.Patch = nil
	}
	return changed
}

// aksTemplatePlanner does the same for a template that arrives after a pool has named it.
type aksTemplatePlanner struct{ reader client.Reader }

func (p aksTemplatePlanner) ValidateCreate(ctx context.Context, template *infrav1.AKSMachineTemplate) (admission.Warnings, error) {
	shape := &template.Spec.Template.Spec
	if err := patchFault(aks.PoolSpec{Shape: shape}); err != nil {
		return nil, err
	}
	pools := &infrav1.AKSMachinePoolList{}
	if err := p.reader.List(ctx, pools, client.InNamespace(template.Namespace)); err != nil {
		return admission.Warnings{"Could not check whether this template replaces nodes: " + err.Error()}, nil //nolint:nilerr // A missing plan refuses nothing.
	}
	var warnings admission.Warnings
	for i, pool := range pools.Items {
		if pool.Spec.TemplateRef.Name == template.Name {
			warnings = append(warnings, aksReplacement(ctx, p.reader, &pools.Items[i], pool.Spec, shape)...)
		}
	}
	return warnings, nil
}

func (aksTemplatePlanner) ValidateUpdate(context.Context, *infrav1.AKSMachineTemplate, *infrav1.AKSMachineTemplate) (admission.Warnings, error) {
	return nil, nil
}

func (aksTemplatePlanner) ValidateDelete(context.Context, *infrav1.AKSMachineTemplate) (admission.Warnings, error) {
	return nil, nil
}
