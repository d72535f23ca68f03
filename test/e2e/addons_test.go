//go:build e2e

package e2e

import (
	"path/filepath"

	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/harness"
)

// storageClassOf is the part of a shipped add-on manifest that needs only Cluster API.
func storageClassOf(w *harness.World, file string) harness.Manifest {
	w.T.Helper()
	shipped, err := filepath.Glob(filepath.Join(w.Dir, "repository", "*", "*", file))
	require.NoError(w.T, err)
	require.NotEmpty(w.T, shipped, "the release lacks %s", file)
	output, err := w.Command(w.Ctx, []string{"CLUSTER_NAME=" + w.Name},
		"clusterctl", "generate", "yaml", "--config", w.Env["CLUSTERCTL_CONFIG"], "--from", shipped[0]).Output()
	require.NoError(w.T, err)
	return w.Parse(string(output)).Only("", "-storage-class")
}

func waitDefaultStorageClass(w *harness.World) {
	w.T.Helper()
	class, api := &storagev1.StorageClass{}, w.Workload()
	w.Eventually("the StorageClass", func() error { return api.Get(w.Ctx, client.ObjectKey{Name: "managed-csi"}, class) })
	require.Equal(w.T, "true", class.Annotations["storageclass.kubernetes.io/is-default-class"])
	require.Equal(w.T, "disk.csi.azure.com", class.Provisioner)
	require.Equal(w.T, storagev1.VolumeBindingWaitForFirstConsumer, *class.VolumeBindingMode)
}
