package webhooks

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/internal/drift"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusterclasses,verbs=get
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=aksmachinepooltemplates,verbs=get

// Cluster API passes on an edit of a template or a variable after the apply, and shows nobody the warnings that it
// gets. So the edit is tried here on the objects that it will reach. Cluster API itself refuses a topology's version
// that goes down or skips a minor.

const inTemplate = "/spec/template"

// An edit changes the value at a JSON pointer of an object. from and to are nil where there is none.
type edit struct {
	pointer  string
	from, to json.RawMessage
}

// editsBetween returns what a change to a template's spec does to the objects that were made from it.
func editsBetween[Spec any](before, after Spec) (edits []edit) {
	was, is := mergepatch.Fields{}, mergepatch.Fields{}
	was.Add("/spec", encode(before))
	is.Add("/spec", encode(after))
	either := maps.Clone(was)
	maps.Copy(either, is)
	for _, pointer := range either.Pointers() {
		if !sameJSON(was[pointer], is[pointer]) {
			edits = append(edits, edit{pointer: pointer, from: was[pointer], to: is[pointer]})
		}
	}
	return edits
}

// editsOfVariables returns what the changed variables do to one object of a Cluster. It knows only the patches
// that copy a whole variable into a field.
func editsOfVariables(class *clusterv1.ClusterClass, before, after clusterv1.Topology, selects func(clusterv1.PatchSelectorMatch) bool) (edits []edit) {
	for _, patch := range class.Spec.Patches {
		for _, definition := range patch.Definitions {
			for _, step := range definition.JSONPatches {
				pointer, inSpec := strings.CutPrefix(step.Path, inTemplate)
				if !inSpec || step.ValueFrom == nil || !selects(definition.Selector.MatchResources) {
					continue
				}
				if from, to := variable(before, step.ValueFrom.Variable), variable(after, step.ValueFrom.Variable); to != nil && !sameJSON(from, to) {
					edits = append(edits, edit{pointer: pointer, from: from, to: to})
				}
			}
		}
	}
	return edits
}

func variable(topology clusterv1.Topology, name string) json.RawMessage {
	for _, variable := range topology.Variables {
		if variable.Name == name {
			return variable.Value.Raw
		}
	}
	return nil
}

// applyEdits returns a copy with the edits, or nil if none applies. An edit applies only where the object has the
// old value. Elsewhere one of the class's patches has had the last word, and will again.
func applyEdits[Object any](stored *Object, edits []edit) *Object {
	document := encode(stored)
	original, removed, added := mergepatch.Parse(document), mergepatch.Fields{}, mergepatch.Fields{}
	for _, e := range edits {
		if has, _ := original.LookUp(e.pointer); !sameJSON(has, e.from) {
			continue
		}
		if e.from != nil {
			removed[e.pointer] = json.RawMessage(mergepatch.Null)
		}
		if e.to != nil {
			added[e.pointer] = e.to
		}
	}
	if len(removed)+len(added) == 0 {
		return nil
	}
	document, err := jsonpatch.MergePatch(document, removed.Nest())
	if err == nil {
		document, err = jsonpatch.MergePatch(document, added.Nest())
	}
	// A value of the wrong type is Cluster API's to report.
	edited := new(Object)
	if err != nil || json.Unmarshal(document, edited) != nil {
		return nil
	}
	return edited
}

func encode[T any](value T) json.RawMessage {
	document, _ := json.Marshal(value) // It was read from JSON.
	return document
}

func sameJSON(a, b json.RawMessage) bool {
	return string(drift.Canonical(a)) == string(drift.Canonical(b))
}

func madeFrom(object, template client.Object) bool {
	return object.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation] == template.GetName()
}

// addUnlessPatched is for a template's findings that the rest of its ClusterClass may resolve.
func (r *review) addUnlessPatched(findings ...string) {
	for _, finding := range findings {
		r.add("unless its ClusterClass patches it, " + finding)
	}
}

// topology reviews an edit of a Cluster that a ClusterClass fills in. Its other objects are nil if they do not exist.
func (r *review) topology(ctx context.Context, before, after *clusterv1.Cluster, infra *infrav1.CapstanCluster, controlPlane *infrav1.AKSControlPlane) {
	was, is, class := before.Spec.Topology, after.Spec.Topology, &clusterv1.ClusterClass{}
	if !is.IsDefined() || was.ClassRef != is.ClassRef || equality.Semantic.DeepEqual(was, is) || !r.read(r.live.Get(ctx, after.GetClassKey(), class)) {
		return
	}
	if infra != nil {
		r.editCapstanCluster(ctx, infra, editsOfVariables(class, was, is, func(match clusterv1.PatchSelectorMatch) bool {
			return ptr.Deref(match.InfrastructureCluster, false)
		}))
	}
	if controlPlane == nil {
		return
	}
	r.editControlPlane(ctx, controlPlane, editsOfVariables(class, was, is, func(match clusterv1.PatchSelectorMatch) bool {
		return ptr.Deref(match.ControlPlane, false)
	}))
	if r.mayHaveSystemPool(ctx, class, is) {
		return
	}
	if last := r.lastSystemPool(ctx, after.Name, func(pool *infrav1.AKSMachinePool) bool {
		return metav1.HasLabel(pool.ObjectMeta, clusterv1.ClusterTopologyOwnedLabel)
	}); last != "" {
		r.add(fmt.Sprintf("Agent pool %s is the last System pool, so it stays one: keep a machine pool whose class has mode: System", last))
	}
}

func (r *review) mayHaveSystemPool(ctx context.Context, class *clusterv1.ClusterClass, topology clusterv1.Topology) bool {
	setsMode := func(step clusterv1.JSONPatch) bool { return mergepatch.Within(inTemplate+"/spec/mode", step.Path) }
	for _, patch := range class.Spec.Patches {
		if patch.External != nil || slices.ContainsFunc(patch.Definitions, func(definition clusterv1.PatchDefinition) bool {
			return slices.ContainsFunc(definition.JSONPatches, setsMode)
		}) {
			return true
		}
	}
	for _, poolClass := range class.Spec.Workers.MachinePools {
		if !slices.ContainsFunc(topology.Workers.MachinePools, func(pool clusterv1.MachinePoolTopology) bool { return pool.Class == poolClass.Class }) {
			continue
		}
		key, template := client.ObjectKey{Namespace: class.Namespace, Name: poolClass.Infrastructure.TemplateRef.Name}, &infrav1.AKSMachinePoolTemplate{}
		if !r.read(r.live.Get(ctx, key, template)) || template.Spec.Template.Spec.Mode == infrav1.AKSPoolModeSystem {
			return true
		}
	}
	return false
}
