package azure_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"math/big"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func groups(t *testing.T, session *azure.Session) *armresources.ResourceGroupsClient {
	t.Helper()
	client, err := armresources.NewResourceGroupsClient(session.SubscriptionID, session.Credential, session.Options)
	require.NoError(t, err)
	return client
}

func createGroup(t *testing.T, connector *azure.Connector, identity azure.Identity) error {
	t.Helper()
	session, err := connector.Connect(identity, strings.ToUpper(azuretest.SubscriptionID))
	require.NoError(t, err)
	_, err = groups(t, session).CreateOrUpdate(t.Context(), "g", armresources.ResourceGroup{Location: new("westeurope")}, nil)
	return err
}

func TestAWrongSecretIsExplainedAndACorrectedOneWorks(t *testing.T) {
	simulator, _ := azuretest.Start(t, azuresim.Options{})
	connector, identity := azure.NewConnector(azure.Settings{}), azuretest.Identity(simulator)

	identity.Secret = map[string][]byte{infrav1.ClientSecretKey: []byte("not-the-secret")}
	err := createGroup(t, connector, identity)
	require.True(t, azure.Is(err, azure.Unauthenticated), "%v", err)
	require.ErrorContains(t, err, "AADSTS7000215")
	require.NotContains(t, err.Error(), "not-the-secret")
	require.EqualError(t, createGroup(t, connector, identity), err.Error())

	identity.Secret = map[string][]byte{infrav1.ClientSecretKey: []byte(azuretest.ClientSecret + "\r\n")}
	require.NoError(t, createGroup(t, connector, identity))
}

func TestSigningInWithACertificate(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})

	simulator, _ := azuretest.Start(t, azuresim.Options{})
	simulator.SetPrincipal(azuresim.Principal{TenantID: azuretest.TenantID, ClientID: azuretest.ClientID, CertificatePEM: string(certificate)})
	connector, identity := azure.NewConnector(azure.Settings{}), azuretest.Identity(simulator)
	identity.Spec.Type = infrav1.CertificateIdentity
	require.ErrorContains(t, connector.Check(identity), `no value under the key "certificate"`)
	identity.Secret = map[string][]byte{infrav1.CertificateKey: certificate}
	require.ErrorContains(t, connector.Check(identity), "must hold a certificate and its private key")
	identity.Secret = map[string][]byte{infrav1.CertificateKey: append(certificate, private...)}
	require.NoError(t, createGroup(t, connector, identity))
}

func TestSigningInWithWorkloadIdentity(t *testing.T) {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	token := encode(`{"alg":"RS256"}`) + "." +
		encode(`{"iss":"https://issuer.test","sub":"system:serviceaccount:capstan-system:capstan-manager","aud":"api://AzureADTokenExchange"}`) + "." + encode("signature")
	tokenFile := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(tokenFile, []byte(token), 0o600))

	simulator, _ := azuretest.Start(t, azuresim.Options{})
	connector, identity := azure.NewConnector(azure.Settings{TokenFile: tokenFile}), azuretest.Identity(simulator)
	identity.Spec.Type, identity.Secret = infrav1.WorkloadIdentity, nil
	principal := azuresim.Principal{TenantID: azuretest.TenantID, ClientID: azuretest.ClientID, FederatedIssuer: "https://issuer.test", FederatedSubject: "another"}
	simulator.SetPrincipal(principal)
	require.ErrorContains(t, createGroup(t, connector, identity), "AADSTS700213")

	principal.FederatedSubject = "system:serviceaccount:capstan-system:capstan-manager"
	simulator.SetPrincipal(principal)
	require.NoError(t, createGroup(t, connector, identity))
}

// recordedAzure answers in place of the network, so nothing is dialled.
type recordedAzure struct{ requests []*http.Request }

