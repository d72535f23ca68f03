package harness

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// App is a Deployment in a workload cluster's default namespace, with a PodDisruptionBudget of the same name.
type App struct {
	Name string
	// Budget is the budget's namespace and name, as conditions write it.
	Budget string

	w        *World
	workload client.Client
}

// PinnedApp runs one pod on each of the Machines and nowhere else, under a budget that allows no disruption.
func (w *World) PinnedApp(name string, machines ...clusterv1.Machine) *App {
	w.T.Helper()
	var nodes []string
	for _, machine := range machines {
		nodes = append(nodes, machine.Status.NodeRef.Name)
	}
	return w.App(name, len(machines), len(machines), corev1.PodSpec{Affinity: &corev1.Affinity{
		NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: nodes},
			}}},
		}},
		PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}},
		}},
	}})
}

// App runs pods placed as the spec says, and waits until they are ready and their budget knows it.
func (w *World) App(name string, replicas, minAvailable int, placement corev1.PodSpec) *App {
	w.T.Helper()
	app := &App{Name: name, Budget: "default/" + name, w: w, workload: w.Workload()}
	meta := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
	// A real node can pull this one, and it runs until it is stopped.
	placement.Containers = []corev1.Container{{Name: "app", Image: "mcr.microsoft.com/oss/kubernetes/pause:3.6"}}
	require.NoError(w.T, app.workload.Create(w.Ctx, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(replicas)), Selector: selector,
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector.MatchLabels}, Spec: placement},
	}}))
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: selector, MinAvailable: new(intstr.FromInt(minAvailable)),
	}}
	require.NoError(w.T, app.workload.Create(w.Ctx, budget))
	w.Eventually("the pods of "+name, func() error {
		if err := app.workload.Get(w.Ctx, client.ObjectKeyFromObject(budget), budget); err != nil {
			return err
		}
		if int(budget.Status.CurrentHealthy) != replicas {
			return fmt.Errorf("%d are healthy", budget.Status.CurrentHealthy)
		}
		return nil
	})
	return app
}

// For returns the same app for the world of another subtest.
func (a *App) For(w *World) *App {
	view := *a
	view.w = w
	return &view
}

// Pods are the app's pods that run on a node and are not being deleted.
func (a *App) Pods() []corev1.Pod {
	a.w.T.Helper()
	pods := &corev1.PodList{}
	require.NoError(a.w.T, a.workload.List(a.w.Ctx, pods, client.MatchingLabels{"app": a.Name}))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" || !pod.DeletionTimestamp.IsZero() })
}

// PodNames are the names of Pods. They stay the same for as long as no pod is evicted.
func (a *App) PodNames() []string {
	a.w.T.Helper()
	var names []string
	for _, pod := range a.Pods() {
		names = append(names, pod.Name)
	}
	return names
}

// DeleteBudget lets the pods be evicted.
func (a *App) DeleteBudget() {
	a.w.T.Helper()
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: a.Name}}
	require.NoError(a.w.T, a.workload.Delete(a.w.Ctx, budget))
}

// Node reads a Machine's Node.
func (w *World) Node(machine clusterv1.Machine) *corev1.Node {
	w.T.Helper()
	node := &corev1.Node{}
	require.NoError(w.T, w.Workload().Get(w.Ctx, client.ObjectKey{Name: machine.Status.NodeRef.Name}, node))
	return node
}
