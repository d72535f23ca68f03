package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/capstan-provider/capstan/test/harness"
)

// patience is the longest that one operation or one step may take.
const patience = 40 * time.Minute

// client calls Resource Manager with bodies as they are written, and shares no code with the provider.
type client struct {
	*arm.Client
	interval time.Duration
}

func newClient(s settings) (*client, error) {
	options := azcore.ClientOptions{Cloud: cloud.AzurePublic}
	if s.custom() {
		options.Cloud = cloud.Configuration{ActiveDirectoryAuthorityHost: s.authority, Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: s.resourceManager, Audience: s.resourceManager},
		}}
	}
	if s.ca != nil {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(s.ca)
		options.Transport = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	}
	// Instance discovery asks the public cloud about the authority.
	credential, err := azidentity.NewClientSecretCredential(s.tenant, s.clientID, s.secret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: s.custom()})
	if err != nil {
		return nil, err
	}
	// Registering a resource provider would change the subscription outside the group.
	signed, err := arm.NewClient("capstan/test-azure", "v0.0.0", credential, &arm.ClientOptions{ClientOptions: options, DisableRPRegistration: true})
	return &client{signed, s.poll}, err
}

// RoundTrip signs and sends the harness's requests, none of which has a body.
func (c *client) RoundTrip(request *http.Request) (*http.Response, error) {
	return c.begin(request.Context(), request.Method, request.URL.RequestURI(), "")
}

// begin sends a request. A refusal is no error yet.
func (c *client) begin(ctx context.Context, method, path, body string) (*http.Response, error) {
	request, err := runtime.NewRequest(ctx, method, c.Endpoint()+harness.WithAPIVersion(path))
	if err == nil && body != "" {
		err = request.SetBody(streaming.NopCloser(strings.NewReader(body)), "application/json")
	}
	if err != nil {
		return nil, err
	}
	return c.Pipeline().Do(request)
}

// do sends a request and waits for its operation. It returns Azure's first answer, also with a refusal.
func (c *client) do(ctx context.Context, method, path, body string) (status int, answer []byte, err error) {
	response, err := c.begin(ctx, method, path, body)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return response.StatusCode, nil, runtime.NewResponseError(response)
	}
	if answer, err = runtime.Payload(response); err != nil || method == http.MethodGet {
		return response.StatusCode, answer, err
	}
	poller, err := runtime.NewPoller[json.RawMessage](response, c.Pipeline(), nil)
	if err == nil {
		err = c.until(ctx, func(ctx context.Context) (bool, error) {
			_, err := poller.Poll(ctx) //nolint:bodyclose // The poller has read and closed it.
			return poller.Done(), err
		})
	}
	if err == nil {
		_, err = poller.Result(ctx)
	}
	return response.StatusCode, answer, err
}

func (c *client) until(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, c.interval, patience, true, done)
}

// anonymous words an error for the report. Azure's messages hold IDs, and its codes do not.
func anonymous(err error) string {
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return fmt.Sprintf("Azure answered %d %s", refusal.StatusCode, refusal.ErrorCode)
	}
	return "Azure gave no usable answer"
}