func (r *recordedAzure) Do(request *http.Request) (*http.Response, error) {
	r.requests = append(r.requests, request)
	body := `{"location":"westeurope"}`
	if strings.HasSuffix(request.URL.Path, "/token") {
		body = `{"access_token":"from-the-vm","expires_in":"3600","token_type":"Bearer"}`
	}
	return &http.Response{StatusCode: http.StatusOK, Request: request, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestSigningInWithAManagedIdentityInEachCloud(t *testing.T) {
	for cloud, host := range map[infrav1.CloudName]string{
		infrav1.PublicCloud: "management.azure.com", infrav1.USGovernmentCloud: "management.usgovcloudapi.net", infrav1.ChinaCloud: "management.chinacloudapi.cn",
	} {
		transport := &recordedAzure{}
		identity := azure.Identity{Name: "vm", Spec: infrav1.CapstanIdentitySpec{Type: infrav1.ManagedIdentity, ClientID: azuretest.ClientID, Cloud: infrav1.Cloud{Name: cloud}}}
		require.NoError(t, createGroup(t, azure.NewConnector(azure.Settings{Transport: transport}), identity))

		call := transport.requests[len(transport.requests)-1]
		require.Equal(t, host, call.URL.Host)
		require.Equal(t, "Bearer from-the-vm", call.Header.Get("Authorization"))
		for _, signIn := range transport.requests[:len(transport.requests)-1] {
			require.Equal(t, azuretest.ClientID, signIn.URL.Query().Get("client_id"))
		}
	}
}

func TestIdentitiesShareTheirSubscriptionsThrottleAndNothingElse(t *testing.T) {
	simulator, _ := azuretest.Start(t, azuresim.Options{})
	connector, first, second := azure.NewConnector(azure.Settings{}), azuretest.Identity(simulator), azuretest.Identity(simulator)
	second.Name = "second"
	_, err := simulator.AddFault(azuresim.Fault{Effect: "reject", Status: 429, Code: "SubscriptionRequestsThrottled", RetryAfterSeconds: 600, Times: 1})
	require.NoError(t, err)
	require.True(t, azure.IsThrottled(createGroup(t, connector, first)))
	require.True(t, azure.IsThrottled(createGroup(t, connector, second)))
	require.Len(t, simulator.Requests(azuresim.Filter{}), 1)

	elsewhere, err := connector.Connect(first, azuretest.TenantID)
	require.NoError(t, err)
	_, err = groups(t, elsewhere).CreateOrUpdate(t.Context(), "g", armresources.ResourceGroup{Location: new("westeurope")}, nil)
	require.NoError(t, err)

	one, _ := connector.Connect(first, azuretest.SubscriptionID)
	other, _ := connector.Connect(second, azuretest.SubscriptionID)
	require.NotSame(t, one, other)
}

func TestAnOperationIsFollowedToItsFailureAndThenToSuccess(t *testing.T) {
	simulator, session := azuretest.Start(t, azuresim.Options{})
	client, id := groups(t, session), azure.GroupID(azuretest.SubscriptionID, "G")
	_, err := client.CreateOrUpdate(t.Context(), "g", armresources.ResourceGroup{Location: new("westeurope")}, nil)
	require.NoError(t, err)
	require.Empty(t, session.Operation(t.Context(), id).Method)
	_, err = simulator.AddFault(azuresim.Fault{Method: "DELETE", Effect: "fail-operation", Status: 409, Code: "ResourceGroupDeletionBlocked", Times: 1})
	require.NoError(t, err)

	deleted := func() azure.Operation {
		_, err := client.BeginDelete(t.Context(), "g", nil)
		require.NoError(t, err)
		require.Eventually(t, func() bool { return !session.Operation(t.Context(), id).Running }, time.Minute, time.Millisecond)
		return session.Operation(t.Context(), id)
	}
	failed := deleted()
	require.True(t, azure.HasCode(failed.Err, "ResourceGroupDeletionBlocked"), "%v", failed.Err)
	require.ErrorIs(t, failed.LastFailure, failed.Err)
	require.NoError(t, deleted().Err)
	require.Empty(t, simulator.ResourceIDs())
}

func TestAReadOnlySessionSendsNoWrite(t *testing.T) {
	simulator, _ := azuretest.Start(t, azuresim.Options{})
	err := createGroup(t, azure.NewConnector(azure.Settings{ReadOnly: true}), azuretest.Identity(simulator))
	require.ErrorContains(t, err, "only reads")
	require.Empty(t, simulator.Requests(azuresim.Filter{Writes: true}))
}
