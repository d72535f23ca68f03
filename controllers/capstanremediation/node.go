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
	"github.com/capstan-provider/capstan/internal/disruption"
	"github.com/capstan-provider/capstan/internal/preserve"
)

// scaleDownDisabled, when "true", keeps the cluster autoscaler from removing a Node.
const scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// nodeChanges is what Capstan changed on a Node. It is stored there in the same write as the changes.
type nodeChanges struct {
	Cordoned bool `json:"cordoned,omitempty"`
	Shielded bool `json:"shielded,omitempty"`
	// ShieldWas is the value that the shield replaced.
	ShieldWas *string `json:"shieldWas,omitempty"`
}

// tendNode brings the Node in line with the record. While a drain is unfinished it says what that waits for.
func (r *machineReconciler) tendNode(ctx context.Context, s subject) (drain string, err error) {
	if s.node == nil {
		return "", nil
	}
	marked, reported := markNode(s.node, s.record), s.nodeWithCondition(r.env.Clock.Now())
	remark, rereport := !equality.Semantic.DeepEqual(marked, s.node), !equality.Semantic.DeepEqual(reported, s.node)
	if remark || rereport {
		remote, err := r.env.Clusters.GetClient(ctx, client.ObjectKeyFromObject(s.cluster))
		if err == nil && remark {
			err = remote.Patch(ctx, marked, controller.Locked(s.node))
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
	outcome, err := r.env.Drainer.Drain(ctx, disruption.Request{
		Cluster: s.cluster, Subject: s.machine, Machine: s.machine, ProviderIDs: []string{s.infra.Spec.ProviderID},
	})
	if outcome.Done {
		return "", err
	}
	return outcome.Message(), err
}

// markNode returns a copy of a Node with the cordon and the shield that the record calls for.
// Only what Capstan did is ever undone.
func markNode(seen *corev1.Node, record preserve.Record) *corev1.Node {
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
		ours.Shielded, ours.ShieldWas = true, nil
		if set {
			ours.ShieldWas = &value
		}
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, scaleDownDisabled, "true")
	case !record.Preserved() && ours.Shielded:
		if value == "true" && ours.ShieldWas != nil {
			node.Annotations[scaleDownDisabled] = *ours.ShieldWas
		} else if value == "true" {
			delete(node.Annotations, scaleDownDisabled)
		}
		ours.Shielded, ours.ShieldWas = false, nil
	}

	delete(node.Annotations, infrav1.PreservationChangesAnnotation)
	if ours != (nodeChanges{}) {
		text, _ := json.Marshal(ours) //nolint:errchkjson // Strings and booleans always encode.
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, infrav1.PreservationChangesAnnotation, string(text))
	}
	return node
}

// nodeWithCondition returns a copy of the Node that has the Preserved condition only while it is preserved.
func (s subject) nodeWithCondition(now time.Time) *corev1.Node {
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
