package azuresim

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAClientFindsTheCloudFromResourceManagerAlone(t *testing.T) {
	w := newWorld(t, Options{})
	providers := "/subscriptions/" + testSubscription + "/providers"
	var namespaces []string
	for _, provider := range w.get(providers).objects("value") {
		namespaces = append(namespaces, provider.text("namespace"))
	}
	require.Subset(t, namespaces, []string{"Microsoft.Compute", "Microsoft.ContainerService", "Microsoft.Network"})
	require.NotEmpty(t, w.get(providers + "/microsoft.compute").objects("resourceTypes")[0].objects("zoneMappings"))

	w.token = ""
	cloud := w.get("/metadata/endpoints?api-version=2022-09-01")
	require.Equal(t, w.URL, cloud.text("authentication.loginEndpoint"))
	w.refused("400 InvalidApiVersionParameter", http.MethodGet, "/metadata/endpoints?api-version=1", "")

	w.token = w.requestToken(cloud.text("microsoftGraphResourceId"), map[string][]string{"client_secret": {"secret"}}).body.text("access_token")
	w.refused("401 InvalidAuthenticationTokenAudience", http.MethodGet, groupID, "")
}
