package resources

import (
	"context"
	"net/http"
	"net/url"
	"strings"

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
	return a.session.Request(ctx, method, azure.URI(path, a.version))
}

func (a api) get(ctx context.Context, id string) (*document, error) {
	found, err := azure.Get[document](ctx, a.session, azure.URI(id, a.version))
	return &found, err
}

func (a api) delete(ctx context.Context, id string) error {
	request, err := a.request(ctx, http.MethodDelete, id)
	if err != nil {
		return err
	}
	_, err = azure.Send[struct{}](a.session, request)
	return azure.IgnoreNotFound(err)
}

// put makes the write conditional on the version that was read, so that it cannot undo someone else's.
// A body without an ID is new, and must not replace anything.
func put[P any](ctx context.Context, a api, id string, body Resource[P]) (*document, error) {
	request, err := a.request(ctx, http.MethodPut, id)
	if err != nil {
		return nil, err
	}
	if body.ETag != "" {
		request.Raw().Header.Set("If-Match", body.ETag)
	} else if body.ID == "" {
		request.Raw().Header.Set("If-None-Match", "*")
	}
	if err := runtime.MarshalAsJSON(request, body); err != nil {
		return nil, err
	}
	written, err := azure.Send[document](a.session, request)
	return &written, err
}

// items reads a list under a group or a resource. It is empty if that is gone, and a 404 is otherwise an error.
func (a api) items(ctx context.Context, path string) ([]Item, error) {
	items, err := azure.List[Item](ctx, a.session, azure.URI(path, a.version))
	if azure.IsNotFound(err) {
		err = a.session.ConfirmEmpty(ctx, path, a.version)
	}
	return items, err
}

// filtered lists the subscription's resources in which a field has a value.
// https://learn.microsoft.com/rest/api/resources/resources/list
func (a api) filtered(ctx context.Context, field, value string) ([]Item, error) {
	filter := url.Values{"$filter": {field + " eq '" + strings.ReplaceAll(value, "'", "''") + "'"}}
	return azure.List[Item](ctx, a.session, azure.URI("/subscriptions/"+a.session.SubscriptionID+"/resources", a.version)+"&"+filter.Encode())
}
