package azuresim

import "context"

// Guests is the software inside simulated resources: API servers and kubelets.
// The simulator says what is powered on. It knows nothing else of Kubernetes.
// Every method is idempotent and is called with no simulator lock held.
type Guests interface {
	// RunCluster makes an AKS API server answer, at creation, start and update.
	RunCluster(ctx context.Context, cluster GuestCluster) (ClusterAccess, error)
	// StopCluster silences an AKS API server and keeps its data.
	StopCluster(clusterID string)
	// DeleteCluster ends an AKS API server and drops its data.
	DeleteCluster(clusterID string)
	// Drain cordons AKS nodes and tries once to evict their pods, as AKS does.
	// It returns the pods that remain, as namespace/name.
	Drain(ctx context.Context, clusterID string, nodeNames []string) (remaining []string, err error)

	// Boot powers on a VM or an AKS node, or tells a running one what changed. It does not block.
	Boot(host Host)
	// PowerOff stops a host. Its Node stays and turns unready.
	PowerOff(hostID string)
	// Remove destroys a host. AKS deletes the Node of its own hosts; a plain VM's Node stays.
	Remove(hostID string)
	// SerialLog is what the host has written to its console.
	SerialLog(hostID string) string
}

// GuestCluster is the control plane of an AKS cluster.
type GuestCluster struct {
	ID string
	// Version is a full version with no leading v.
	Version string
	// AcceptsToken is set when the cluster uses Entra ID. It reports who a bearer token belongs to.
	AcceptsToken func(token string) (principalID string, ok bool)
}

// ClusterAccess is how to reach a running AKS API server.
type ClusterAccess struct {
	// Server is an https URL on loopback. It does not change while the cluster exists.
	Server                           string
	CAPEM, AdminCertPEM, AdminKeyPEM []byte
}

// Host is a VM or an AKS node.
type Host struct {
	// ID is the ARM resource ID, in whatever letter case Azure returns it.
	ID           string
	ComputerName string
	Size         string
	Location     string
	Zone         string

	// CustomData is a plain VM's decoded cloud-init document.
	CustomData []byte
	// Frontends are the load balancer frontends that forward to a plain VM.
	Frontends []Frontend

	// Version is the kubelet's. A plain VM has one only if its image is named for a Kubernetes version.
	Version string

	// ClusterID and the fields after it are set for AKS nodes only.
	ClusterID string
	Labels    map[string]string
	// Taints have the form key=value:Effect.
	Taints []string
}

// Frontend is an address on which a load balancer listens.
type Frontend struct {
	// Address is on loopback for a public IP. A private one must never be dialled.
	Address string
	Port    int
}
