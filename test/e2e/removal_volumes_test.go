//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

// attachVolume records a disk in both of the places where Kubernetes does. The sandbox runs no CSI driver to undo it.
func (n *watchedNode) attachVolume() (detach func()) {
	w := n.w
	w.T.Helper()
	setAttached := func(volumes string) {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"status": {"volumesAttached": `+volumes+`}}`))
		require.NoError(w.T, n.workload.Status().Patch(w.Ctx, n.read(), patch))
	}
	attachment := &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: n.name}, Spec: storagev1.VolumeAttachmentSpec{
		Attacher: "disk.csi.azure.com", NodeName: n.name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("data")},
	}}
	require.NoError(w.T, n.workload.Create(w.Ctx, attachment))
	attachment.Status.Attached = true
	require.NoError(w.T, n.workload.Status().Update(w.Ctx, attachment))
	setAttached(`[{"name": "kubernetes.io/csi/disk.csi.azure.com^data", "devicePath": ""}]`)
	return func() {
		setAttached("null")
		require.NoError(w.T, n.workload.Delete(w.Ctx, attachment))
	}
}

func (k poolKind) volumeHoldsAReadyNode(_ *testing.T, w *harness.World) {
	pool := k.newPool(w, "livedisk", 1, respectingBudgets)
	node := pool.firstNode(w)
	detach := node.attachVolume()

	w.Delete("Machine", node.machine)
	waitHeld(w, k.name, pool.object, node.requireInAzure, deletingFor(infrav1.WaitingForVolumeDetachReason, false))

	detach()
	node.waitRemoved()
}

// Cluster API stops waiting only for a Node whose Ready is Unknown. This one's is False.
func (k poolKind) volumeDoesNotHoldADeadNode(_ *testing.T, w *harness.World) {
	pool := k.newPool(w, "deaddisk", 1, respectingBudgets)
	node := pool.firstNode(w)
	// The simulated kubelet rewrites the Node's whole status, so it breaks before the volume is recorded.
	w.SetNodeReady(pool.machines[0].Spec.ProviderID, false)
	w.WaitCondition("Machine", node.machine, clusterv1.MachineNodeReadyCondition, "False")
	node.attachVolume()

	w.Delete("Machine", node.machine)
	node.waitRemoved()
}
