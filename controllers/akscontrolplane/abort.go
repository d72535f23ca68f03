package akscontrolplane

import (
	"slices"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/abort"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// noteAborts returns the resources whose aborted operation still holds.
func noteAborts(controlPlane *infrav1.AKSControlPlane, live *aks.Cluster) (held []string) {
	spec := controlPlane.Spec
	spec.ControlPlaneEndpoint.Host, spec.ControlPlaneEndpoint.Port = "", 0
	manifest := abort.ManifestOf(spec, controlPlane)
	abort.Note(&controlPlane.ObjectMeta, live.Aborts(), manifest)
	return slices.DeleteFunc(live.Aborts(), func(resource string) bool { return !abort.Holds(controlPlane, resource, manifest) })
}

func (m *managedCluster) clusterHeld() bool { return slices.Contains(m.held, aks.ClusterResource) }

func aborted(controlPlane *infrav1.AKSControlPlane, managed *managedCluster) error {
	what := "agent pool " + strings.Join(managed.held, ", ")
	if managed.clusterHeld() {
		what = "managed cluster " + managed.ref.Name
	}
	return controller.Blockedf(infrav1.OperationAbortedReason, "The last operation on %s was aborted in Azure. Any update of the cluster "+
		"could start it again, so none is sent. %s", what, abort.HowToResume("akscontrolplane", controlPlane))
}
