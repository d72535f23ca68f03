package resources

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/capstan-provider/capstan/internal/azure"
)

// api sends requests of one API version through a session's pipeline. Every type answers to the
// same four requests, so this stands in for an SDK client per type.
type api struct {
	session *azure.Session
	version string
}

func (a api) request(ctx context.Context, method, path string) (*policy.Request, error) {
	target := url.URL{Path: path, RawQuery: url.Values{"api-version": {a.version}}.Encode()}
	return a.requestURI(ctx, method, target.RequestURI())
}

func (a api) requestURI(ctx context.Context, method, uri string) (*policy.Request, error) {
	request, err := runtime.NewRequest(ctx, method, a.session.Endpoint()+uri)
	if err != nil {
		return nil, fmt.Errorf("building a request for %s: %w", uri, err)
	}
	request.Raw().Header.Set("Accept", "application/json")
	return request, nil
}

// send returns the zero value for an answer without a body.
func send[T any](session *azure.Session, request *policy.Request) (T, error) {
	var answer T
	response, err := session.Pipeline().Do(request) //nolint:bodyclose // Drain closes it.
	if err != nil {
		return answer, err
	}
	defer runtime.Drain(response)
	err = runtime.UnmarshalAsJSON(response, &answer)
	return answer, err
}

func (a api) get(ctx context.Context, id string) (*document, error) {
	request, err := a.request(ctx, http.MethodGet, id)
	if err != nil {
		return nil, err
	}
	found, err := send[document](a.session, request)
	return &found, err
}

func (a api) delete(ctx context.Context, id string) error {
	request, err := a.request(ctx, http.MethodDelete, id)
	if err != nil {
		return err
	}
	_, err = send[struct{}](a.session, request)
	return azure.IgnoreNotFound(err)
}

// put makes the write conditional on the version that was read, so that it cannot undo someone else's.
func put[P any](ctx context.Context, a api, id string, body Resource[P]) (*document, error) {
	request, err := a.request(ctx, http.MethodPut, id)
	if err != nil {
		return nil, err
	}
	if body.ETag != "" {
		request.Raw().Header.Set("If-Match", body.ETag)
	}
	if err := runtime.MarshalAsJSON(request, body); err != nil {
		return nil, err
	}
	written, err := send[document](a.session, request)
	return &written, err
}

type page[T any] struct {
	Value    []T    `json:"value"`
	NextLink string `json:"nextLink"`
}

// list follows next links on our own endpoint, whatever host they name, so that the token goes nowhere else.
func list[T any](ctx context.Context, a api, path string) ([]T, error) {
	var all []T
	request, err := a.request(ctx, http.MethodGet, path)
	for err == nil {
		var current page[T]
		if current, err = send[page[T]](a.session, request); err != nil {
			break
		}
		all = append(all, current.Value...)
		if current.NextLink == "" {
			return all, nil
		}
		var next *url.URL
		if next, err = url.Parse(current.NextLink); err == nil {
			request, err = a.requestURI(ctx, http.MethodGet, next.RequestURI())
		}
	}
	return nil, err
}
