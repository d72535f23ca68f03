// Package gateway publishes API servers through a shared Gateway API gateway, by SNI.
//
// One route without its backend can stop a gateway from applying anyone's changes. So a route is
// created after the objects that it points at, and a finalizer keeps those until the route is gone.
package gateway

import (
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	// Label is on every object of a publication, so that only those need watching.
	Label = "capstan.cluster.x-k8s.io/gateway"
	// ownerAnnotation names the CapstanCluster. An owner reference cannot cross namespaces.
	ownerAnnotation = "capstan.cluster.x-k8s.io/capstancluster"

	portName = "https"
)

// Publication is one API server behind the gateway.
type Publication struct {
	// Owner is the CapstanCluster.
	Owner types.NamespacedName
	Host  string
	// IP and Port are the internal load balancer's.
	IP   string
	Port int32
}

// Host is a cluster's name on the gateway. A namespace has no dots, so no two clusters share one.
func Host(cluster types.NamespacedName, domain string) (string, error) {
	host := cluster.Name + "." + cluster.Namespace + "." + domain
	if problems := validation.IsDNS1123Subdomain(host); len(problems) > 0 {
		return "", fmt.Errorf("%s is not a valid host name: %s", host, strings.Join(problems, "; "))
	}
	return host, nil
}

// Name is the name of all four objects of a CapstanCluster. Routes of every tenant share a namespace,
// so the hash is long enough that nobody can pick a name that collides with another's.
func Name(owner types.NamespacedName) string {
	const readable = 32
	text := strings.ReplaceAll(owner.Namespace+"-"+owner.Name, ".", "-")
	hash := sha256.Sum256([]byte(owner.String()))
	return fmt.Sprintf("apiserver-%s-%x", text[:min(len(text), readable)], hash[:10])
}

// OwnerOf returns the CapstanCluster that an object was made for.
func OwnerOf(object client.Object) (types.NamespacedName, bool) {
	namespace, name, _ := strings.Cut(object.GetAnnotations()[ownerAnnotation], "/")
	owner := types.NamespacedName{Namespace: namespace, Name: name}
	return owner, object.GetName() == Name(owner)
}

// The shape functions spell out the API server's defaults, so that an object at rest compares equal.

func (p Publication) shapeService(service *corev1.Service) {
	service.Spec.Type = corev1.ServiceTypeClusterIP
	service.Spec.Selector, service.Spec.ExternalName = nil, ""
	service.Spec.Ports = []corev1.ServicePort{{
		Name: portName, Protocol: corev1.ProtocolTCP, Port: p.Port, TargetPort: intstr.FromInt32(p.Port),
	}}
}

func (p Publication) shapeSlice(slice *discoveryv1.EndpointSlice) {
	slice.Labels[discoveryv1.LabelServiceName] = Name(p.Owner)
	slice.Labels[discoveryv1.LabelManagedBy] = "capstan.cluster.x-k8s.io"
	slice.AddressType = discoveryv1.AddressTypeIPv4
	slice.Endpoints = []discoveryv1.Endpoint{{
		Addresses: []string{p.IP}, Conditions: discoveryv1.EndpointConditions{Ready: ptr.To(true)},
	}}
	slice.Ports = []discoveryv1.EndpointPort{{Name: ptr.To(portName), Protocol: ptr.To(corev1.ProtocolTCP), Port: &p.Port}}
}

func (p Publication) shapeGrant(grant *gatewayv1.ReferenceGrant, gateway types.NamespacedName) {
	grant.Spec = gatewayv1.ReferenceGrantSpec{
		From: []gatewayv1.ReferenceGrantFrom{{Group: gatewayv1.GroupName, Kind: "TLSRoute", Namespace: gatewayv1.Namespace(gateway.Namespace)}},
		To:   []gatewayv1.ReferenceGrantTo{{Kind: "Service", Name: ptr.To(gatewayv1.ObjectName(Name(p.Owner)))}},
	}
}

func (p Publication) shapeRoute(route *gatewayv1.TLSRoute, gateway types.NamespacedName) {
	// No port is named: a listener's port often differs from the one that clients dial.
	route.Spec.ParentRefs = []gatewayv1.ParentReference{{
		Group: ptr.To[gatewayv1.Group](gatewayv1.GroupName),
		Kind:  ptr.To[gatewayv1.Kind]("Gateway"),
		Name:  gatewayv1.ObjectName(gateway.Name),
	}}
	route.Spec.Hostnames = []gatewayv1.Hostname{gatewayv1.Hostname(p.Host)}
	route.Spec.Rules = []gatewayv1.TLSRouteRule{{BackendRefs: []gatewayv1.BackendRef{{
		BackendObjectReference: gatewayv1.BackendObjectReference{
			Group:     ptr.To[gatewayv1.Group](""),
			Kind:      ptr.To[gatewayv1.Kind]("Service"),
			Namespace: ptr.To(gatewayv1.Namespace(p.Owner.Namespace)),
			Name:      gatewayv1.ObjectName(Name(p.Owner)),
			Port:      &p.Port,
		},
		Weight: ptr.To[int32](1),
	}}}}
}
