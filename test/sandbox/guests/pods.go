package guests

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// syncPod starts, finishes or marks unready one pod of a node.
func (k *kubelets) syncPod(ctx context.Context, pod *corev1.Pod, host health, hasNode bool) error {
	pods := k.client.CoreV1().Pods(pod.Namespace)
	// The pod garbage collector would remove the pods of a deleted Node too, but only after a minute.
	orphaned := !host.isPoweredOn() && !hasNode
	stopping := host.isPoweredOn() && pod.DeletionTimestamp != nil
	finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if stopping && !finished && len(pod.Finalizers) > 0 {
		// A kubelet reports that the containers have ended. Only on a pod that a finalizer holds would anyone see it.
		pod = pod.DeepCopy()
		pod.Status.Phase = corev1.PodSucceeded
		setReady(pod, false)
		_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	}
	if orphaned || stopping {
		if ptr.Deref(pod.DeletionGracePeriodSeconds, 1) == 0 {
			return nil // Only finalizers hold it.
		}
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: ptr.To[int64](0),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	}
	if finished || isReady(pod) == (host == ready) {
		return nil
	}
	pod = pod.DeepCopy()
	if host == ready {
		run(pod)
	}
	setReady(pod, host == ready)
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func run(pod *corev1.Pod) {
	if pod.Status.Phase == corev1.PodRunning {
		return
	}
	now := metav1.Now()
	pod.Status.Phase, pod.Status.StartTime = corev1.PodRunning, &now
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Started: ptr.To(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	setPodCondition(pod, corev1.PodInitialized, corev1.ConditionTrue)
}

func setReady(pod *corev1.Pod, isReady bool) {
	status := corev1.ConditionFalse
	if isReady {
		status = corev1.ConditionTrue
	}
	for i := range pod.Status.ContainerStatuses {
		pod.Status.ContainerStatuses[i].Ready = isReady
	}
	setPodCondition(pod, corev1.ContainersReady, status)
	setPodCondition(pod, corev1.PodReady, status)
}

func setPodCondition(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) {
	pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: status, LastTransitionTime: metav1.Now()})
}

// createStaticPods makes the mirror pods by which KubeadmControlPlane judges a control plane node.
func (k *kubelets) createStaticPods(ctx context.Context, nodeName string) error {
	for _, component := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		_, err := k.client.CoreV1().Pods(metav1.NamespaceSystem).Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name:        component + "-" + nodeName,
				Labels:      map[string]string{"tier": "control-plane", "component": component},
				Annotations: map[string]string{corev1.MirrorPodAnnotationKey: component},
			},
			Spec: corev1.PodSpec{NodeName: nodeName, Containers: []corev1.Container{{Name: component, Image: component}}},
		}, metav1.CreateOptions{})
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}
