package keeper

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/preserve"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments,verbs=get;list;watch

// view says what to read, and how freshly.
type view struct {
	env     *controller.Env
	reader  client.Reader
	cluster *clusterv1.Cluster
	group   Group
	// liveNodes are the Machines whose Nodes are read from their API server and not from the cache.
	liveNodes []string
	// leaving are the Machines that their set is about to remove.
	leaving []string
}

// Observation is a group as it was read.
type Observation struct {
	preserve.Group
	objects map[string]*clusterv1.Machine
}

// Observe reads a group from the caches.
func Observe(ctx context.Context, env *controller.Env, cluster *clusterv1.Cluster, group Group) (Observation, error) {
	return view{env: env, reader: env.Client, cluster: cluster, group: group}.observe(ctx)
}

// NextExpiry returns the earliest expiry among the preserved machines, if there is one.
func (o Observation) NextExpiry() (time.Time, bool) {
	var expiries []time.Time
	for _, m := range o.Machines {
		if until, ok := preserve.Until(m.Annotations); ok && !m.Deleting && preserve.RecordOf(m.Annotations).Preserved() {
			expiries = append(expiries, until)
		}
	}
	if len(expiries) == 0 {
		return time.Time{}, false
	}
	return slices.MinFunc(expiries, time.Time.Compare), true
}

func (v view) observe(ctx context.Context) (Observation, error) {
	seen := Observation{objects: map[string]*clusterv1.Machine{}}
	machines := &clusterv1.MachineList{}
	if err := v.reader.List(ctx, machines, client.InNamespace(v.group.Namespace), v.group.selector(), client.UnsafeDisableDeepCopy); err != nil {
		return seen, fmt.Errorf("listing the Machines of %s: %w", v.group.Name, err)
	}
	requested, err := readRequests(ctx, v.reader, v.group.Namespace)
	if err != nil {
		return seen, err
	}
	checks, err := readHealthChecks(ctx, v.reader, v.group.Namespace, v.group.Cluster)
	if err != nil {
		return seen, err
	}
	for i := range machines.Items {
		machine := &machines.Items[i]
		if group, ok := GroupOf(machine); ok && group == v.group {
			seen.objects[machine.Name] = machine
			seen.Machines = append(seen.Machines, v.describe(ctx, machine, requested[machine.Name], checks.selecting(machine)))
		}
	}
	seen.Replacements, err = v.replacements(ctx, seen.Machines)
	return seen, err
}

func (v view) describe(ctx context.Context, machine *clusterv1.Machine, request *infrav1.CapstanRemediation, checks healthChecks) preserve.Machine {
	m := preserve.Machine{
		Name:        machine.Name,
		Annotations: machine.Annotations,
		Policy:      checks.policy(request),
		Deleting:    !machine.DeletionTimestamp.IsZero(),
		// A stock MachineSet deletes what an ordinary health check marks. A CapstanMachineSet asks first.
		Exposed: checks.anyForeign() && !v.group.isPool(),
	}
	node, err := v.node(ctx, machine)
	switch {
	case err != nil:
		m.Node = preserve.NodeUnseen
	case node != nil:
		m.Node, m.NodeAnnotations = preserve.NodePresent, node.Annotations
	}
	m.LooksHealthy = checks.pass(machine, node)

	if m.LooksHealthy {
		// Only a health check that still selects the machine will ever withdraw its request.
		m.Requested = request != nil && checks.anyOurs()
	} else {
		m.Requested = request != nil || (v.group.isPool() && conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition))
	}
	// A machine that has yet to join is not failed, unless a health check says so or someone is debugging it.
	suspect := m.Node == preserve.NodePresent || NodeIsDown(machine) || preserve.RecordOf(m.Annotations).Preserved() ||
		conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition)
	m.Leaving = slices.Contains(v.leaving, m.Name) && m.Node != preserve.NodeUnseen && suspect
	return m
}

// node returns a Machine's Node, or nil. It fails if the workload cluster cannot be reached.
func (v view) node(ctx context.Context, machine *clusterv1.Machine) (*corev1.Node, error) {
	if machine.Spec.ProviderID == "" {
		return nil, nil
	}
	cached, err := v.env.Node(ctx, v.cluster, machine.Spec.ProviderID)
	if cached == nil || !slices.Contains(v.liveNodes, machine.Name) {
		return cached, err
	}
	remote, err := v.env.Clusters.GetUncachedClient(ctx, client.ObjectKeyFromObject(v.cluster))
	if err != nil {
		return nil, err
	}
	node := &corev1.Node{}
	if err := remote.Get(ctx, client.ObjectKeyFromObject(cached), node); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return node, nil
}

// replacements returns how many failed machines may be deleted now. External remediation bypasses a
// MachineDeployment's maxInFlight, so it is honoured here.
func (v view) replacements(ctx context.Context, machines []preserve.Machine) (int, error) {
	if v.group.isPool() || !slices.ContainsFunc(machines, func(m preserve.Machine) bool { return m.Requested }) {
		return 0, nil
	}
	if v.group.Label != clusterv1.MachineDeploymentNameLabel {
		return math.MaxInt, nil
	}
	deployment := &clusterv1.MachineDeployment{}
	err := v.reader.Get(ctx, client.ObjectKey{Namespace: v.group.Namespace, Name: v.group.Name}, deployment)
	if err != nil && !apierrors.IsNotFound(err) {
		return 0, fmt.Errorf("reading MachineDeployment %s: %w", v.group.Name, err)
	}
	limit := deployment.Spec.Remediation.MaxInFlight
	if limit == nil {
		return math.MaxInt, nil
	}
	free, err := intstr.GetScaledValueFromIntOrPercent(limit, int(ptr.Deref(deployment.Spec.Replicas, 1)), true)
	if err != nil {
		return 0, fmt.Errorf("maxInFlight of MachineDeployment %s: %w", v.group.Name, err)
	}
	for _, m := range machines {
		if m.Deleting && m.Requested {
			free--
		}
	}
	return free, nil
}
