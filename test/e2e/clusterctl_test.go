//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/hack/release/repository"
	"github.com/capstan-provider/capstan/test/harness"
)

// journey follows clusters from a management cluster of the test's own, the origin, to the shared one.
// Both use one Azure. An AKS cluster and a cluster of VMs are moved. Another AKS cluster is left behind,
// and taken back from its manifest once the origin is lost.
type journey struct {
	origin   *harness.Sandbox
	releases string
	// These are worlds of the shared sandbox. The first two share a namespace.
	aks, vms, lost, doomed *harness.World

	lostManifest harness.Manifest
	preserved    clusterv1.Machine
	// settled marks the ARM call after which nothing may be written.
	settled int
}

func TestClusterctl(t *testing.T) {
	w := newWorld(t, "move")
	j := &journey{aks: w, vms: w.Named(w.Name + "-vm"), lost: sandbox.World(t, "lost"), doomed: sandbox.World(t, "doomed")}
	j.installFromRelease(t)
	for _, stage := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"the manager's pod meets the restricted Pod Security Standard", j.checkPod},
		{"every flavor generates a cluster that the API server accepts", j.generateEveryFlavor},
		{"clusters come up", j.createClusters},
		{"describe shows the cluster's objects", j.describe},
		{"upgrade apply runs the next build and writes nothing to Azure", j.upgrade},
		{"move brings templates and the expiry, and writes nothing to Azure", j.move},
		{"move rescues a protected cluster from a namespace that is being deleted", j.rescue},
		{"only an identity labelled move-hierarchy travels", j.checkIdentities},
		{"delete removes the provider and leaves its clusters", j.deleteProvider},
		{"a new management cluster takes an AKS cluster back", j.loseOrigin},
		{"a backup restores orphaned clusters whose namespace was deleted", j.restoreBackup},
		{"the new management cluster can delete them all", j.deleteClusters},
	} {
		if !t.Run(stage.name, stage.run) {
			return
		}
	}
}

// atOrigin is the same namespace and subscription, seen from the origin.
func (j *journey) atOrigin(t *testing.T, w *harness.World) *harness.World {
	view := w.For(t)
	view.Sandbox = j.origin
	return view
}

func (*journey) atTarget(t *testing.T, w *harness.World) *harness.World { return w.For(t) }

func (j *journey) installFromRelease(t *testing.T) {
	releases, args := makeReleases(t)
	origin, err := harness.Start(filepath.Join(harness.Root(), ".sandbox", "e2e-origin"),
		append(args, "--azure-from", sandbox.Dir, "--gateway-api=false")...)
	require.NoError(t, err)
	j.origin, j.releases = origin, releases
	t.Cleanup(origin.Stop)
	t.Cleanup(func() {
		if _, err := os.Stat(origin.Env["KUBECONFIG"]); err == nil && t.Failed() {
			t.Log("At the origin:", j.atOrigin(t, j.aks).Report(), j.atOrigin(t, j.lost).Report())
		}
	})
	for _, w := range []*harness.World{j.aks, j.lost, j.doomed} {
		require.NoError(t, origin.Client.Create(w.Ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}}))
	}
	require.Equal(t, releaseImage(firstRelease), j.atOrigin(t, j.aks).ManagerStatus().Image)
}

// checkPod asks the API server's own admission, since the sandbox runs no pod.
func (j *journey) checkPod(t *testing.T) {
	w := administrator(j.atOrigin(t, j.aks))
	template := harness.Get[appsv1.Deployment](w, "capstan-controller-manager").Spec.Template
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "manager"}, Spec: template.Spec}
	require.NoError(t, w.Client.Create(w.Ctx, pod.DeepCopy(), client.DryRunAll))

	manager := &pod.Spec.Containers[0]
	require.NotNil(t, manager.ReadinessProbe)
	require.NotNil(t, manager.LivenessProbe)
	require.Len(t, manager.Resources.Requests, 2)
	manager.SecurityContext.Capabilities = nil
	require.ErrorContains(t, w.Client.Create(w.Ctx, pod, client.DryRunAll), `violates PodSecurity "restricted`)
}

