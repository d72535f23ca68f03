package poolmachine

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
)

// Scale is a pool's size against what is asked of it.
type Scale struct {
	// Replicas are the machines that exist, those being deleted included. Desired is 0 for a pool that goes.
	Replicas, Desired int32
	// Removing means that machines are on their way out. Until then, those above Desired are only a surge.
	Removing bool
	// Drains is what they wait for, or nil.
	Drains *drain.Outcome
}

// ScalingDown returns that condition of Cluster API's contract.
func (s Scale) ScalingDown() metav1.Condition {
	if !s.Removing || s.Replicas <= s.Desired {
		return controller.False(clusterv1.ScalingDownCondition, infrav1.NotScalingDownReason, "")
	}
	message := fmt.Sprintf("Scaling down from %d to %d replicas", s.Replicas, s.Desired)
	if s.Drains != nil {
		message += ". " + s.Drains.Message()
	}
	return controller.True(clusterv1.ScalingDownCondition, infrav1.SetScalingDownReason, message)
}
