//go:build e2e

package neighbours

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

func TestFluxDrivesTheShippedOverlays(t *testing.T) {
	t.Parallel()
	install(t, "kustomize-controller")
	require.NoError(t, start())
	installCRDs(t, "flux-kustomize-crds", "flux-source-crds")
	controller, err := process.Start(process.Spec{
		Name: "kustomize-controller", Path: harness.Bin("kustomize-controller"), LogFile: filepath.Join(sandbox.Dir, "logs", "kustomize-controller.log"),
		Args: []string{"--metrics-addr=0", "--health-addr=0", "--no-remote-bases"},
		// It empties its temporary directory when it starts.
		Env: []string{"KUBECONFIG=" + sandbox.Env["KUBECONFIG"], "TMPDIR=" + t.TempDir()},
	})
	require.NoError(t, err)
	t.Cleanup(controller.Kill)
	const system = "System 2 Standard_D4s_v5 Succeeded"

	t.Run("dev", func(t *testing.T) {
		w := newWorld(t, "flux")
		git := newRepository(t, w, "dev")
		git.commitHeld("PUT", "/agentPools/workers")
		require.ElementsMatch(t, []string{system, "User 2 Standard_D4s_v5 Succeeded"}, agentPools(w))

		git.replace("base/worker-pool.yaml", "workers-d4", "workers-d8", "D4s", "D8s")
		git.commitHeld("DELETE", "/agentPools/workers")
		require.ElementsMatch(t, []string{system, "User 2 Standard_D8s_v5 Succeeded"}, agentPools(w))
		require.False(t, w.Exists("AKSMachineTemplate", "shop-workers-d4"))

		git.replace("base/worker-pool.yaml", "replicas: 2", "replicas: 1")
		git.commitHeld("POST", "/deleteMachines")
		require.ElementsMatch(t, []string{system, "User 1 Standard_D8s_v5 Succeeded"}, agentPools(w))

		git.replace("base/kustomization.yaml", "  - worker-pool.yaml\n", "")
		git.waitHealthy(git.commit())
		w.WaitGone("MachinePool", "shop-workers")
		require.Equal(t, []string{system}, agentPools(w))

		w.Kubectl("", "delete", "kustomization", "shop-dev", "--wait=false")
		w.WaitEmpty()
	})

	t.Run("production", func(t *testing.T) {
		w := newWorld(t, "flux")
		git := newRepository(t, w, "production")
		git.commitHeld("PUT", "/agentPools/workers")
		before, since := agentPools(w), w.Mark()

		// The worst commit: it leaves the overlay nothing but a template.
		git.replace("base/kustomization.yaml", "  - cluster.yaml\n  - system-pool.yaml\n  - worker-pool.yaml\n", "  - worker-pool.yaml\n")
		git.write("overlays/production/kustomization.yaml", "{namespace: "+w.Namespace+", resources: [../../base]}")
		_, template, _ := strings.Cut(git.read("base/worker-pool.yaml"), "# Templates")
		git.write("base/worker-pool.yaml", "#"+template)
		revision := git.commit()
		w.Until("Flux to report the refusal", func() bool { return strings.Contains(fmt.Sprint(git.healthy(revision)), "is protected") })
		require.NotEqual(t, "True", string(w.Condition("AKSMachinePool", "shop-workers", "Deleting").Status))

		// Past the protection, Orphan still keeps the nodes.
		w.Kubectl("", "label", "machinepool", "shop-workers", "capstan.cluster.x-k8s.io/protect=false")
		w.WaitDeletable("AKSMachinePool", "shop-workers", true)
		w.Kubectl("", "annotate", "kustomization", "shop-production", "reconcile.fluxcd.io/requestedAt=now")
		git.waitHealthy(revision)
		w.WaitGone("AKSMachinePool", "shop-workers")
		w.Kubectl("", "delete", "kustomization", "shop-production")
		w.WaitCondition("Cluster", "shop", "Deleting", "False")
		w.WaitReady("AKSMachinePool", "shop-system")
		require.Equal(t, before, agentPools(w))
		require.Empty(t, w.Writes("DELETE|POST", "").After(since).Lines())
	})
}

func agentPools(w *harness.World) (pools []string) {
	for _, id := range w.ResourcesMatching("/agentPools/[^/]+$") {
		var fields []string
		for _, name := range []string{"mode", "count", "vmSize", "provisioningState"} {
			fields = append(fields, w.Field(id, "properties", name))
		}
		pools = append(pools, strings.Join(fields, " "))
	}
	return pools
}

