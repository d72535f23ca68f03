package webhooks

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/azure/compute"
)

// CEL cannot see into a patch. The controllers check sizes too, so an apply goes ahead without these.
var (
	controlPlaneSize = sizeLimit[*infrav1.AKSControlPlane](func(c *infrav1.AKSControlPlane) measured {
		return measureCluster(c.Spec.AKSClusterSettings, c.Annotations)
	})
	controlPlaneTemplateSize = sizeLimit[*infrav1.AKSControlPlaneTemplate](func(t *infrav1.AKSControlPlaneTemplate) measured {
		return measureCluster(t.Spec.Template.Spec, t.Spec.Template.ObjectMeta.Annotations)
	})
	poolSize = sizeLimit[*infrav1.AKSMachinePool](func(p *infrav1.AKSMachinePool) measured {
		return measurePool(p.Spec, p.Annotations)
	})
	poolTemplateSize = sizeLimit[*infrav1.AKSMachinePoolTemplate](func(t *infrav1.AKSMachinePoolTemplate) measured {
		return measurePool(t.Spec.Template.Spec, t.Spec.Template.ObjectMeta.Annotations)
	})
	setSize         = sizeLimit[*infrav1.CapstanMachineSet](func(s *infrav1.CapstanMachineSet) measured { return measureVM(s.Spec.Machine) })
	setTemplateSize = sizeLimit[*infrav1.CapstanMachineSetTemplate](func(t *infrav1.CapstanMachineSetTemplate) measured {
		return measureVM(t.Spec.Template.Spec.Machine)
	})
)

// measured is an object's patches, and why it is too large, if it is.
type measured struct {
	patches []*runtime.RawExtension
	err     error
}

func measureCluster(settings infrav1.AKSClusterSettings, annotations map[string]string) measured {
	return measured{patches: []*runtime.RawExtension{settings.Patch}, err: aks.CheckClusterSize(settings, annotations)}
}

func measurePool(spec infrav1.AKSMachinePoolSpec, annotations map[string]string) measured {
	return measured{patches: []*runtime.RawExtension{spec.Patch, shapePatch(spec)}, err: aks.CheckPoolSize(spec, annotations)}
}

func measureVM(machine *infrav1.CapstanMachineShape) measured {
	shape := ptr.Deref(machine, infrav1.CapstanMachineShape{})
	return measured{patches: []*runtime.RawExtension{shape.Patch, shape.Network.Patch}, err: compute.CheckPatchSizes(shape)}
}

func shapePatch(spec infrav1.AKSMachinePoolSpec) *runtime.RawExtension {
	return ptr.Deref(spec.Machine, infrav1.AKSMachineShape{}).Patch
}

// sizeLimit refuses an object that is too large to be worked on or saved.
type sizeLimit[T runtime.Object] func(T) measured

func (measure sizeLimit[T]) ValidateCreate(_ context.Context, object T) (admission.Warnings, error) {
	return nil, measure(object).err
}

// ValidateUpdate lets an object that was too large already have any edit but another patch.
func (measure sizeLimit[T]) ValidateUpdate(_ context.Context, before, after T) (admission.Warnings, error) {
	is := measure(after)
	if is.err == nil {
		return nil, nil
	}
	was := measure(before)
	for i, patch := range is.patches {
		if was.err == nil || (patch != nil && !equality.Semantic.DeepEqual(was.patches[i], patch)) {
			return nil, is.err
		}
	}
	return nil, nil
}

func (sizeLimit[T]) ValidateDelete(context.Context, T) (admission.Warnings, error) { return nil, nil }
