package network

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/internal/azure/resources"
)

// Interfaces returns the lower-case names of the group's network interfaces, as far as the subnets of the
// subscription showed them since a time. That list is read in each sync period anyway.
func (n *Infrastructure) Interfaces(ctx context.Context, since time.Time) (sets.Set[string], error) {
	networks, err := n.virtualNetworks.All(ctx, since)
	if err != nil {
		return nil, err
	}
	names, prefix := sets.New[string](), strings.ToLower(n.spec.GroupID+"/providers/"+resources.Interfaces+"/")
	for _, network := range networks {
		for _, subnet := range network.Properties.Subnets {
			for _, address := range ensured(&subnet.Properties).IPConfigurations {
				if rest, inGroup := strings.CutPrefix(strings.ToLower(ptr.Deref(address.ID, "")), prefix); inGroup {
					name, _, _ := strings.Cut(rest, "/")
					names.Insert(name)
				}
			}
		}
	}
	return names, nil
}