func (j *journey) generateEveryFlavor(t *testing.T) {
	templates, err := filepath.Glob(filepath.Join(harness.Root(), "templates", "cluster-template-*.yaml"))
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(templates), 3)
	w := j.atOrigin(t, j.aks)
	for _, template := range templates {
		require.FileExists(t, filepath.Join(repository.Dir(j.releases, firstRelease), filepath.Base(template)))
		flavor := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(template), "cluster-template-"), ".yaml")
		manifest := w.Generate(flavor, 2)
		require.Len(t, manifest.Only("Cluster", w.Name).Objects, 1, flavor)
		if strings.HasSuffix(flavor, "-topology") {
			require.Len(t, manifest.Only("ClusterClass", "").Objects, 1, flavor)
		}
		_, err := w.DryRun(manifest)
		require.NoError(t, err, flavor)
	}
	require.Equal(t, w.Generate("aks", 2).Objects, w.Generate("", 2).Objects, "the default flavor")
}

// administrator is a view of the manager's namespace, where identities have their Secrets.
func administrator(w *harness.World) *harness.World {
	view := *w
	view.Namespace = "capstan-system"
	return &view
}

func copySandboxIdentity(w *harness.World, name string, labels map[string]string) {
	admin := administrator(w)
	identity := &infrav1.CapstanIdentity{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       harness.Get[infrav1.CapstanIdentity](admin, w.Env["CAPSTAN_IDENTITY"]).Spec,
	}
	identity.Spec.SecretRef.Name = name
	require.NoError(w.T, w.Client.Create(w.Ctx, identity))
	require.NoError(w.T, w.Client.Create(w.Ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: admin.Namespace, Name: name},
		StringData: map[string]string{infrav1.ClientSecretKey: w.Env["AZURE_CLIENT_SECRET"]},
	}))
}

func (j *journey) createClusters(t *testing.T) {
	aks, vms, lost := j.atOrigin(t, j.aks), j.atOrigin(t, j.vms), j.atOrigin(t, j.lost)
	copySandboxIdentity(aks, aks.Name+"-travels", map[string]string{clusterctlv1.ClusterctlMoveHierarchyLabel: ""})
	copySandboxIdentity(aks, aks.Name+"-stays", nil)
	identity := "CAPSTAN_IDENTITY=" + aks.Name + "-travels"
	aks.Apply(aks.Generate("aks", 0, identity).Without("", "-workers").Edit("Cluster", "", protect(`"true"`)))
	vms.Apply(vms.Generate("machineset", 1, identity).
		Edit("MachineHealthCheck", "-workers", harness.PromptChecks(5)))
	doomed := j.atOrigin(t, j.doomed)
	doomed.Apply(doomed.Generate("machineset", 1).Edit("Cluster", "", protect(`"true"`)))
	j.lostManifest = lost.Generate("aks", 1)
	lost.Apply(j.lostManifest)

	// After a replacement, the agent pool no longer has the name that the manifest gives it.
	lost.WaitMachines("-workers", 1)
	bigger := lost.Name + "-bigger"
	template := j.lostManifest.Only("AKSMachineTemplate", "-workers").
		Edit("", "", "{metadata: {name: "+bigger+"}, spec: {template: {spec: {vmSize: Standard_D8s_v5}}}}")
	j.lostManifest = j.lostManifest.Plus(template).Edit("AKSMachinePool", "-workers", "spec: {templateRef: {name: "+bigger+"}}")
	lost.Apply(j.lostManifest)

	failed := vms.WaitMachines("-workers", 1)[0]
	vms.Patch("Machine", failed.Name, "metadata: {annotations: {"+infrav1.PreserveAnnotation+": now}}")
	vms.WaitCondition("CapstanMachine", failed.Spec.InfrastructureRef.Name, infrav1.PreservedCondition, "True")
	j.preserved = *harness.Get[clusterv1.Machine](vms, failed.Name)
	require.NotEmpty(t, j.preserved.Annotations[infrav1.PreserveUntilAnnotation])
	vms.SetNodeReady(failed.Spec.ProviderID, false)

	lost.Until("the first agent pool to be replaced", func() bool { return len(lost.ResourcesMatching("/agentPools/workers$")) == 0 })
	j.waitUp(t, j.atOrigin)
	lost.WaitMachines("-workers", 1)
	lost.WaitReady("AKSMachinePool", "-workers")
	aks.Resync()
	j.settled = aks.Mark()
}

