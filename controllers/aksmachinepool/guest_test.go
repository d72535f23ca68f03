package aksmachinepool

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/capstan-provider/capstan/internal/workload"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

// guest is an in-memory workload cluster whose Nodes the simulator boots.
type guest struct {
	*workloadtest.Cluster
	azuresim.Guests
	t *testing.T
}

func (g *guest) Boot(host azuresim.Host) {
	g.Join(host.ComputerName, "azure://"+strings.ToLower(host.ID), host.Labels)
	g.setReady(host.ID, corev1.ConditionTrue)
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
		node.Status.Conditions[0].Status = status
		assert.NoError(g.t, g.API.Status().Update(context.Background(), node))
	}
}

func (g *guest) Drain(context.Context, string, []string) ([]string, error) { return nil, nil }

func (g *guest) Remove(hostID string) {
	node, err := workload.Node(context.Background(), g.API, "azure://"+hostID)
	if assert.NoError(g.t, err) && node != nil {
		assert.NoError(g.t, g.API.Delete(context.Background(), node))
	}
}
