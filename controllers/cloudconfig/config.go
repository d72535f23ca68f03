package cloudconfig

import (
	"encoding/json"
	"fmt"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
)

// config is /etc/kubernetes/azure.json. It has no field that could hold a credential.
// https://cloud-provider-azure.sigs.k8s.io/install/configs/
type config struct {
	Cloud                       string            `json:"cloud"`
	ResourceManagerEndpoint     string            `json:"resourceManagerEndpoint,omitempty"`
	TenantID                    string            `json:"tenantId,omitempty"`
	SubscriptionID              string            `json:"subscriptionId"`
	ResourceGroup               string            `json:"resourceGroup"`
	Location                    string            `json:"location"`
	VMType                      string            `json:"vmType"`
	VnetName                    string            `json:"vnetName"`
	VnetResourceGroup           string            `json:"vnetResourceGroup"`
	SubnetName                  string            `json:"subnetName"`
	SecurityGroupName           string            `json:"securityGroupName,omitempty"`
	SecurityGroupResourceGroup  string            `json:"securityGroupResourceGroup,omitempty"`
	RouteTableName              string            `json:"routeTableName,omitempty"`
	RouteTableResourceGroup     string            `json:"routeTableResourceGroup,omitempty"`
	LoadBalancerSKU             string            `json:"loadBalancerSku"`
	LoadBalancerName            string            `json:"loadBalancerName"`
	UseInstanceMetadata         bool              `json:"useInstanceMetadata"`
	UseManagedIdentityExtension bool              `json:"useManagedIdentityExtension"`
	UserAssignedIdentityID      string            `json:"userAssignedIdentityID,omitempty"`
	Tags                        string            `json:"tags"`
	TagsMap                     map[string]string `json:"tagsMap"`
}

var cloudNames = map[infrav1.CloudName]string{
	infrav1.PublicCloud:       "AzurePublicCloud",
	infrav1.USGovernmentCloud: "AzureUSGovernmentCloud",
	infrav1.ChinaCloud:        "AzureChinaCloud",
	infrav1.CustomCloud:       "AzureStackCloud",
}

// maxLoadBalancerStem leaves room in Azure's 80 characters for our suffix and cloud-provider-azure's "-internal".
const maxLoadBalancerStem = 62

// render returns azure.json for machines that run as identityID, which is empty for workers.
func render(acct *account.Account, clusterName string, identityID infrav1.ResourceID) ([]byte, error) {
	network := acct.CapstanCluster.Status.Network
	c := config{
		Cloud:          cloudNames[acct.Session.Cloud],
		TenantID:       acct.Session.TenantID,
		SubscriptionID: acct.Session.SubscriptionID,
		ResourceGroup:  acct.ResourceGroup,
		Location:       acct.Location,
		VMType:         "standard",

		LoadBalancerSKU: "standard",
		// The default name is the same for every cluster, and clusters may share a resource group.
		LoadBalancerName: azure.Name(clusterName, maxLoadBalancerStem) + "-services",

		UseInstanceMetadata:         true,
		UseManagedIdentityExtension: true,
		UserAssignedIdentityID:      string(identityID),

		// The owner tag lets teardown find the load balancers and addresses of Services. Users' tags may hold
		// commas and equals signs, so they go only in the map.
		Tags:    azure.OwnerTagKey + "=" + acct.OwnerTag,
		TagsMap: acct.Tags(nil),
	}
	if acct.Session.Cloud == infrav1.CustomCloud {
		c.ResourceManagerEndpoint = acct.Session.Endpoint()
	}
	c.VnetResourceGroup, c.VnetName = groupAndName(network.VirtualNetworkID)
	_, c.SubnetName = groupAndName(network.NodeSubnet.ID)
	c.SecurityGroupResourceGroup, c.SecurityGroupName = groupAndName(network.NodeSubnet.SecurityGroupID)
	c.RouteTableResourceGroup, c.RouteTableName = groupAndName(network.NodeSubnet.RouteTableID)

	text, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("encoding azure.json: %w", err)
	}
	return append(text, '\n'), nil
}

// groupAndName lowers the case of the group, which Azure varies from one answer to the next. The ID may be unset.
func groupAndName(id string) (group, name string) {
	parsed, _ := azure.ParseID(id)
	return strings.ToLower(parsed.Group), parsed.Name
}
