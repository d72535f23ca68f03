package network

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const portsFormat = "%d:%d"

// Ports are where a load balancer listens, and where the machines behind it do.
type Ports struct{ Frontend, Backend int32 }

// PortsOf returns the API server's ports as they are stored on a cluster. It is zero without an apiServer.
func PortsOf(cluster *infrav1.CapstanCluster) Ports {
	if cluster.Spec.APIServer == nil {
		return Ports{}
	}
	var stored Ports
	if _, err := fmt.Sscanf(cluster.Annotations[infrav1.APIServerPortsAnnotation], portsFormat, &stored.Frontend, &stored.Backend); err == nil {
		return stored
	}
	return Ports{Frontend: cluster.Spec.APIServer.FrontendPort(), Backend: infrav1.DefaultAPIServerPort}
}

// Store makes PortsOf return these. Most clusters need no annotation for that.
func (p Ports) Store(cluster *infrav1.CapstanCluster) {
	if delete(cluster.Annotations, infrav1.APIServerPortsAnnotation); p != PortsOf(cluster) {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, infrav1.APIServerPortsAnnotation, fmt.Sprintf(portsFormat, p.Frontend, p.Backend))
	}
}
