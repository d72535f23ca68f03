package azure

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	_ "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm/runtime" // Registers Resource Manager's endpoints in the known clouds.
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Identity is a CapstanIdentity with the contents of its Secret.
type Identity struct {
	Name   string
	Spec   infrav1.CapstanIdentitySpec
	Secret map[string][]byte
	// CLISubscription picks among the logins of the Azure CLI.
	CLISubscription string
}

func (i Identity) String() string {
	if i.Spec.Type == CLIIdentity {
		return i.Name + ", the Azure CLI's login"
	}
	return "CapstanIdentity " + i.Name
}

func (i Identity) fingerprint() ([sha256.Size]byte, error) {
	encoded, err := json.Marshal(i)
	if err != nil {
		return [sha256.Size]byte{}, fmt.Errorf("fingerprinting identity %s: %w", i.Name, err)
	}
	return sha256.Sum256(encoded), nil
}

// secretText trims white space, since a Secret made with echo or an editor ends in a newline.
func (i Identity) secretText(key string) string { return string(bytes.TrimSpace(i.Secret[key])) }

func (i Identity) cloud() cloud.Configuration {
	switch custom := i.Spec.Cloud; custom.Name {
	case infrav1.USGovernmentCloud:
		return cloud.AzureGovernment
	case infrav1.ChinaCloud:
		return cloud.AzureChina
	case infrav1.CustomCloud:
		service := cloud.ServiceConfiguration{Endpoint: custom.ResourceManagerEndpoint, Audience: custom.ResourceManagerAudience}
		if service.Audience == "" {
			service.Audience = service.Endpoint
		}
		return cloud.Configuration{
			ActiveDirectoryAuthorityHost: custom.AuthorityHost,
			Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: service},
		}
	default:
		return cloud.AzurePublic
	}
}

func newHTTPClient(caBundle []byte) (*http.Client, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if len(caBundle) > 0 && !roots.AppendCertsFromPEM(caBundle) {
		return nil, errors.New("spec.cloud.caBundle holds no PEM certificate")
	}
	return &http.Client{Timeout: requestTimeout, Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     requestTimeout,
	}}, nil
}

func newCredential(identity Identity, settings Settings, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	tenant, clientID := strings.ToLower(string(identity.Spec.TenantID)), strings.ToLower(string(identity.Spec.ClientID))
	// Instance discovery would call Microsoft's own host, which a custom cloud may not reach.
	custom := identity.Spec.Cloud.Name == infrav1.CustomCloud

	switch identity.Spec.Type {
	case infrav1.ClientSecretIdentity:
		secret := identity.secretText(infrav1.ClientSecretKey)
		if secret == "" {
			return nil, missingKey(identity, infrav1.ClientSecretKey)
		}
		return azidentity.NewClientSecretCredential(tenant, clientID, secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: custom})
	case infrav1.CertificateIdentity:
		if len(identity.Secret[infrav1.CertificateKey]) == 0 {
			return nil, missingKey(identity, infrav1.CertificateKey)
		}
		password := []byte(identity.secretText(infrav1.CertificatePasswordKey))
		certificates, key, err := azidentity.ParseCertificates(identity.Secret[infrav1.CertificateKey], password)
		if err != nil {
			return nil, fmt.Errorf("key %q of Secret %s must hold a certificate and its private key, as PEM or PKCS #12: %w",
				infrav1.CertificateKey, identity.Spec.SecretRef.Name, err)
		}
		return azidentity.NewClientCertificateCredential(tenant, clientID, certificates, key,
			&azidentity.ClientCertificateCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: custom})
	case CLIIdentity:
		return cliCredential{identity.CLISubscription}, nil
	case infrav1.WorkloadIdentity:
		if settings.Assertion != nil {
			return azidentity.NewClientAssertionCredential(tenant, clientID, settings.Assertion,
				&azidentity.ClientAssertionCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: custom})
		}
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: custom,
			TenantID: tenant, ClientID: clientID, TokenFilePath: settings.TokenFile,
		})
	case infrav1.ManagedIdentity:
		managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		if clientID != "" {
			managed.ID = azidentity.ClientID(clientID)
		}
		return azidentity.NewManagedIdentityCredential(managed)
	default:
		return nil, fmt.Errorf("unknown identity type %q", identity.Spec.Type)
	}
}

func missingKey(identity Identity, key string) error {
	return fmt.Errorf("the Secret %s has no value under the key %q", identity.Spec.SecretRef.Name, key)
}

// explainedCredential turns the SDK's page-long sign-in failures into an *Error.
type explainedCredential struct {
	inner    azcore.TokenCredential
	identity Identity
}

func (c explainedCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := c.inner.GetToken(ctx, options)
	if err == nil {
		return token, nil
	}
	explained := &Error{Class: Unavailable, Message: err.Error()}
	if failed, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && failed.RawResponse != nil {
		explained = entraError(failed.RawResponse)
	}
	if secret := c.identity.secretText(infrav1.ClientSecretKey); secret != "" {
		explained.Message = strings.NewReplacer(secret, "[redacted]", url.QueryEscape(secret), "[redacted]").Replace(explained.Message)
	}
	explained.Message = stableMessage(fmt.Sprintf("signing in as %s: %s", c.identity, explained.Message))
	return azcore.AccessToken{}, explained
}

func entraError(response *http.Response) *Error {
	var body struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
		Codes       []int  `json:"error_codes"`
	}
	if payload, err := runtime.Payload(response); err != nil || json.Unmarshal(payload, &body) != nil {
		body.Description = response.Status
	}
	found := &Error{Class: Unauthenticated, Status: response.StatusCode, Code: body.Error, Message: body.Description}
	if len(body.Codes) > 0 {
		found.Code = "AADSTS" + strconv.Itoa(body.Codes[0])
		found.Message = strings.TrimPrefix(found.Message, found.Code+": ")
	}
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		found.Class = Unavailable
	}
	return found
}
