package capstanidentity

import (
	"testing"

	"github.com/stretchr/testify/assert"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

func TestAClusterThatIsLetInWakesItsIdentity(t *testing.T) {
	refused, admitted := &infrav1.CapstanCluster{}, &infrav1.CapstanCluster{}
	controller.SetReady(refused, controller.False(infrav1.ReadyCondition, infrav1.IdentityNotAllowedReason, ""))
	controller.SetReady(admitted, controller.False(infrav1.ReadyCondition, infrav1.ProvisioningReason, ""))
	assert.True(t, useChanged(refused, admitted))
	assert.True(t, useChanged(admitted, refused))

	shutOut := refused.DeepCopy()
	shutOut.Annotations = map[string]string{infrav1.AzureReachedAnnotation: ""}
	assert.False(t, useChanged(admitted, shutOut), "what has reached Azure still needs its credentials")
}
