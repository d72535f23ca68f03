package guests

import (
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
)

const (
	cloudProviderAddOn = "cloud-provider"
	cniAddOn           = "cni"

	uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"
)

// addOns are those that have arrived in a cluster. Only hosts that booted under join-uninitialized wait for them.
type addOns struct{ cloudProvider, cni bool }

type addOnArrival struct {
	Cluster string `json:"cluster"`
	AddOn   string `json:"addOn"`
}

func (g *Guests) installAddOn(request addOnArrival) *refusal {
	if request.AddOn != cloudProviderAddOn && request.AddOn != cniAddOn {
		return refuse(http.StatusBadRequest, fmt.Sprintf("addOn must be %s or %s", cloudProviderAddOn, cniAddOn))
	}
	c, refused := g.findCluster(request.Cluster)
	if refused != nil {
		return refused
	}
	if request.AddOn == cniAddOn {
		c.addOns.cni = true
	} else {
		c.addOns.cloudProvider = true
	}
	for _, h := range g.hosts {
		if h.cluster == c {
			g.publish(h)
		}
	}
	return nil
}

// withholdMissing takes from a Node what the add-ons that have not arrived would give it.
func (a addOns) withholdMissing(n *node) {
	if !a.cloudProvider {
		n.providerID = ""
		n.taints = append(n.taints, corev1.Taint{Key: uninitializedTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule})
		for _, label := range []string{corev1.LabelInstanceTypeStable, corev1.LabelTopologyRegion, corev1.LabelTopologyZone} {
			delete(n.labels, label)
		}
	}
	if !a.cni && n.health == ready {
		n.health = unready
	}
}
