// Package webhooks does the admission work that CEL cannot. It never calls Azure, and never intercepts a DELETE.
package webhooks

import (
	"errors"
	"fmt"

	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Setup adds all webhooks to the manager's webhook server.
func Setup(mgr ctrl.Manager) error {
	// Any manager answers for any cluster, so none may rely on its cache.
	config := rest.CopyConfig(mgr.GetConfig())
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, nil
	live, err := client.New(config, client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return fmt.Errorf("building the webhooks' client: %w", err)
	}
	var errs []error
	for _, hook := range all(live) {
		errs = append(errs, hook.serve(mgr))
	}
	return errors.Join(errs...)
}

type webhook interface{ serve(ctrl.Manager) error }

func all(live client.Client) []webhook {
	return []webhook{
		reviewed(live, &infrav1.AKSControlPlane{}, controlPlaneSize, (*review).controlPlane).except(endpointOfControlPlane),
		reviewed(live, &infrav1.AKSControlPlaneTemplate{}, controlPlaneTemplateSize, (*review).controlPlaneTemplate),
		reviewed(live, &infrav1.AKSMachinePool{}, aksPoolPlanner{reader: live}, (*review).aksPool).except(providerIDsOfPool),
		reviewed(live, &infrav1.AKSMachinePoolTemplate{}, poolTemplateSize, (*review).aksPoolTemplate),
		reviewed(live, &infrav1.AKSMachineTemplate{}, aksTemplatePlanner{reader: live}, (*review).aksMachineTemplate),
		reviewed(live, &infrav1.CapstanCluster{}, nil, (*review).capstanCluster).except(endpointOfCluster),
		reviewed(live, &infrav1.CapstanClusterTemplate{}, nil, (*review).capstanClusterTemplate),
		reviewed(live, &infrav1.CapstanMachine{}, capstanMachineValidator{}, (*review).machine).except(anyEditOfMachine),
		reviewed(live, &infrav1.CapstanMachineTemplate{}, capstanMachineTemplateValidator{}, (*review).machineTemplate),
		reviewed(live, &infrav1.CapstanMachineSet{}, machineSetPlanner{reader: live}, (*review).machineSet).except(providerIDsOfSet),
		reviewed(live, &infrav1.CapstanMachineSetTemplate{}, setTemplateSize, (*review).machineSetTemplate),
		reviewed(live, &clusterv1.Cluster{}, nil, (*review).cluster).except(unreviewedInCluster),
		reviewed(live, &clusterv1.MachinePool{}, nil, (*review).machinePool).except(bookkeepingOfMachinePool),
	}
}
