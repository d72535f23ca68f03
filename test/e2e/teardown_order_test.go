//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// disposable is a cluster with an identity and a Secret of its own, so that they can be deleted with it.
type disposable struct {
	*harness.World
	manifest    harness.Manifest
	credentials []*unstructured.Unstructured
}

func newDisposable(w *harness.World, flavor string) disposable {
	shared, secret := &infrav1.CapstanIdentity{}, &corev1.Secret{}
	require.NoError(w.T, w.Client.Get(w.Ctx, client.ObjectKey{Name: w.Env["CAPSTAN_IDENTITY"]}, shared))
	require.NoError(w.T, w.Client.Get(w.Ctx, client.ObjectKey{Namespace: "capstan-system", Name: shared.Spec.SecretRef.Name}, secret))
	shared.Spec.SecretRef.Name = w.Name

	d := disposable{World: w, manifest: w.Generate(flavor, 1, "CAPSTAN_IDENTITY="+w.Name)}
	for kind, object := range map[string]client.Object{
		"Secret":          &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: secret.Namespace, Name: w.Name}, Data: secret.Data},
		"CapstanIdentity": &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: w.Name}, Spec: shared.Spec},
	} {
		require.NoError(w.T, w.Client.Create(w.Ctx, object))
		reference := w.Ref(kind, "")
		reference.SetNamespace(object.GetNamespace())
		d.credentials = append(d.credentials, reference)
	}
	slices.SortFunc(d.credentials, func(a, b *unstructured.Unstructured) int { return strings.Compare(a.GetKind(), b.GetKind()) })
	return d
}

func (d disposable) objects() []*unstructured.Unstructured {
	return slices.Concat(d.manifest.Objects, d.credentials)
}

func (d disposable) remove(object *unstructured.Unstructured, options ...client.DeleteOption) {
	require.NoError(d.T, client.IgnoreNotFound(d.Client.Delete(d.Ctx, object, options...)))
}

func (d disposable) removeCredentials() {
	for _, object := range d.credentials {
		d.remove(object)
	}
}

// removeInRandomOrder lets each object's controller react before it deletes the next.
// E2E_SEED, a number, gives other orders.
func (d disposable) removeInRandomOrder(seed uint64) {
	if offset, err := strconv.ParseUint(os.Getenv("E2E_SEED"), 10, 64); err == nil {
		seed += offset
	}
	random, objects := rand.New(rand.NewPCG(seed, 0)), d.objects()
	random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	reacting := []string{"Cluster", "KubeadmControlPlane", "MachineDeployment", "CapstanCluster", "AKSControlPlane", "AKSMachinePool", "CapstanMachineSet"}
	for _, object := range objects {
		policy := []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground}[random.IntN(2)]
		kind, name := object.GetKind(), object.GetName()
		d.T.Logf("seed %d: deleting %s %s (%s)", seed, kind, name, policy)
		d.remove(object, client.PropagationPolicy(policy))
		if slices.Contains(reacting, kind) {
			d.Until(kind+" "+name+" to notice its deletion", func() bool {
				return !d.Exists(kind, name) || d.Condition(kind, name, "Deleting").Status == metav1.ConditionTrue
			})
		}
	}
}

func (d disposable) waitNothingLeft() {
	d.WaitEmpty()
	for _, object := range d.objects() {
		d.Eventually(object.GetKind()+" "+object.GetName()+" to be gone", func() error {
			left := object.DeepCopy()
			if err := d.Client.Get(d.Ctx, client.ObjectKeyFromObject(object), left); !apierrors.IsNotFound(err) {
				return fmt.Errorf("finalizers %v, error %w", left.GetFinalizers(), err)
			}
			return nil
		})
	}
}

func TestTeardownInAnyOrder(t *testing.T) {
	t.Parallel()
	namespace := func(d disposable) {
		d.removeCredentials()
		require.NoError(d.T, d.Client.Delete(d.Ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: d.Namespace}}))
	}
	foreground := func(d disposable) {
		for _, object := range d.objects() {
			d.remove(object, harness.Foreground)
		}
	}
	groupFirst := func(d disposable) {
		// The pause keeps Capstan from making the group again before the Cluster is deleted.
		d.Patch("Cluster", "", "spec: {paused: true}")
		d.WaitCondition("CapstanCluster", "", "Paused", "True")
		d.ARM(http.MethodDelete, d.GroupID(), "")
		d.Until("Azure to be empty", func() bool { return len(d.Resources()) == 0 })
		d.Delete("Cluster", "")
		d.Patch("Cluster", "", "spec: {paused: false}")
		d.removeCredentials()
		pruneManifest(d.World, d.manifest)
	}
	for _, way := range []struct {
		flavor, name string
		remove       func(disposable)
	}{
		{"aks", "namespace", namespace},
		{"aks", "foreground", foreground},
		{"aks", "group by hand", groupFirst},
		{"aks", "random", func(d disposable) { d.removeInRandomOrder(1) }},
		{"machineset", "namespace", namespace},
		{"machineset", "foreground", foreground},
		{"machinedeployment", "group by hand", groupFirst},
		{"machineset", "random", func(d disposable) { d.removeInRandomOrder(2) }},
	} {
		t.Run(way.flavor+" "+way.name, func(t *testing.T) {
			d := newDisposable(newWorld(t, "order"), way.flavor)
			d.Apply(d.manifest)
			d.WaitMachines("-workers", 1)
			way.remove(d)
			d.waitNothingLeft()
		})
	}
}

// No workload cluster starts in these, so they are cheap.
func TestTeardownHalfwayThroughCreation(t *testing.T) {
	t.Parallel()
	for seed, stage := range []struct{ flavor, held string }{
		{"aks", "managedClusters"},
		{"machineset", "natGateways"},
		{"machineset", "virtualMachines"},
		{"machinedeployment", "virtualMachines"},
	} {
		t.Run(stage.flavor+" at "+stage.held, func(t *testing.T) {
			d := newDisposable(newWorld(t, "halfway"), stage.flavor)
			lift := d.Fault(azuresim.Fault{Method: http.MethodPut, Path: "/" + stage.held + "/", Effect: azuresim.Hold})
			d.Apply(d.manifest)
			d.Until("the held write", func() bool { return len(d.Writes(http.MethodPut, "/"+stage.held+"/")) > 0 })

			d.removeInRandomOrder(uint64(10 + seed))
			since := d.Mark()
			lift()
			d.waitNothingLeft()
			require.Empty(t, d.Writes("PUT|PATCH|POST", "").After(since).Lines(), "a deleting cluster creates nothing")
		})
	}
}

func TestTeardownOfAClusterWhoseCredentialsNeverWorked(t *testing.T) {
	t.Parallel()
	for _, flavor := range []string{"aks", "machineset"} {
		t.Run(flavor, func(t *testing.T) {
			d := newDisposable(newWorld(t, "locked-out"), flavor)
			wrong := client.RawPatch(types.MergePatchType, []byte(`{"stringData": {"`+infrav1.ClientSecretKey+`": "wrong"}}`))
			require.NoError(t, d.Client.Patch(d.Ctx, d.credentials[1].DeepCopy(), wrong))
			d.WaitCondition("CapstanIdentity", "", "Ready", "True")
			d.Apply(d.manifest)
			d.WaitCondition("CapstanCluster", "", "Ready", "False AuthenticationFailed", "AADSTS7000215")

			d.removeInRandomOrder(20)
			d.waitNothingLeft()
			require.Empty(t, d.Requests("", "").Lines())
		})
	}
}
