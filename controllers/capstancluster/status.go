package capstancluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/network"
	"github.com/capstan-provider/capstan/internal/azure/resources"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/graph"
)

// maxListLength keeps a list of names within the 1 KiB of an Event's message.
const maxListLength = 800

// explain gives the errors of the Azure packages their condition reasons.
func explain(err error) error {
	if _, is := errors.AsType[*resources.DiffersError](err); is || errors.Is(err, network.ErrBadAddresses) {
		return controller.Problemf(infrav1.InfrastructureDiffersReason, "%v", err)
	}
	for cause, reason := range map[error]string{
		network.ErrSubnetNotFound:     infrav1.SubnetNotFoundReason,
		network.ErrZoneNotFound:       infrav1.DNSZoneNotFoundReason,
		network.ErrRouteTableNotFound: infrav1.RouteTableNotFoundReason,
		network.ErrRecordTaken:        infrav1.ConflictReason,
		network.ErrRepliesDiverted:    infrav1.ClusterInvalidReason,
	} {
		if errors.Is(err, cause) {
			return controller.Problemf(reason, "%v", err)
		}
	}
	return err
}

func explainAll(results graph.Results) graph.Results {
	for i := range results {
		results[i].Err = explain(results[i].Err)
	}
	return results
}

// setUnchecked reports a pass that could not look at Azure.
func setUnchecked(s *scope, err error) {
	cluster := s.Object
	for _, conditionType := range []string{infrav1.ResourceGroupReadyCondition, infrav1.NetworkReadyCondition, infrav1.LoadBalancerReadyCondition} {
		if conditions.Has(cluster, conditionType) {
			conditions.Set(cluster, controller.Unknown(conditionType, controller.Reason(err), "Could not check: see the Ready condition"))
		}
	}
	if stillReady(s, err) {
		controller.SetReady(cluster, controller.StillReady(err))
	} else {
		controller.SetReady(cluster, controller.Failed(infrav1.ReadyCondition, err))
	}
}

// stillReady matters beyond the status. Cluster API checks no Machine's health while the infrastructure is not
// Ready, and does not look again when it recovers.
func stillReady(s *scope, err error) bool {
	server := s.Object.Spec.APIServer
	routed := server == nil || server.Type != infrav1.APIServerGateway || conditions.IsTrue(s.Object, infrav1.GatewayRouteReadyCondition)
	return routed && controller.Unreadable(err) && controller.WasReady(s.Object) && controller.Serving(s.Cluster)
}

// onlyUnread reports whether all that a pass has against the cluster is reads that failed.
func onlyUnread(results graph.Results) bool {
	return !slices.ContainsFunc(results, func(result graph.Result) bool {
		return result.State == graph.Running || (result.State == graph.Failed && !controller.Unreadable(result.Err))
	})
}

func setProvisioningConditions(cluster *infrav1.CapstanCluster, parts []part, results graph.Results, zonesErr error) {
	for _, part := range parts {
		own := slices.DeleteFunc(slices.Clone(results), func(result graph.Result) bool {
			return !slices.ContainsFunc(part.steps, func(step graph.Step) bool { return step.Name == result.Step })
		})
		if len(own) > 0 {
			conditions.Set(cluster, provisioned(part.conditionType, own))
		}
	}
	controller.SetReady(cluster, ready(cluster, results, zonesErr))
}

func provisioned(conditionType string, results graph.Results) metav1.Condition {
	switch running := results.In(graph.Running); {
	case results.Err() != nil:
		return controller.Failed(conditionType, results.Err())
	case len(running) > 0:
		return controller.False(conditionType, infrav1.ProvisioningReason, "Azure is working on: "+strings.Join(running, ", "))
	case !results.Done():
		return controller.False(conditionType, infrav1.ProvisioningReason, "Waiting for what it depends on: see the Ready condition")
	default:
		return controller.True(conditionType, infrav1.ReadyReason, "")
	}
}

func ready(cluster *infrav1.CapstanCluster, results graph.Results, zonesErr error) metav1.Condition {
	if zonesErr != nil && results.Err() == nil {
		return controller.Failed(infrav1.ReadyCondition, zonesErr)
	}
	inAzure := provisioned(infrav1.ReadyCondition, results)
	if server := cluster.Spec.APIServer; !results.Done() || server == nil || server.Type != infrav1.APIServerGateway {
		return inAzure
	}
	switch route := conditions.Get(cluster, infrav1.GatewayRouteReadyCondition); {
	case route == nil:
		return controller.False(infrav1.ReadyCondition, infrav1.WaitingForGatewayReason, "Waiting for the API server's route")
	case route.Status != metav1.ConditionTrue:
		return controller.False(infrav1.ReadyCondition, infrav1.WaitingForGatewayReason, "Waiting for the API server's route: "+route.Message)
	default:
		return inAzure
	}
}

func setDeleting(cluster *infrav1.CapstanCluster, reason, message string) {
	conditions.Set(cluster, controller.True(infrav1.DeletingCondition, reason, message))
	controller.SetReady(cluster, controller.False(infrav1.ReadyCondition, infrav1.DeletingReason, "See the Deleting condition"))
}

// remaining says what a teardown is doing, what stops it, and what comes next.
func remaining(results graph.Results) (reason, message string) {
	reason = infrav1.DeletingReason
	var lines []string
	if running := results.In(graph.Running); len(running) > 0 {
		lines = append(lines, "Deleting: "+strings.Join(running, ", "))
	}
	if err := results.Err(); err != nil {
		reason = controller.Reason(err)
		lines = append(lines, cannotDelete(err))
	}
	if blocked := results.In(graph.Blocked); len(blocked) > 0 {
		slices.Reverse(blocked)
		lines = append(lines, "Then: "+strings.Join(blocked, ", "))
	}
	return reason, strings.Join(lines, "\n")
}

func cannotDelete(err error) string {
	return fmt.Sprintf("Cannot delete yet: %v\nTo leave what remains in Azure, set spec.deletion.azureResources to Orphan.", err)
}

// listOf joins as many names as fit, and counts the rest.
func listOf[T any](items []T) string {
	var list strings.Builder
	for i, item := range items {
		if i > 0 {
			list.WriteString(", ")
		}
		name := fmt.Sprint(item)
		if list.Len()+len(name) > maxListLength {
			fmt.Fprintf(&list, "and %d more", len(items)-i)
			break
		}
		list.WriteString(name)
	}
	return list.String()
}
