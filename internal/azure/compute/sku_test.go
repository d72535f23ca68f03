package compute

import (
	"encoding/json"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/require"
)

func TestAZoneThatIsClosedToTheSubscriptionIsNotOffered(t *testing.T) {
	sku := &armcompute.ResourceSKU{}
	require.NoError(t, json.Unmarshal([]byte(`{
		"resourceType": "virtualMachines", "name": "Standard_D2s_v5", "locationInfo": [{"zones": ["3", "2", "1"]}],
		"restrictions": [{"type": "Zone", "reasonCode": "NotAvailableForSubscription", "restrictionInfo": {"zones": ["2"]}}]}`), sku))
	offer := &catalog{sizes: map[string]Size{}}
	offer.add(sku)
	require.Equal(t, []string{"1", "3"}, offer.sizes["standard_d2s_v5"].Zones)
}
