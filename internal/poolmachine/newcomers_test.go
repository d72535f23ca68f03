package poolmachine

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

func TestWhichPoolsARemovalWaitsFor(t *testing.T) {
	t.Parallel()
	pruned := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	made := func(name string, before time.Duration, label, value string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "team", Name: name, CreationTimestamp: metav1.NewTime(pruned.Add(-before)), Labels: map[string]string{label: value}}
	}
	pool := func(cluster string, before time.Duration) client.Object {
		return &clusterv1.MachinePool{ObjectMeta: made("new", before, "a", ""), Spec: clusterv1.MachinePoolSpec{ClusterName: cluster, Replicas: new(int32(2))}}
	}
	ready := func(name string) client.Object {
		return &clusterv1.Machine{
			ObjectMeta: made(name, 0, clusterv1.MachinePoolNameLabel, "new"),
			Status:     clusterv1.MachineStatus{Conditions: []metav1.Condition{{Type: clusterv1.MachineNodeReadyCondition, Status: metav1.ConditionTrue}}},
		}
	}
	deployment := &clusterv1.MachineDeployment{ObjectMeta: made("new", 0, "a", ""), Spec: clusterv1.MachineDeploymentSpec{ClusterName: "prod"}}
	ignoreAfter := func(seconds int32) infrav1.DeletionPolicy {
		return infrav1.DeletionPolicy{PodDisruptionBudgets: infrav1.PodDisruptionBudgetsIgnoreAfter, IgnoreAfterSeconds: &seconds}
	}
	added := []client.Object{pool("prod", time.Second)}

	for name, c := range map[string]struct {
		objects []client.Object
		policy  infrav1.DeletionPolicy
		age     time.Duration
		want    string
	}{
		"a pool of the same commit":          {objects: []client.Object{pool("prod", time.Second), ready("a")}, want: "MachinePool new (1 of 2)"},
		"one that came just after the prune": {objects: []client.Object{pool("prod", -time.Second)}, want: "(0 of 2)"},
		"a MachineDeployment":                {objects: []client.Object{deployment}, want: "MachineDeployment new (0 of 1)"},
		"until the deadline":                 {objects: added, policy: ignoreAfter(3601), want: "(0 of 2)"},
		"not past it":                        {objects: added, policy: ignoreAfter(3600)},
		"not under Ignore":                   {objects: added, policy: infrav1.DeletionPolicy{PodDisruptionBudgets: infrav1.PodDisruptionBudgetsIgnore}},
		"not once it is Ready":               {objects: []client.Object{pool("prod", time.Second), ready("a"), ready("b")}},
		"not a pool of an earlier commit":    {objects: []client.Object{pool("prod", 6*time.Minute)}},
		"not a pool of a later commit":       {objects: []client.Object{pool("prod", -6*time.Minute)}},
		"not a pool that came with its own":  {objects: []client.Object{pool("prod", time.Minute)}, age: time.Minute + time.Second},
		"not another cluster's pool":         {objects: []client.Object{pool("test", time.Second)}},
	} {
		t.Run(name, func(t *testing.T) {
			old := &infrav1.AKSMachinePool{ObjectMeta: made("old", cmp.Or(c.age, 24*time.Hour), clusterv1.ClusterNameLabel, "prod")}
			api := workloadtest.NewAPI().WithObjects(c.objects...).Build()
			err := Removal{Pool: old, Policy: c.policy, Since: pruned}.AwaitNewcomers(t.Context(), api, pruned.Add(time.Hour))
			if c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
			}
		})
	}
}
