package preserve

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/workload"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanremediations;capstanremediationtemplates,verbs=get;list;watch

// healthCheck is a MachineHealthCheck with what it refers to.
type healthCheck struct {
	rules    clusterv1.MachineHealthCheckChecks
	selector labels.Selector
	// ours means that it asks Capstan to remediate. Its template is nil if that is missing.
	ours     bool
	template *infrav1.CapstanRemediationTemplate
}

type healthChecks []healthCheck

// TemplateName returns the CapstanRemediationTemplate that a health check names, or "".
func TemplateName(check *clusterv1.MachineHealthCheck) string {
	if ref := check.Spec.Remediation.TemplateRef; ref.Kind == infrav1.CapstanRemediationTemplateKind {
		return ref.Name
	}
	return ""
}

// readHealthChecks returns a cluster's health checks in the order of their names.
func readHealthChecks(ctx context.Context, reader client.Reader, namespace, cluster string) (healthChecks, error) {
	list := &clusterv1.MachineHealthCheckList{}
	if err := reader.List(ctx, list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing MachineHealthChecks: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b clusterv1.MachineHealthCheck) int { return strings.Compare(a.Name, b.Name) })
	var checks healthChecks
	for _, item := range list.Items {
		selector, err := metav1.LabelSelectorAsSelector(&item.Spec.Selector)
		if err != nil || item.Spec.ClusterName != cluster {
			continue
		}
		check := healthCheck{rules: item.Spec.Checks, selector: selector}
		if name := TemplateName(&item); name != "" {
			check.ours, check.template = true, &infrav1.CapstanRemediationTemplate{}
			if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, check.template); apierrors.IsNotFound(err) {
				check.template = nil
			} else if err != nil {
				return nil, fmt.Errorf("reading CapstanRemediationTemplate %s: %w", name, err)
			}
		}
		checks = append(checks, check)
	}
	return checks, nil
}

func (c healthChecks) selecting(machine *clusterv1.Machine) healthChecks {
	return slices.DeleteFunc(slices.Clone(c), func(check healthCheck) bool { return !check.selector.Matches(labels.Set(machine.Labels)) })
}

func (c healthChecks) anyOurs() bool {
	return slices.ContainsFunc(c, func(check healthCheck) bool { return check.ours })
}

func (c healthChecks) anyForeign() bool {
	return slices.ContainsFunc(c, func(check healthCheck) bool { return !check.ours })
}

// policy returns the settings of the first template. If that has been pruned the request's copy stands in,
// since falling back to a cap of 0 would delete the machines that are being kept.
func (c healthChecks) policy(request *infrav1.CapstanRemediation) Policy {
	for _, check := range c {
		if check.template != nil {
			return PolicyOf(check.template.Spec.Template.Spec.Preservation)
		}
	}
	if request != nil && c.anyOurs() {
		return PolicyOf(request.Spec.Preservation)
	}
	return PolicyOf(infrav1.Preservation{})
}

// MaxExtra returns how many of a set's preserved failed machines it may replace. There must be some machines.
func MaxExtra(ctx context.Context, reader client.Reader, machines []*clusterv1.Machine) (int, error) {
	checks, err := readHealthChecks(ctx, reader, machines[0].Namespace, machines[0].Spec.ClusterName)
	if err != nil {
		return 0, err
	}
	requests, err := readRequests(ctx, reader, machines[0].Namespace)
	most := 0
	for _, machine := range machines {
		if record := RecordOf(machine.Annotations); record.Preserved() && record.Failed {
			most = max(most, checks.selecting(machine).policy(requests[machine.Name]).MaxExtra)
		}
	}
	return most, err
}

// readRequests returns a namespace's remediation requests by the name of their Machine.
func readRequests(ctx context.Context, reader client.Reader, namespace string) (map[string]*infrav1.CapstanRemediation, error) {
	list := &infrav1.CapstanRemediationList{}
	if err := reader.List(ctx, list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing CapstanRemediations: %w", err)
	}
	requests := map[string]*infrav1.CapstanRemediation{}
	for i := range list.Items {
		requests[list.Items[i].Name] = &list.Items[i]
	}
	return requests, nil
}

// pass reports whether the Node is ready and the health checks would find nothing wrong, whatever their timeouts.
func (c healthChecks) pass(machine *clusterv1.Machine, node *corev1.Node) bool {
	if !workload.Ready(node) || annotations.HasRemediateMachine(machine) {
		return false
	}
	for _, check := range c {
		for _, rule := range check.rules.UnhealthyNodeConditions {
			if slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == rule.Type && c.Status == rule.Status }) {
				return false
			}
		}
		for _, rule := range check.rules.UnhealthyMachineConditions {
			if meta.IsStatusConditionPresentAndEqual(machine.Status.Conditions, rule.Type, rule.Status) {
				return false
			}
		}
	}
	return true
}