// repository is a copy of templates/gitops. It stands in for source-controller too, and serves each commit as an artifact.
type repository struct {
	t             *testing.T
	w             *harness.World
	dir, url      string
	artifacts     sync.Map
	kustomization *unstructured.Unstructured
}

// newRepository fills in what the manual says to, and applies the shipped GitRepository and Kustomization.
func newRepository(t *testing.T, w *harness.World, overlay string) *repository {
	r := &repository{t: t, w: w, dir: t.TempDir()}
	require.NoError(t, os.CopyFS(r.dir, os.DirFS(filepath.Join(harness.Root(), "templates/gitops"))))
	r.replace("overlays/"+overlay+"/kustomization.yaml", "shop-"+overlay, w.Namespace,
		"{name: "+overlay+"}", "{name: "+w.Env["CAPSTAN_IDENTITY"]+"}", "00000000-0000-0000-0000-000000000000", w.Subscription)
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		stored, _ := r.artifacts.Load(request.URL.Path)
		artifact, _ := stored.([]byte)
		_, _ = answer.Write(artifact)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL

	objects := w.Parse(r.read("flux/source.yaml")).Plus(w.Parse(r.read("flux/"+overlay+".yaml"))).Edit("", "", "metadata: {namespace: "+w.Namespace+"}")
	w.Apply(objects)
	r.kustomization = objects.Only("Kustomization", "").Objects[0]
	return r
}

func (r *repository) read(path string) string {
	text, err := os.ReadFile(filepath.Join(r.dir, path))
	require.NoError(r.t, err)
	return string(text)
}

func (r *repository) write(path, text string) {
	require.NoError(r.t, os.WriteFile(filepath.Join(r.dir, path), []byte(text), 0o600))
}

func (r *repository) replace(path string, oldAndNew ...string) {
	text := r.read(path)
	for i := 0; i < len(oldAndNew); i += 2 {
		require.Contains(r.t, text, oldAndNew[i])
	}
	r.write(path, strings.NewReplacer(oldAndNew...).Replace(text))
}

func (r *repository) commit() (revision string) {
	var artifact bytes.Buffer
	compressed := gzip.NewWriter(&artifact)
	archive := tar.NewWriter(compressed)
	require.NoError(r.t, errors.Join(archive.AddFS(os.DirFS(r.dir)), archive.Close(), compressed.Close()))
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(artifact.Bytes()))
	r.artifacts.Store("/"+digest, artifact.Bytes())
	r.w.Kubectl("", "patch", "gitrepository", "clusters", "--subresource=status", "--type=merge", "--patch", fmt.Sprintf(
		`{"status": {"artifact": {"url": "%s/%[2]s", "path": %[2]q, "digest": %[2]q, "revision": "main@%[2]s", "lastUpdateTime": %q}}}`,
		r.url, digest, time.Now().Format(time.RFC3339)))
	return "main@" + digest
}

func (r *repository) healthy(revision string) error {
	require.NoError(r.t, r.w.Client.Get(r.w.Ctx, client.ObjectKeyFromObject(r.kustomization), r.kustomization))
	applied, _, _ := unstructured.NestedString(r.kustomization.Object, "status", "lastAppliedRevision")
	if ready, _ := conditions.UnstructuredGet(r.kustomization, "Ready"); ready == nil || ready.Status != "True" || applied != revision {
		return fmt.Errorf("%v", ready)
	}
	return nil
}

func (r *repository) waitHealthy(revision string) {
	r.w.Eventually("Flux to call the commit healthy", func() error { return r.healthy(revision) })
}

// commitHeld holds up the commit's last write in Azure, during which Flux must not call it healthy.
func (r *repository) commitHeld(method, path string) {
	w := r.w
	release, since := w.Fault(azuresim.Fault{Method: method, Path: path, Effect: azuresim.Hold}), w.Mark()
	revision := r.commit()
	w.Until("the write to reach Azure", func() bool { return len(w.Writes(method, path).After(since).Accepted()) > 0 })
	// Flux looks every five seconds.
	require.Never(r.t, func() bool { return r.healthy(revision) == nil }, 7*time.Second, time.Second, "healthy while Azure is at work")
	release()
	r.waitHealthy(revision)
}
