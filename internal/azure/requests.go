package azure

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// URI returns the path and query of a request for one API version.
func URI(path, apiVersion string) string {
	target := url.URL{Path: path, RawQuery: url.Values{"api-version": {apiVersion}}.Encode()}
	return target.RequestURI()
}

// Request builds a request that no SDK client covers. It goes to our own endpoint, whatever host the URI
// names, so that the token goes nowhere else.
func (s *Session) Request(ctx context.Context, method, uri string) (*policy.Request, error) {
	target, err := url.Parse(uri)
	if err != nil {
		return nil, unanswered(err)
	}
	request, err := runtime.NewRequest(ctx, method, s.endpoint+target.RequestURI())
	if err != nil {
		return nil, fmt.Errorf("building a request for %s: %w", target.Path, err)
	}
	request.Raw().Header.Set("Accept", "application/json")
	return request, nil
}

// Send returns the zero value for an answer without a body.
func Send[T any](session *Session, request *policy.Request) (T, error) {
	var answer T
	response, err := session.pipeline.Do(request) //nolint:bodyclose // Drain closes it.
	if err != nil {
		return answer, err
	}
	defer runtime.Drain(response)
	err = runtime.UnmarshalAsJSON(response, &answer)
	return answer, err
}

// Get reads one resource.
func Get[T any](ctx context.Context, session *Session, uri string) (answer T, err error) {
	request, err := session.Request(ctx, http.MethodGet, uri)
	if err != nil {
		return answer, err
	}
	return Send[T](session, request)
}

type page[T any] struct {
	Value    []T    `json:"value"`
	NextLink string `json:"nextLink"`
}

// List reads all pages of a list.
func List[T any](ctx context.Context, session *Session, uri string) ([]T, error) {
	all, _, err := listPages[T](ctx, session, uri)
	return all, err
}

func listPages[T any](ctx context.Context, session *Session, uri string) (all []T, pages int, err error) {
	for ; uri != ""; ctx = begun(ctx) {
		current, err := Get[page[T]](ctx, session, uri)
		if err != nil {
			return nil, 0, err
		}
		all, uri, pages = append(all, current.Value...), current.NextLink, pages+1
	}
	return all, pages, nil
}

// EachPage is List for the pager of an SDK client.
func EachPage[Page any](ctx context.Context, pager *runtime.Pager[Page], visit func(Page)) error {
	for ; pager.More(); ctx = begun(ctx) {
		current, err := pager.NextPage(ctx)
		if err != nil {
			return err
		}
		visit(current)
	}
	return nil
}
