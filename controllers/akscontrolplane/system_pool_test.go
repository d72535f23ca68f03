package akscontrolplane

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/manager"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func TestTheFirstSystemPoolMayNameNothingOutsideTheIdentitysLimits(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: "team", Name: "prod"}
	identity := &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: "limited"}, Spec: infrav1.CapstanIdentitySpec{
		Type: infrav1.ClientSecretIdentity, TenantID: azuretest.TenantID, ClientID: azuretest.ClientID, SecretRef: infrav1.SecretReference{Name: "prod"},
		AllowedNamespaces: infrav1.AllowedNamespaces{Names: []string{"team"}}, AllowedResourceGroups: []string{"prod"},
	}}
	machinePool := &clusterv1.MachinePool{ObjectMeta: meta, Spec: clusterv1.MachinePoolSpec{ClusterName: "prod"}}
	machinePool.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{Kind: "AKSMachinePool", Name: "prod"}
	pool := &infrav1.AKSMachinePool{ObjectMeta: meta, Spec: infrav1.AKSMachinePoolSpec{Mode: infrav1.AKSPoolModeSystem, Machine: &infrav1.AKSMachineShape{
		VMSize: "Standard_D4s_v5", SubnetID: "/subscriptions/" + azuretest.SubscriptionID + "/resourceGroups/theirs/providers/Microsoft.Network/virtualNetworks/a/subnets/b",
	}}}
	secret := &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{infrav1.ClientSecretKey: []byte(azuretest.ClientSecret)}}
	api := fake.NewClientBuilder().WithScheme(manager.Scheme()).WithObjects(identity, secret, machinePool, pool).Build()

	// Making an account calls nothing.
	acct, err := account.Resolver{Client: controller.Client{Client: api}, Secrets: api, Namespace: "team", Azure: azure.NewConnector(azure.Settings{})}.Of(t.Context(),
		&infrav1.CapstanCluster{ObjectMeta: meta, Spec: infrav1.CapstanClusterSpec{
			IdentityRef: infrav1.IdentityReference{Name: identity.Name}, SubscriptionID: azuretest.SubscriptionID, Location: "eastus",
		}}, "prod")
	require.NoError(t, err)
	_, err = firstSystemPool(t.Context(), api, &clusterv1.Cluster{ObjectMeta: meta}, acct)
	assert.ErrorContains(t, err, "does not allow resource group theirs")
}
