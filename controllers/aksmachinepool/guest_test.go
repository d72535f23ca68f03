package aksmachinepool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/internal/workload"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

// guest is an in-memory workload cluster whose Nodes the simulator boots.
type guest struct {
	*workloadtest.Cluster
	azuresim.Guests
	t *testing.T
	// drains makes AKS's drains cordon, and wait for the pods that a test has put on the nodes.
	drains atomic.Bool
}

func (g *guest) Boot(host azuresim.Host) {
	g.Join(host.ComputerName, "azure://"+strings.ToLower(host.ID), host.Labels)
	g.setReady(host.ID, corev1.ConditionTrue)
	g.setKubelet(host.ComputerName, "v"+host.Version)
}

func (g *guest) setKubelet(name, version string) {
	patch := fmt.Appendf(nil, `{"status": {"nodeInfo": {"kubeletVersion": %q}}}`, version)
	assert.NoError(g.t, g.API.Status().Patch(context.Background(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, client.RawPatch(types.MergePatchType, patch)))
}

func (g *guest) cordon(name string, cordoned bool) {
	patch := fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, cordoned)
	assert.NoError(g.t, g.API.Patch(context.Background(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, client.RawPatch(types.MergePatchType, patch)))
}

func (g *guest) RunCluster(context.Context, azuresim.GuestCluster) (azuresim.ClusterAccess, error) {
	return azuresim.ClusterAccess{Server: "https://127.0.0.1:1"}, nil
}

func (g *guest) StopCluster(string) {}

func (g *guest) PowerOff(hostID string) { g.setReady(hostID, corev1.ConditionUnknown) }

// setReady leaves alone a Node that a test has made unready.
func (g *guest) setReady(hostID string, status corev1.ConditionStatus) {
	node, err := workload.Node(context.Background(), g.API, "azure://"+hostID)
	if assert.NoError(g.t, err) && len(node.Status.Conditions) > 0 && node.Status.Conditions[0].Status != corev1.ConditionFalse {
		before := node.DeepCopy()
		node.Status.Conditions[0].Status = status
		assert.NoError(g.t, g.API.Status().Patch(context.Background(), node, client.MergeFrom(before)))
	}
}

func (g *guest) Drain(ctx context.Context, _ string, nodes []string) (remaining []string, err error) {
	if !g.drains.Load() {
		return nil, nil
	}
	for _, node := range nodes {
		g.cordon(node, true)
	}
	pods := &corev1.PodList{}
	err = g.API.List(ctx, pods)
	for _, pod := range pods.Items {
		if slices.Contains(nodes, pod.Spec.NodeName) {
			remaining = append(remaining, pod.Namespace+"/"+pod.Name)
		}
	}
	return remaining, err
}

func (g *guest) Remove(hostID string) {
	node, err := workload.Node(context.Background(), g.API, "azure://"+hostID)
	if assert.NoError(g.t, err) && node != nil {
		assert.NoError(g.t, g.API.Delete(context.Background(), node))
	}
}
