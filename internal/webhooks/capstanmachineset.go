package webhooks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/words"
)

// It warns, and checks sizes that the controller checks too, so an apply goes ahead without it.
// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-capstanmachineset,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinesets,verbs=create;update,versions=v1beta1,name=capstanmachineset.capstan.cluster.x-k8s.io,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-infrastructure-cluster-x-k8s-io-v1beta1-capstanmachinesettemplate,mutating=false,failurePolicy=ignore,sideEffects=None,groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinesettemplates,verbs=create;update,versions=v1beta1,name=capstanmachinesettemplate.capstan.cluster.x-k8s.io,admissionReviewVersions=v1

// machineSetPlanner says what an update of a set will do to its nodes.
type machineSetPlanner struct{ reader client.Reader }

func (machineSetPlanner) ValidateCreate(ctx context.Context, set *infrav1.CapstanMachineSet) (admission.Warnings, error) {
	return setSize.ValidateCreate(ctx, set)
}

func (machineSetPlanner) ValidateDelete(context.Context, *infrav1.CapstanMachineSet) (admission.Warnings, error) {
	return nil, nil
}

func (p machineSetPlanner) ValidateUpdate(ctx context.Context, before, after *infrav1.CapstanMachineSet) (admission.Warnings, error) {
	if _, err := setSize.ValidateUpdate(ctx, before, after); err != nil {
		return nil, err
	}
	was, is := before.Spec, after.Spec
	var warnings admission.Warnings
	if was.TemplateRef != is.TemplateRef || was.Placement != is.Placement || !equality.Semantic.DeepEqual(was.Machine, is.Machine) {
		warning, err := p.replacement(ctx, after)
		if err != nil {
			warning = fmt.Sprintf("This change may replace up to %s, under %s. It could not be checked: %v",
				words.Count(len(was.ProviderIDList), "node"), drain.Describe(is.Deletion), err)
		}
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	if drain.Weakens(was.Deletion, is.Deletion) {
		warnings = append(warnings, weakening(len(was.ProviderIDList), was.Deletion, is.Deletion))
	}
	return warnings, nil
}

// replacement says which of the set's machines its new spec would replace. It is empty if there are none.
func (p machineSetPlanner) replacement(ctx context.Context, set *infrav1.CapstanMachineSet) (string, error) {
	machines, pool := &infrav1.CapstanMachineList{}, &clusterv1.MachinePool{}
	if err := p.reader.List(ctx, machines, client.InNamespace(set.Namespace), poolmachine.VMs.Selector(set)); err != nil || len(machines.Items) == 0 {
		return "", err
	}
	if err := p.reader.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: poolmachine.OwnerName(set)}, pool); err != nil {
		return "", err
	}
	shape, proviso := set.Spec.Machine, ""
	if shape == nil {
		template := &infrav1.CapstanMachineTemplate{}
		err := p.reader.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: set.Spec.TemplateRef.Name}, template)
		if client.IgnoreNotFound(err) != nil {
			return "", err
		}
		// A dry run creates no template. Its shape is then empty, which differs from every machine's.
		shape = &template.Spec.Template.Spec.CapstanMachineShape
		if err != nil {
			proviso = fmt.Sprintf(", once CapstanMachineTemplate %s exists and if its shape differs", set.Spec.TemplateRef.Name)
		}
	}

	revision := machineset.RevisionOf(set, pool, shape)
	replaced, undecided, dropped := 0, 0, map[string]bool{}
	for i, machine := range machines.Items {
		switch {
		case !machine.DeletionTimestamp.IsZero():
		case revision.NeedsDefaults(&machines.Items[i]):
			undecided++
		case revision.Outdates(&machines.Items[i]):
			replaced++
			if zone := string(machine.Spec.Zone); zone != "" && !revision.Places(zone) {
				dropped[zone] = true
			}
		}
	}
	if replaced == 0 && undecided > 0 {
		replaced, proviso = undecided, ", unless it only adds or removes a default of their size or cluster"
	}
	if replaced == 0 {
		return "", nil
	}
	warning := fmt.Sprintf("This change replaces %s%s. %s drained under %s.",
		words.Count(replaced, "node"), proviso, words.TheyAre(replaced), drain.Describe(set.Spec.Deletion))
	if len(dropped) > 0 {
		warning += " Zones dropped: " + strings.Join(slices.Sorted(maps.Keys(dropped)), ", ") + "."
	}
	return warning, nil
}
