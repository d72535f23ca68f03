package azure

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/go-logr/logr"

	"github.com/capstan-provider/capstan/internal/metrics"
)

// call is a Resource Manager request, read from its method and path.
type call struct {
	method string
	// path is in lower case.
	path string
	// service is the resource provider without "microsoft.", or "resources".
	service string
	// segments follow the provider: type, name, child type, child name and so on.
	segments []string
}

func parseCall(method, path string) call {
	parsed := call{method: method, path: strings.TrimSuffix(strings.ToLower(path), "/"), service: "resources"}
	if _, rest, found := strings.Cut(parsed.path, "/providers/microsoft."); found {
		parts := strings.Split(rest, "/")
		parsed.service, parsed.segments = parts[0], parts[1:]
	}
	return parsed
}

func (c call) last() string { return c.path[strings.LastIndex(c.path, "/")+1:] }

// changes reports whether the call may change something. Some POSTs only read.
func (c call) changes() bool {
	if c.method == http.MethodPost {
		return !strings.HasPrefix(c.last(), "list") && !strings.HasPrefix(c.last(), "retrieve")
	}
	return c.method != http.MethodGet && c.method != http.MethodHead
}

// target is the resource that the call is about, and the action that a POST asks of it.
func (c call) target() (id, action string) {
	if c.method == http.MethodPost {
		return strings.TrimSuffix(c.path, "/"+c.last()), c.last()
	}
	return c.path, ""
}

// callPolicy wraps every Resource Manager call of a session.
type callPolicy struct{ session *Session }

func (p callPolicy) Do(request *policy.Request) (*http.Response, error) {
	ctx := request.Raw().Context()
	call := parseCall(request.Raw().Method, request.Raw().URL.Path)
	subscription := p.session.SubscriptionID
	if p.session.settings.ReadOnly && call.changes() {
		return nil, &Error{Class: Refused, Message: "this session only reads, so it sends no " + call.method}
	}
	if err := p.session.throttle.admit(ctx, call); err != nil {
		metrics.AzureThrottled.WithLabelValues(subscription, "capstan").Inc()
		return nil, err
	}

	response, err := request.Next()
	if signInErr := AsError(err); signInErr != nil {
		return nil, signInErr
	}
	status := 0
	if err == nil {
		status = response.StatusCode
	}
	metrics.AzureRequests.WithLabelValues(subscription, call.service, call.method, strconv.Itoa(status)).Inc()
	if call.changes() {
		logr.FromContextOrDiscard(ctx).Info("Wrote to Azure", "method", call.method, "path", request.Raw().URL.Path, "status", status)
		p.session.ledger.recordWrite(call, response)
	}
	if err != nil {
		return nil, unanswered(err)
	}
	if status < http.StatusBadRequest {
		return response, nil
	}

	body, _ := runtime.Payload(response)
	failure := parseError(status, body)
	failure.RetryAfter = retryAfter(response)
	if failure.Class == Throttled {
		metrics.AzureThrottled.WithLabelValues(subscription, "azure").Inc()
		p.session.throttle.backOff(call, failure)
	}
	return nil, failure
}

// unanswered leaves out the URL, which may be signed, and the local port, which differs on every try.
func unanswered(err error) *Error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if withPorts, ok := errors.AsType[*net.OpError](err); ok {
		err = withPorts.Err
	}
	return &Error{Class: Unavailable, Message: stableMessage("no answer from Azure: " + err.Error())}
}

func retryAfter(response *http.Response) time.Duration {
	seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
	if err != nil || seconds < 0 {
		return 0
	}
	return time.Duration(seconds) * time.Second
}