// waitUp waits for the two clusters that move, as one of the management clusters sees them.
func (j *journey) waitUp(t *testing.T, view func(*testing.T, *harness.World) *harness.World) {
	aks, vms := view(t, j.aks), view(t, j.vms)
	aks.WaitMachines("-system", 1)
	aks.WaitReady("AKSMachinePool", "-system")
	aks.WaitReady("AKSControlPlane", "")
	vms.WaitCondition("CapstanMachine", j.preserved.Spec.InfrastructureRef.Name, infrav1.PreservedCondition, "True "+infrav1.PreservedFailedReason)
	vms.Until("the preserved machine and its replacement, each with a Node", func() bool {
		machines := vms.Machines("-workers")
		return len(machines) == 2 && machines[0].Status.NodeRef.IsDefined() && machines[1].Status.NodeRef.IsDefined()
	})
	vms.WaitReady("CapstanMachineSet", "-workers")
	for _, w := range []*harness.World{aks, vms} {
		w.WaitReady("CapstanCluster", "")
		w.WaitCondition("Cluster", "", clusterv1.ClusterAvailableCondition, "True")
	}
}

func (j *journey) requireNoWrites(w *harness.World) {
	w.T.Helper()
	w.Resync()
	require.Empty(w.T, w.Writes("", "").After(j.settled).Lines())
}

func (j *journey) describe(t *testing.T) {
	for w, objects := range map[*harness.World][]string{
		j.aks: {"CapstanCluster $NAMESPACE/$NAME", "AKSControlPlane $NAMESPACE/$NAME", "MachinePool $NAMESPACE/$NAME-system", "AKSMachinePool $NAMESPACE/$NAME-system"},
		j.vms: {"CapstanCluster $NAMESPACE/$NAME", "KubeadmControlPlane $NAMESPACE/$NAME-control-plane", "CapstanMachineSet $NAMESPACE/$NAME-workers"},
	} {
		tree := j.atOrigin(t, w).Clusterctl("describe", "cluster", w.Name, "--namespace", w.Namespace, "--echo", "--grouping=false")
		for _, object := range objects {
			require.Contains(t, tree, w.Expand(object))
		}
	}
}

func (j *journey) upgrade(t *testing.T) {
	w := j.atOrigin(t, j.aks)
	require.Contains(t, w.Clusterctl("upgrade", "plan"), nextRelease)
	w.Clusterctl("upgrade", "apply", "--infrastructure", "capstan:"+nextRelease, "--wait-providers")
	require.Equal(t, releaseImage(nextRelease), w.ManagerStatus().Image)
	require.Contains(t, w.ManagerLog(), fmt.Sprintf("version=%q", nextRelease))

	_, err := j.atOrigin(t, j.lost).DryRun(j.lostManifest.Only("AKSMachineTemplate", "-system").Edit("", "", "spec: {template: {spec: {vmSize: Standard_D8s_v5}}}"))
	require.ErrorContains(t, err, "is invalid", "the new build's webhook must answer")
	j.requireNoWrites(w)
	j.waitUp(t, j.atOrigin)
}

func (j *journey) move(t *testing.T) {
	from, aks, vms := j.atOrigin(t, j.aks), j.aks.For(t), j.vms.For(t)
	resources := aks.Resources()
	from.Clusterctl("move", "--namespace", from.Namespace, "--to-kubeconfig", sandbox.Env["KUBECONFIG"])
	from.WaitNoObjects()
	aks.WaitDeletable("AKSControlPlane", "", false)
	aks.Patch("Cluster", "", protect("null"))

	require.True(t, aks.Exists("AKSMachineTemplate", "-system"))
	require.True(t, vms.Exists("CapstanMachineTemplate", "-workers"))
	require.True(t, vms.Exists("CapstanRemediationTemplate", "-workers"))
	j.waitUp(t, j.atTarget)
	j.requireNoWrites(aks)
	require.Equal(t, resources, aks.Resources())
	require.Equal(t, j.preserved.Annotations[infrav1.PreserveUntilAnnotation],
		harness.Get[clusterv1.Machine](vms, j.preserved.Name).Annotations[infrav1.PreserveUntilAnnotation])
}

