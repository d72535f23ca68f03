package gateway

import "k8s.io/apimachinery/pkg/types"

// Settings name the shared gateway that publishes API servers. The name is empty if there is none.
type Settings struct {
	types.NamespacedName
	Port   int32
	Domain string
}
