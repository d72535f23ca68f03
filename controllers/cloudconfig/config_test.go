package cloudconfig

import (
	"testing"

	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
)

func TestAzureJSONDescribesANetworkInAnotherGroup(t *testing.T) {
	const providers = "/subscriptions/sub/resourceGroups/NETWORKS/providers/Microsoft.Network"
	capstanCluster := &infrav1.CapstanCluster{}
	capstanCluster.Spec.Tags = infrav1.Tags{"owner": `a=b, "c"`}
	capstanCluster.Status.Network.VirtualNetworkID = providers + "/virtualNetworks/hub"
	capstanCluster.Status.Network.NodeSubnet = infrav1.SubnetStatus{
		ID: providers + "/virtualNetworks/hub/subnets/nodes", SecurityGroupID: providers + "/networkSecurityGroups/nodes-nsg",
	}
	acct := &account.Account{
		Session:        &azure.Session{SubscriptionID: "sub", TenantID: "tenant", Cloud: infrav1.ChinaCloud},
		CapstanCluster: capstanCluster, OwnerTag: "team/prod", Location: "chinanorth3", ResourceGroup: "prod-rg",
	}

	text, err := render(acct, "prod", "/identity")
	require.NoError(t, err)
	require.JSONEq(t, `{
		"cloud": "AzureChinaCloud", "tenantId": "tenant", "subscriptionId": "sub", "resourceGroup": "prod-rg", "location": "chinanorth3",
		"vmType": "standard", "vnetName": "hub", "vnetResourceGroup": "networks", "subnetName": "nodes",
		"securityGroupName": "nodes-nsg", "securityGroupResourceGroup": "networks",
		"loadBalancerSku": "standard", "loadBalancerName": "prod-services",
		"useInstanceMetadata": true, "useManagedIdentityExtension": true, "userAssignedIdentityID": "/identity",
		"tags": "capstan-cluster=team/prod", "tagsMap": {"capstan-cluster": "team/prod", "owner": "a=b, \"c\""}
	}`, string(text))
}
