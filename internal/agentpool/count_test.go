package agentpool

import (
	"testing"

	"github.com/stretchr/testify/assert"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestAnAutoscaledPoolStartsAtItsMinimumUnlessReplicasAreGiven(t *testing.T) {
	for name, test := range map[string]struct {
		minCount, replicas, want int32
		undeclared               bool
	}{
		"Cluster API's default":     {replicas: 1, undeclared: true},
		"the default, with a floor": {minCount: 2, replicas: 1, undeclared: true, want: 2},
		"one that was asked for":    {replicas: 1, want: 1},
		"a note of an earlier pool": {replicas: 4, undeclared: true, want: 4},
	} {
		wanted := Wanted{
			Shape: "a", Replicas: test.replicas, ReplicasUndeclared: test.undeclared,
			Autoscaling: &infrav1.AKSAutoscaling{MinCount: test.minCount, MaxCount: 5},
		}
		assert.Equal(t, test.want, *Decide(wanted, Seen{}).Create.Count, name)
	}
}

func TestUndeclaredReplicasShrinkAPoolOnlyByItsMarkedNodes(t *testing.T) {
	marked := func(p *Pool) { p.Nodes[0].MarkedForDeletion = true }
	for replicas, want := range map[int32]int32{0: 2, 2: 2, 3: 3} {
		d := decision{Wanted: Wanted{Replicas: replicas, ReplicasUndeclared: true}}
		assert.Equal(t, want, d.size(new(pool("a", 1, "x", 3, marked))), "%d replicas", replicas)
	}
}