func (j *journey) rescue(t *testing.T) {
	from, to := j.atOrigin(t, j.doomed), j.doomed.For(t)
	node := from.WaitMachines("-workers", 1)[0].Spec.ProviderID
	from.WaitCondition("Cluster", "", clusterv1.ClusterAvailableCondition, "True")
	since := from.Mark()
	from.Kubectl("", "delete", "namespace", from.Namespace, "--wait=false")
	from.WaitCondition("Namespace", from.Namespace, string(corev1.NamespaceDeletionContentFailure), "cannot finish deleting")

	from.Clusterctl("move", "--namespace", from.Namespace, "--to-kubeconfig", sandbox.Env["KUBECONFIG"])
	from.WaitNoObjects()
	to.Apply(to.Generate("machineset", 1))
	require.Equal(t, node, to.WaitMachines("-workers", 1)[0].Spec.ProviderID)
	to.WaitCondition("Cluster", "", clusterv1.ClusterAvailableCondition, "True")
	require.Empty(t, to.Writes("", "").After(since).Lines())

	to.Patch("Cluster", "", protect("null"))
	to.WaitDeletable("CapstanCluster", "", true)
	to.Delete("Cluster", "")
}

func (j *journey) checkIdentities(t *testing.T) {
	from, to := administrator(j.atOrigin(t, j.aks)), administrator(j.aks.For(t))
	for _, kind := range []string{"CapstanIdentity", "Secret"} {
		require.True(t, to.Exists(kind, "-travels"), kind)
		require.False(t, to.Exists(kind, "-stays"), kind)
		require.True(t, from.Exists(kind, "-travels"), "other namespaces of the origin may need the %s", kind)
	}
}

func (j *journey) deleteProvider(t *testing.T) {
	w := j.atOrigin(t, j.lost)
	w.Clusterctl("delete", "--infrastructure", "capstan")
	w.Until("the manager to stop", func() bool { return w.ManagerStatus().PID == 0 })
	require.Empty(t, administrator(w).Kubectl("", "get", "deployments,validatingwebhookconfigurations,validatingadmissionpolicies",
		"--selector", clusterv1.ProviderNameLabel+"="+repository.Label, "--output", "name"))
	require.True(t, w.Exists("AKSControlPlane", ""))

	w.Clusterctl("init", "--infrastructure", "capstan:"+nextRelease, "--wait-providers")
	j.requireNoWrites(w)
}

func (j *journey) loseOrigin(t *testing.T) {
	w := j.lost.For(t)
	manager, resources := j.atOrigin(t, j.lost).ManagerStatus(), w.Resources()
	node := j.atOrigin(t, j.lost).WaitMachines("-workers", 1)[0].Spec.ProviderID
	j.origin.Stop()
	require.ErrorIs(t, syscall.Kill(manager.PID, 0), syscall.ESRCH, "a sandbox must leave no process behind")
	require.NoFileExists(t, filepath.Join(j.origin.Dir, "env"))

	w.Apply(j.lostManifest)
	require.Equal(t, node, w.WaitMachines("-workers", 1)[0].Spec.ProviderID)
	w.WaitReady("AKSMachinePool", "-workers")
	w.WaitCondition("Cluster", "", clusterv1.ClusterAvailableCondition, "True")
	j.requireNoWrites(w)
	require.Equal(t, resources, w.Resources())
}

func (j *journey) restoreBackup(t *testing.T) {
	aks, vms, backup := j.aks.For(t), j.vms.For(t), t.TempDir()
	app := vms.App("shop", 1, 0, corev1.PodSpec{})
	pods := app.PodNames()
	aks.Clusterctl("move", "--namespace", aks.Namespace, "--to-directory", backup)
	for _, w := range []*harness.World{aks, vms} {
		w.Patch("CapstanCluster", "", orphanEverything)
		w.WaitReady("CapstanCluster", "")
	}
	pruneNamespace(aks)

	aks.Clusterctl("move", "--from-directory", backup)
	j.waitUp(t, j.atTarget)
	j.requireNoWrites(aks)
	require.Equal(t, pods, app.PodNames())
}

func (j *journey) deleteClusters(t *testing.T) {
	for _, w := range []*harness.World{j.aks, j.vms, j.lost} {
		w.For(t).Delete("Cluster", "")
	}
	j.aks.For(t).WaitEmpty()
	j.lost.For(t).WaitEmpty()
	j.doomed.For(t).WaitEmpty()
	administrator(j.aks.For(t)).Delete("CapstanIdentity", "-travels")
}
