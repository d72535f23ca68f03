package aks

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/internal/drift"
)

// Export is a live cluster in the terms of manifests.
type Export struct {
	// Ref is in Azure's letter case.
	Ref          ClusterRef
	Cluster      *Cluster
	ControlPlane infrav1.AKSControlPlaneSpec
	Pools        []ExportedPool
	// LeftOut words what no manifest can hold, by the name of the agent pool. The cluster's is under "".
	LeftOut map[string][]string

	accepts func(runtime.Object) bool
}

// ExportedPool is an agent pool with its spec.
type ExportedPool struct {
	Pool
	Spec infrav1.AKSMachinePoolSpec
}

// Export reads a cluster with its pools and windows. accepts says whether the API would admit an object: a value
// that its typed field refuses goes to the patch. It returns nil if the cluster does not exist.
func (c *Client) Export(ctx context.Context, ref ClusterRef, accepts func(runtime.Object) bool) (*Export, error) {
	// The SDK would drop without a word what it does not know.
	document, err := azure.Get[json.RawMessage](ctx, c.session, azure.URI(c.ClusterID(ref), apiVersion))
	if err != nil {
		return nil, azure.IgnoreNotFound(err)
	}
	model := &armcontainerservice.ManagedCluster{}
	if err := json.Unmarshal(document, model); err != nil {
		return nil, fmt.Errorf("decoding managed cluster %s: %w", ref.Name, err)
	}
	if id, err := arm.ParseResourceID(value(model.ID)); err == nil {
		ref.Group, ref.Name = id.ResourceGroupName, id.Name
	}
	e := &Export{Ref: ref, Cluster: clusterOf(withProperties(model)), LeftOut: map[string][]string{}, accepts: accepts}
	windows, err := c.listWindows(ctx, ref)
	if err != nil {
		return nil, err
	}
	e.exportCluster(ref, c.session.TenantID, document)
	e.exportWindows(windows)
	pools, err := e.Cluster.Pools()
	if err != nil {
		return nil, err
	}
	profiles, _ := mergepatch.Parse(document).LookUp("/properties/agentPoolProfiles")
	for i, profile := range items(profiles) {
		e.exportPool(pools[i], profile)
	}
	slices.SortFunc(e.Pools, func(a, b ExportedPool) int { return strings.Compare(a.Name, b.Name) })
	return e, nil
}

func (e *Export) leaveOut(pool, what, why string) {
	e.LeftOut[pool] = append(e.LeftOut[pool], what+": "+why)
}

func (e *Export) leaveOutSecrets(pool string, values fields) {
	for _, pointer := range values.Pointers() {
		if drift.MayBeSecret(pointer, values[pointer]) {
			e.leaveOut(pool, mergepatch.FieldName(pointer), "it may hold a secret")
			delete(values, pointer)
		}
	}
}

// option is one typed field of a spec, and the leaves of Azure's document that it stands for.
type option[Spec any] struct {
	covers []string
	set    func(*Spec) error
}

// moved is the option that puts a leaf's value at a pointer in the spec.
func moved[Spec any](from, to string, value json.RawMessage) option[Spec] {
	return option[Spec]{covers: []string{from}, set: func(spec *Spec) error { return json.Unmarshal(fields{to: value}.Nest(), spec) }}
}

// typedOptions moves each leaf that a table has, or whose parent it has with a closing slash.
func typedOptions[Spec any](values fields, table map[string]string) []option[Spec] {
	var options []option[Spec]
	for _, pointer := range values.Pointers() {
		parent := pointer[:strings.LastIndex(pointer, "/")+1]
		if to, found := table[pointer]; found {
			options = append(options, moved[Spec](pointer, to, values[pointer]))
		} else if to, found := table[parent]; found {
			options = append(options, moved[Spec](pointer, to+pointer[len(parent):], values[pointer]))
		}
	}
	return options
}

// choose sets as many options as are accepted, and removes from values what those cover.
func choose[Spec any](spec *Spec, options []option[Spec], values fields, accepts func(Spec) bool) {
	try := func(together ...option[Spec]) bool {
		var next Spec
		// A spec always survives the trip.
		document, _ := json.Marshal(spec)
		_ = json.Unmarshal(document, &next)
		if slices.ContainsFunc(together, func(o option[Spec]) bool { return o.set(&next) != nil }) || !accepts(next) {
			return false
		}
		*spec = next
		for _, o := range together {
			for _, pointer := range o.covers {
				delete(values, pointer)
			}
		}
		return true
	}
	if try(options...) {
		return
	}
	// One may be accepted only after another.
	for left := -1; left != len(options); {
		left = len(options)
		options = slices.DeleteFunc(options, func(o option[Spec]) bool { return try(o) })
	}
}

// takePatch moves to a patch the values that one may hold.
func takePatch[Model any](values fields, refused map[string]string) *runtime.RawExtension {
	patch := fields{}
	for pointer, value := range values {
		if _, err := mergepatch.CheckField[Model](pointer, value, patchRules(refused)); err == nil {
			patch[pointer] = value
			delete(values, pointer)
		}
	}
	if len(patch) == 0 {
		return nil
	}
	return &runtime.RawExtension{Raw: patch.Nest()}
}

func (e *Export) leaveOutRest(pool string, values fields) {
	for _, pointer := range values.Pointers() {
		e.leaveOut(pool, mergepatch.FieldName(pointer), "neither a field nor a patch takes it, or this value")
	}
}
