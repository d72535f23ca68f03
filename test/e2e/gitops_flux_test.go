//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/engine"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/statusreaders"
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/fluxcd/cli-utils/pkg/object"
	"github.com/fluxcd/pkg/ssa"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/test/harness"
)

const fluxGroup = "kustomize.toolkit.fluxcd.io"

// flux drives Flux's apply engine as its kustomize-controller does: apply, prune, wait.
type flux struct {
	engine    *ssa.ResourceManager
	inventory []*unstructured.Unstructured
}

func newFlux(w *harness.World, overlay string) *flux {
	poller := polling.NewStatusPoller(w.Client, w.Client.RESTMapper(), polling.Options{CustomStatusReaders: []engine.StatusReader{shippedHealthCheck(w, overlay)}})
	return &flux{engine: ssa.NewResourceManager(w.Client, poller, ssa.Owner{Field: "kustomize-controller", Group: fluxGroup})}
}

// apply applies a revision, prunes what it no longer has, and returns what changed.
func (f *flux) apply(w *harness.World, revision harness.Manifest) (changed []string) {
	w.T.Helper()
	objects := w.Parse(revision.YAML()).Objects
	f.engine.SetOwnerLabels(objects, w.Name, "flux-system")
	var changes *ssa.ChangeSet
	w.ThroughRestarts(func() (err error) {
		changes, err = f.engine.ApplyAllStaged(w.Ctx, objects, ssa.DefaultApplyOptions())
		return err
	})
	kept := object.UnstructuredSetToObjMetadataSet(objects)
	stale := slices.DeleteFunc(f.inventory, func(old *unstructured.Unstructured) bool { return kept.Contains(object.UnstructuredToObjMetadata(old)) })
	pruning := ssa.DefaultDeleteOptions()
	pruning.Inclusions, pruning.Exclusions = f.engine.GetOwnerLabels(w.Name, "flux-system"), map[string]string{fluxGroup + "/prune": "disabled"}
	pruned, err := f.engine.DeleteAll(w.Ctx, stale, pruning)
	require.NoError(w.T, err)
	f.inventory = objects

	for _, entry := range slices.Concat(changes.Entries, pruned.Entries) {
		if entry.Action != ssa.UnchangedAction && entry.Action != ssa.SkippedAction {
			changed = append(changed, entry.String())
		}
	}
	return changed
}

func (f *flux) wait(timeout time.Duration) error {
	return f.engine.Wait(f.inventory, ssa.WaitOptions{Interval: 500 * time.Millisecond, Timeout: timeout})
}

// kindReader is a status reader for one kind.
type kindReader struct {
	engine.StatusReader
	kind string
}

func (r kindReader) Supports(kind schema.GroupKind) bool { return kind.Kind == r.kind }

// shippedHealthCheck evaluates the healthCheckExprs of the shipped Flux Kustomization.
func shippedHealthCheck(w *harness.World, overlay string) engine.StatusReader {
	content, err := os.ReadFile(filepath.Join(harness.Root(), "templates/gitops/flux", overlay+".yaml"))
	require.NoError(w.T, err)
	var kustomization struct {
		Spec struct {
			HealthCheckExprs []struct{ Kind, Current string }
		}
	}
	require.NoError(w.T, yaml.Unmarshal(content, &kustomization))
	check := kustomization.Spec.HealthCheckExprs[0]
	env, err := cel.NewEnv()
	require.NoError(w.T, err)
	parsed, issues := env.Parse(check.Current)
	require.NoError(w.T, issues.Err())
	program, err := env.Program(parsed)
	require.NoError(w.T, err)

	return kindReader{kind: check.Kind, StatusReader: statusreaders.NewGenericStatusReader(w.Client.RESTMapper(),
		func(live *unstructured.Unstructured) (*status.Result, error) {
			observed, _, _ := unstructured.NestedInt64(live.Object, "status", "observedGeneration")
			// Flux too takes an expression that cannot be evaluated yet for not current.
			if current, _, _ := program.Eval(live.Object); observed == live.GetGeneration() && current == types.True {
				return &status.Result{Status: status.CurrentStatus}, nil
			}
			return &status.Result{Status: status.InProgressStatus}, nil
		})}
}
