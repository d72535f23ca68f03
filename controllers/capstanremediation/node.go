package capstanremediation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/preserve"
)

// scaleDownDisabled, when "true", keeps the cluster autoscaler from removing a Node.
const scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// nodeChanges is what Capstan changed on a Node. It is stored there in the same write as the changes.
type nodeChanges struct {
	Cordoned          bool `json:"cordoned,omitempty"`
	ScaleDownDisabled bool `json:"shielded,omitempty"`
	// ScaleDownDisabledWas is the value that Capstan replaced.
	ScaleDownDisabledWas *string `json:"shieldWas,omitempty"`
}

// reconcileNode brings the Node in line with the record. While a drain is unfinished it says what that waits for.
func (r *machineReconciler) reconcileNode(ctx context.Context, s snapshot) (progress string, err error) {
	if s.node == nil {
		return "", nil
	}
	desired, reported := desiredNode(s.node, s.record), s.nodeWithCondition(r.Clock.Now())
	change, rereport := !equality.Semantic.DeepEqual(desired, s.node), !equality.Semantic.DeepEqual(reported, s.node)
	if change || rereport {
		remote, err := r.Clusters.GetClient(ctx, client.ObjectKeyFromObject(s.cluster))
		if err == nil && change {
			err = remote.Patch(ctx, desired, controller.Locked(s.node))
		}
		if err == nil && rereport {
			err = remote.Status().Patch(ctx, reported, client.StrategicMergeFrom(s.node))
		}
		if client.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("updating Node %s: %w", s.node.Name, err)
		}
	}
	if !s.record.Preserved() || !s.record.Failed {
		return "", nil
	}
	// The empty policy is Respect. A pool's own policy covers the removal of nodes, which this is not.
	outcomes, err := r.Drainer.Drain(ctx, drain.Request{
		Cluster: s.cluster, Subject: s.machine, Nodes: []drain.Node{{ProviderID: s.infra.Spec.ProviderID, Machine: s.machine}},
	})
	outcome := outcomes[0]
	if outcome.Drained {
		return "", err
	}
	return outcome.Message(), err
}

// desiredNode returns a copy of a Node with the cordon and the autoscaler's annotation that the record calls for.
// Only what Capstan did is ever undone.
func desiredNode(seen *corev1.Node, record preserve.Record) *corev1.Node {
	node := seen.DeepCopy()
	var ours nodeChanges
	if json.Unmarshal([]byte(node.Annotations[infrav1.PreservationChangesAnnotation]), &ours) != nil {
		ours = nodeChanges{}
	}

	switch cordon := record.Preserved() && record.Failed; {
	case cordon && !node.Spec.Unschedulable:
		node.Spec.Unschedulable, ours.Cordoned = true, true
	case !cordon && ours.Cordoned:
		node.Spec.Unschedulable, ours.Cordoned = false, false
	}

	switch value, set := node.Annotations[scaleDownDisabled]; {
	case record.Preserved() && value != "true":
		ours.ScaleDownDisabled, ours.ScaleDownDisabledWas = true, nil
		if set {
			ours.ScaleDownDisabledWas = &value
		}
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, scaleDownDisabled, "true")
	case !record.Preserved() && ours.ScaleDownDisabled:
		if value == "true" && ours.ScaleDownDisabledWas != nil {
			node.Annotations[scaleDownDisabled] = *ours.ScaleDownDisabledWas
		} else if value == "true" {
			delete(node.Annotations, scaleDownDisabled)
		}
		ours.ScaleDownDisabled, ours.ScaleDownDisabledWas = false, nil
	}

	delete(node.Annotations, infrav1.PreservationChangesAnnotation)
	if ours != (nodeChanges{}) {
		text, _ := json.Marshal(ours) //nolint:errchkjson // Strings and booleans always encode.
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, infrav1.PreservationChangesAnnotation, string(text))
	}
	return node
}

// nodeWithCondition returns a copy of the Node that has the Preserved condition only while it is preserved.
func (s snapshot) nodeWithCondition(now time.Time) *corev1.Node {
	node := s.node.DeepCopy()
	isPreserved := func(c corev1.NodeCondition) bool { return c.Type == infrav1.PreservedCondition }
	if !s.record.Preserved() {
		node.Status.Conditions = slices.DeleteFunc(node.Status.Conditions, isPreserved)
		return node
	}
	if !slices.ContainsFunc(node.Status.Conditions, isPreserved) {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
			Type: infrav1.PreservedCondition, LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
		})
	}
	condition := &node.Status.Conditions[slices.IndexFunc(node.Status.Conditions, isPreserved)]
	condition.Status = corev1.ConditionTrue
	condition.Reason, condition.Message = s.explain()
	return node
}
