package poolmachine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// A set finds its machines by this label, which Cluster API hashes for a long name. Never change a value here.
func TestGoldenLabels(t *testing.T) {
	for name, want := range map[string]string{
		"prod-workers": "prod-workers",
		"a-name-that-is-longer-than-the-sixty-three-characters-of-a-label": "hash_FoZZuA_z",
	} {
		set := &infrav1.CapstanMachineSet{ObjectMeta: metav1.ObjectMeta{Name: name}}
		assert.Equal(t, client.MatchingLabels{"capstan.cluster.x-k8s.io/machine-set": want}, poolmachine.VMs.Selector(set))
	}
}
