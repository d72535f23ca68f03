package webhooks

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/cluster-api/util/topology"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-capstanmachinetemplate,mutating=false,failurePolicy=fail,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinetemplates,verbs=update,versions=v1beta1,name=capstanmachinetemplate.capstan.cluster.x-k8s.io,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-capstanmachine,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=capstanmachines,verbs=update,versions=v1beta1,name=capstanmachine.capstan.cluster.x-k8s.io,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-capstanmachinetemplate,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinetemplates,verbs=create,versions=v1beta1,name=new-capstanmachinetemplate.capstan.cluster.x-k8s.io,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-capstanmachine,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=capstanmachines,verbs=create,versions=v1beta1,name=new-capstanmachine.capstan.cluster.x-k8s.io,admissionReviewVersions=v1

// capstanMachineTemplateValidator keeps templates immutable. CEL cannot, since the rule must yield
// to the dry runs with which a ClusterClass finds out whether a template has to be replaced.
type capstanMachineTemplateValidator struct{}

func (capstanMachineTemplateValidator) ValidateCreate(_ context.Context, template *infrav1.CapstanMachineTemplate) (admission.Warnings, error) {
	return nil, measureVM(&template.Spec.Template.Spec.CapstanMachineShape).err
}

func (capstanMachineTemplateValidator) ValidateUpdate(ctx context.Context, before, after *infrav1.CapstanMachineTemplate) (admission.Warnings, error) {
	request, err := admission.RequestFromContext(ctx)
	if err != nil {
		return nil, err
	}
	if topology.IsDryRunRequest(request, after) || equality.Semantic.DeepEqual(before.Spec.Template.Spec, after.Spec.Template.Spec) {
		return nil, nil
	}
	return nil, apierrors.NewInvalid(infrav1.GroupVersion.WithKind(infrav1.CapstanMachineTemplateKind).GroupKind(), after.Name, field.ErrorList{
		field.Forbidden(field.NewPath("spec", "template", "spec"), "a machine template is immutable: create one with a new name and refer to that"),
	})
}

func (capstanMachineTemplateValidator) ValidateDelete(context.Context, *infrav1.CapstanMachineTemplate) (admission.Warnings, error) {
	return nil, nil
}

// capstanMachineValidator finishes what CEL begins. CEL compares only the top-level keys that two patches share,
// and their number, so it misses one key that is swapped for another.
type capstanMachineValidator struct{}

func (capstanMachineValidator) ValidateCreate(context.Context, *infrav1.CapstanMachine) (admission.Warnings, error) {
	return nil, nil
}

func (capstanMachineValidator) ValidateUpdate(_ context.Context, before, after *infrav1.CapstanMachine) (admission.Warnings, error) {
	was, is := before.Spec, after.Spec
	if equality.Semantic.DeepEqual(was.Patch, is.Patch) && equality.Semantic.DeepEqual(was.Network.Patch, is.Network.Patch) {
		return nil, nil
	}
	return nil, apierrors.NewInvalid(infrav1.GroupVersion.WithKind(infrav1.CapstanMachineKind).GroupKind(), after.Name, field.ErrorList{
		field.Forbidden(field.NewPath("spec"), "patch and network.patch cannot change: delete the Machine to replace it"),
	})
}

func (capstanMachineValidator) ValidateDelete(context.Context, *infrav1.CapstanMachine) (admission.Warnings, error) {
	return nil, nil
}
