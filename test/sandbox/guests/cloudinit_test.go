package guests

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"
)

const workerJoin = `kind: JoinConfiguration
discovery:
  bootstrapToken: {apiServerEndpoint: "api.test:6443", token: abcdef.0123456789abcdef}
nodeRegistration:
  name: '{{ ds.meta_data["local_hostname"] }}'
`

// joinData is rendered by Cluster API's own bootstrap provider.
func joinData(t *testing.T, configuration string) []byte {
	t.Helper()
	data, err := cloudinit.NewNode(&cloudinit.NodeInput{JoinConfiguration: configuration})
	require.NoError(t, err)
	return data
}

func configured(t *testing.T, customData []byte) (*bootstrap, node) {
	t.Helper()
	b, err := readCloudInit(customData, "vm-1")
	require.NoError(t, err)
	n := node{labels: map[string]string{}}
	b.configure(&n)
	return b, n
}

func TestAWorkerRegistersWithItsKubeletArgumentsInEitherForm(t *testing.T) {
	for _, args := range []string{
		`{node-labels: "team=blue", register-with-taints: "gpu=yes:NoSchedule"}`,
		`[{name: node-labels, value: "team=blue"}, {name: register-with-taints, value: "gpu=yes:NoSchedule"}]`,
	} {
		b, n := configured(t, joinData(t, workerJoin+"  kubeletExtraArgs: "+args))
		require.Equal(t, "vm-1", b.registration.Name)
		require.Equal(t, "api.test:6443", b.join.APIServerEndpoint)
		require.Equal(t, map[string]string{"team": "blue"}, n.labels)
		require.Equal(t, []corev1.Taint{{Key: "gpu", Value: "yes", Effect: corev1.TaintEffectNoSchedule}}, n.taints)
	}
}

func TestAControlPlaneNodeIsTaintedUnlessItsTaintsAreSet(t *testing.T) {
	_, n := configured(t, joinData(t, workerJoin+"controlPlane: {}"))
	require.Contains(t, n.labels, controlPlaneRole)
	require.Equal(t, []corev1.Taint{{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}, n.taints)

	_, n = configured(t, joinData(t, workerJoin+"  taints: []\ncontrolPlane: {}"))
	require.Empty(t, n.taints)
}

func TestTheFirstControlPlaneNodeFoundsACluster(t *testing.T) {
	data, err := cloudinit.NewInitControlPlane(&cloudinit.ControlPlaneInput{
		ClusterConfiguration: "kind: ClusterConfiguration\ncontrolPlaneEndpoint: api.test:6443\nkubernetesVersion: v1.34.2",
		InitConfiguration:    "kind: InitConfiguration",
	})
	require.NoError(t, err)
	b, n := configured(t, data)
	require.Equal(t, "api.test:6443", b.init.ControlPlaneEndpoint)
	require.Contains(t, b.init.source, "v1.34.2")
	require.True(t, n.controlPlane)
}

func TestBadCustomDataIsExplainedWithoutBeingQuoted(t *testing.T) {
	for data, cause := range map[string]string{
		"#!/bin/sh\necho hunter2":                                  "#cloud-config",
		"#cloud-config\nwrite_files: hunter2":                      "not valid",
		"#cloud-config\nruncmd: [echo hunter2]":                    "neither",
		"#cloud-config\nruncmd: [kubeadm join --config /nowhere ]": "/nowhere: it needs",
	} {
		_, err := readCloudInit([]byte(data), "vm-1")
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
