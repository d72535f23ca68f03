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

func TestAnUndeclaredZeroEmptiesAPoolOnlyIfEveryNodeIsMarked(t *testing.T) {
	wanted, marked := Wanted{Shape: "x", ReplicasUndeclared: true}, func(p *Pool) { p.Nodes[0].MarkedForDeletion = true }
	assert.Nil(t, Decide(wanted, Seen{Pools: []Pool{pool("a", 1, "x", 1, marked)}}).Replicas)
	assert.Equal(t, new(int32(2)), Decide(wanted, Seen{Pools: []Pool{pool("a", 1, "x", 2, marked)}}).Replicas)
}
