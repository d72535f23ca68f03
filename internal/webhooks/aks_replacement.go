package webhooks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/words"
)

// aksReplacement says which of a stored pool's nodes a new spec and shape would replace, if any. A nil shape is
// that of a missing template, which is what a dry run sees of a template that is new.
func aksReplacement(ctx context.Context, reader client.Reader, stored *infrav1.AKSMachinePool, spec infrav1.AKSMachinePoolSpec,
	shape *infrav1.AKSMachineShape,
) admission.Warnings {
	hash, proviso := "", fmt.Sprintf(", once AKSMachineTemplate %s exists and if its shape differs", spec.TemplateRef.Name)
	if shape != nil {
		// A shape with no hash replaces nothing until it is corrected, and then it does.
		hash, _ = aks.ShapeHash(*shape)
		proviso = ""
	}
	var names []string
	var nodes int32
	zones := sets.New[infrav1.Zone]()
	for _, agentPool := range stored.Status.Pools {
		if hash == "" || agentPool.Shape != hash {
			names, nodes = append(names, agentPool.Name), nodes+ptr.Deref(agentPool.Count, 0)
			zones.Insert(agentPool.Zones...)
		}
	}
	if len(names) == 0 {
		return nil
	}
	// A MachinePool that cannot be read is taken to ask for no zones.
	machinePool := &clusterv1.MachinePool{}
	_ = reader.Get(ctx, client.ObjectKey{Namespace: stored.Namespace, Name: poolmachine.OwnerName(stored)}, machinePool)
	batches := ""
	if surge := agentpool.Surge(spec.Replacement, ptr.Deref(machinePool.Spec.Replicas, nodes)); agentpool.InBatches(spec.Replacement) && surge < nodes {
		batches = fmt.Sprintf(" in batches of %d", surge)
	}
	warning := fmt.Sprintf("This change replaces %s of agent pool %s%s. %s drained%s under %s.",
		words.Count(nodes, "node"), strings.Join(names, " and "), proviso, words.TheyAre(nodes), batches, drain.Describe(spec.Deletion))

	next := aks.PoolSpec{Spec: spec, Shape: shape, DefaultZones: agentpool.Zones(machinePool)}
	inherited := next.Undeclared(poolmachine.InheritedFields(stored))
	var dropped []string
	for _, zone := range sets.List(zones.Delete(next.Zones()...)) {
		dropped = append(dropped, string(zone))
	}
	switch list := strings.Join(dropped, ", "); {
	case list == "" || (len(next.Zones()) == 0 && slices.Contains(inherited, aks.ZonesField)):
	case shape == nil:
		warning += " Zones dropped unless it lists them: " + list + "."
	default:
		warning += " Zones dropped: " + list + "."
	}
	if len(inherited) > 0 {
		warning += fmt.Sprintf(" The pool was adopted, so these carry over where the manifest omits them and the new size allows: %.300s.",
			strings.Join(inherited, ", "))
	}
	return admission.Warnings{warning}
}
