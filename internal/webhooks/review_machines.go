package webhooks

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/ignored"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/placement"
)

// anyEditOfMachine holds because CEL lets only the provider ID of a CapstanMachine change.
func anyEditOfMachine(_, _ *infrav1.CapstanMachine) bool { return true }

func (r *review) machine(_ context.Context, _, machine *infrav1.CapstanMachine) {
	// A controller's machine repeats its template or its set, which have had the warning.
	if len(machine.OwnerReferences) == 0 && !metav1.HasAnnotation(machine.ObjectMeta, clusterv1.TemplateClonedFromNameAnnotation) {
		r.shape(machine.Spec.CapstanMachineShape)
	}
}

func (r *review) shape(shape infrav1.CapstanMachineShape) {
	if err := compute.CheckShape(shape); err != nil {
		r.add(err.Error() + ". No VM is made until that is corrected")
	}
}

func (r *review) machineTemplate(ctx context.Context, _, template *infrav1.CapstanMachineTemplate) {
	spec, sets := &template.Spec.Template.Spec, &infrav1.CapstanMachineSetList{}
	if r.shape(spec.CapstanMachineShape); !r.list(ctx, sets) {
		return
	}
	for i, set := range sets.Items {
		if set.Spec.TemplateRef.Name == template.Name {
			r.about(infrav1.CapstanMachineSetKind, set.Name, func(r *review) { r.setWithTemplate(ctx, &sets.Items[i], spec) })
		}
	}
}

func providerIDsOfSet(before, after *infrav1.CapstanMachineSet) bool {
	return equality.Semantic.DeepEqual(before.Spec.TemplatedMachineSetSpec, after.Spec.TemplatedMachineSetSpec)
}

func (r *review) machineSet(ctx context.Context, _, set *infrav1.CapstanMachineSet) {
	template := r.templateOf(ctx, set.Spec.TemplatedMachineSetSpec)
	if shape := shapeOf(set.Spec.TemplatedMachineSetSpec, template); shape != nil {
		r.shape(*shape)
	}
	r.setWithTemplate(ctx, set, template)
}

func (r *review) setWithTemplate(ctx context.Context, set *infrav1.CapstanMachineSet, template *infrav1.TemplatedMachineSpec) {
	r.addIgnored(ignored.InMachineSet(set.Spec.TemplatedMachineSetSpec, template))
	r.placement(set, template, cmp.Or(r.machinePoolOf(ctx, infrav1.CapstanMachineSetKind, set), &clusterv1.MachinePool{}))
}

func (r *review) placement(set *infrav1.CapstanMachineSet, template *infrav1.TemplatedMachineSpec, machinePool *clusterv1.MachinePool) {
	want := machineset.RevisionOf(set, machinePool, shapeOf(set.Spec.TemplatedMachineSetSpec, template))
	// Zones and replicas can be judged without the template.
	want.Shape = cmp.Or(want.Shape, &infrav1.CapstanMachineShape{})
	r.addFault(placement.CheckSet(want, machinePool))
}

func (r *review) machineSetTemplate(ctx context.Context, _, setTemplate *infrav1.CapstanMachineSetTemplate) {
	spec := setTemplate.Spec.Template.Spec
	template := r.templateOf(ctx, spec)
	if shape := shapeOf(spec, template); shape != nil {
		r.shape(*shape)
	}
	own := &review{}
	own.addIgnored(ignored.InMachineSet(spec, template))
	r.addUnlessPatched(own.findings...)
}

// templateOf returns nil if a set's shape is inline, or its template is missing.
func (r *review) templateOf(ctx context.Context, set infrav1.TemplatedMachineSetSpec) *infrav1.TemplatedMachineSpec {
	template := &infrav1.CapstanMachineTemplate{}
	if !r.get(ctx, set.TemplateRef.Name, template) {
		return nil
	}
	return &template.Spec.Template.Spec
}

func shapeOf(set infrav1.TemplatedMachineSetSpec, template *infrav1.TemplatedMachineSpec) *infrav1.CapstanMachineShape {
	if template != nil {
		return &template.CapstanMachineShape
	}
	return set.Machine
}
