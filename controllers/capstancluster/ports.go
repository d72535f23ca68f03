package capstancluster

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/network"
)

// maxFrontendPort is the highest that Azure's load balancers take.
const maxFrontendPort = 65534

// settlePorts stores the API server's ports. The load balancer's is fixed by the first write to Azure, since it is in
// the endpoint. The machines' is fixed once one of them has run.
//
// Nothing in Cluster API acts on clusterNetwork.apiServerPort, and kubeadm binds only where bindPort says. So bindPort
// decides for a KubeadmControlPlane, and other control planes are trusted to follow the Cluster.
func settlePorts(cluster *infrav1.CapstanCluster, owner *clusterv1.Cluster, plane controlPlane) error {
	server := cluster.Spec.APIServer
	if server == nil {
		return nil
	}
	ports := network.PortsOf(cluster)
	switch {
	case !cluster.ReachedAzure():
		ports = newPorts(cluster, owner, plane)
		if err := checkNewPorts(server, ports, plane); err != nil {
			return err
		}
	case plane.initPort != 0 && !controlPlaneHasRun(cluster, owner):
		ports.Backend = plane.initPort
	}
	if err := ports.CheckAdditional(server); err != nil {
		return invalidf("%v", err)
	}
	ports.Store(cluster)
	return nil
}

func newPorts(cluster *infrav1.CapstanCluster, owner *clusterv1.Cluster, plane controlPlane) network.Ports {
	server, asked := cluster.Spec.APIServer, owner.Spec.ClusterNetwork.APIServerPort
	backend := cmp.Or(plane.initPort, asked, infrav1.DefaultAPIServerPort)
	frontend := cmp.Or(asked, backend)
	// Clients know this endpoint already, as when this object replaces another. A gateway's has a port of its own.
	known := cmp.Or(cluster.Spec.ControlPlaneEndpoint.Port, owner.Spec.ControlPlaneEndpoint.Port)
	if known != 0 && known != frontend && server.Type != infrav1.APIServerGateway {
		frontend = infrav1.DefaultAPIServerPort
	}
	return network.Ports{Frontend: cmp.Or(server.Port, frontend), Backend: backend}
}

func checkNewPorts(server *infrav1.APIServer, ports network.Ports, plane controlPlane) error {
	switch {
	case ports.Frontend > maxFrontendPort:
		return invalidf("A load balancer cannot listen on port %d: choose another, or set apiServer.port", ports.Frontend)
	case plane.initPort != plane.joinPort:
		return invalidf("The KubeadmControlPlane's first machine would listen on port %d and the others on %d: %s", plane.initPort, plane.joinPort, setBindPorts(ports.Frontend))
	case server.PrivateDNS != nil && server.Port == 0 && ports.Frontend != ports.Backend:
		// A VM cannot reach itself through an internal load balancer, so it resolves the name to 127.0.0.1.
		return invalidf("The endpoint would have port %d, and the control plane machines, which reach it on themselves, would listen on %d: %s",
			ports.Frontend, ports.Backend, setBindPorts(ports.Frontend))
	default:
		return nil
	}
}

func setBindPorts(port int32) string {
	return fmt.Sprintf("set localAPIEndpoint.bindPort to %d in the KubeadmControlPlane's initConfiguration and joinConfiguration.controlPlane", port)
}

func controlPlaneHasRun(cluster *infrav1.CapstanCluster, owner *clusterv1.Cluster) bool {
	return metav1.HasAnnotation(cluster.ObjectMeta, controlPlaneAnnotation) || ptr.Deref(owner.Status.Initialization.ControlPlaneInitialized, false)
}

// portFindings words where the manifests and the load balancer disagree, beyond what the Cluster alone shows.
func portFindings(cluster *infrav1.CapstanCluster, owner *clusterv1.Cluster, plane controlPlane) (findings []string) {
	server, ports := cluster.Spec.APIServer, network.PortsOf(cluster)
	if server == nil {
		return nil
	}
	if server.Port != 0 && server.Port != ports.Frontend {
		findings = append(findings, fmt.Sprintf("CapstanCluster spec.apiServer.port: the load balancer keeps port %d, which is in the endpoint", ports.Frontend))
	}
	if server.Port == 0 && ports.Frontend != ports.Backend && owner.Spec.ClusterNetwork.APIServerPort == ports.Frontend {
		findings = append(findings, fmt.Sprintf("Cluster spec.clusterNetwork.apiServerPort: %d is only the load balancer's port, since kubeadm's bindPort is %d. "+
			"If that is meant, set the CapstanCluster's spec.apiServer.port in its place", ports.Frontend, ports.Backend))
	}
	if plane.initPort != 0 && (plane.initPort != ports.Backend || plane.joinPort != ports.Backend) {
		findings = append(findings, fmt.Sprintf("KubeadmControlPlane bindPort: the load balancer keeps sending to port %d, and reaches no machine on another: %s",
			ports.Backend, setBindPorts(ports.Backend)))
	}
	return findings
}

// probeOf takes additional ports for a sign of RKE2 or k0s, which answer an anonymous /readyz with 401.
// https://github.com/rancher/rke2/issues/7374
func probeOf(server *infrav1.APIServer, plane controlPlane) infrav1.APIServerProbe {
	switch {
	case server != nil && server.Probe != "":
		return server.Probe
	case server != nil && len(server.AdditionalPorts) > 0 && plane.kind != "" && plane.kind != kubeadmKind:
		return infrav1.APIServerProbeTCP
	default:
		return infrav1.APIServerProbeHTTPS
	}
}
