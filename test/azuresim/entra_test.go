package azuresim

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"
)

// denial is the status and the AADSTS number of a token reply.
func denial(a answer) string {
	var denied entraError
	_ = json.Unmarshal(a.raw, &denied)
	return fmt.Sprint(a.status, denied.Codes)
}

func TestClientSecrets(t *testing.T) {
	w := newWorld(t, Options{})
	secret := func(text string) url.Values { return url.Values{"client_secret": {text}} }
	require.Equal(t, w.URL+"/"+testTenant+"/oauth2/v2.0/token", w.get("/"+testTenant+"/v2.0/.well-known/openid-configuration").text("token_endpoint"))
	require.Equal(t, "401 [7000215]", denial(w.requestToken(w.URL, secret("secret\n"))))
	require.Equal(t, "400 [500011]", denial(w.requestToken("api://other", secret("secret"))))

	w.token = w.requestToken(audienceAKS, secret("secret")).body.text("access_token")
	w.refused("401 InvalidAuthenticationTokenAudience", http.MethodGet, groupID, "")
	w.token = "forged"
	w.refused("401 InvalidAuthenticationToken", http.MethodGet, groupID, "")

	w.do(http.MethodPost, "/sim/principals", fmt.Sprintf(`{"tenantID": %q, "clientID": %q, "secret": "old", "secretExpired": true}`, testTenant, testClient))
	require.Equal(t, "401 [7000222]", denial(w.requestToken(w.URL, secret("old"))))
	w.do(http.MethodDelete, "/sim/principals?clientID="+testClient, "")
	require.Equal(t, "400 [700016]", denial(w.requestToken(w.URL, secret("old"))))
}

func TestAssertions(t *testing.T) {
	w := newWorld(t, Options{})
	signer, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, signer.Public(), signer)
	require.NoError(t, err)
	present := func(issuer, subject, audience string) string {
		assertion, err := jwt.NewWithClaims(jwt.SigningMethodPS256, jwt.MapClaims{"iss": issuer, "sub": subject, "aud": audience}).SignedString(signer)
		require.NoError(t, err)
		return denial(w.requestToken(w.URL, url.Values{
			"client_assertion": {assertion}, "client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
		}))
	}
	require.Equal(t, "401 [700027]", present(testClient, testClient, w.URL))
	require.Equal(t, "400 [70021]", present("issuer", "manager", audienceExchange))

	w.SetPrincipal(Principal{
		TenantID: testTenant, ClientID: testClient, FederatedIssuer: "issuer", FederatedSubject: "manager",
		CertificatePEM: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
	})
	require.Equal(t, "200 []", present(testClient, testClient, w.URL))
	require.Equal(t, "200 []", present("issuer", "manager", audienceExchange))
	require.Equal(t, "401 [700211]", present("Issuer", "manager", audienceExchange))
	require.Equal(t, "401 [700213]", present("issuer", "Manager", audienceExchange))
	require.Equal(t, "401 [700212]", present("issuer", "manager", "other"))
}

func TestAccessChangesApplyToIssuedTokens(t *testing.T) {
	w := newWorld(t, Options{})
	w.put(groupID+"2", inRegion)
	w.SetPrincipal(Principal{TenantID: testTenant, ClientID: testClient, Scopes: []string{groupID}})
	require.Equal(t, "Succeeded", w.outcome(w.put(vnetID, baseVNet)).text("status"))
	require.Equal(t, [][]string{{"rg"}}, w.pages(subscriptionID+"/resourcegroups"))
	w.refused("403 AuthorizationFailed", http.MethodGet, groupID+"2", "")
	w.refused("403 AuthorizationFailed", http.MethodGet, "/subscriptions/other/resourcegroups", "")

	w.SetPrincipal(Principal{TenantID: testTenant, ClientID: testClient, Denied: true})
	w.refused("403 AuthorizationFailed", http.MethodGet, groupID, "")
}
