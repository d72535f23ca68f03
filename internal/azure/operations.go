package azure

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

const (
	// maxFailedPolls is how often in a row a poll may fail before the operation is given up as unknown.
	maxFailedPolls = 3
	// earlyIntervals is the age, in poll intervals, below which an operation has seldom ended. In a large
	// scale-up, polls before then would spend the reads that are needed to see the older ones end.
	earlyIntervals = 5
)

// Operation is the last long-running write that this process made to a resource. It is a hint:
// after a restart there is none, and the resource's own state must be enough to go on.
type Operation struct {
	// Method is the HTTP method of the write, and empty if none is known.
	Method string
	// Action is the last part of a POST's path, in lower case, such as "deletemachines".
	Action             string
	Running            bool
	StartedAt, EndedAt time.Time
	// Err is the *Error that the operation ended with, or nil.
	Err error
	// LastFailure is the latest failure of an operation with this method. It stays while the write is tried again.
	LastFailure error

	digest string
}

// Is reports whether the operation is that of a write.
func (o Operation) Is(w Write) bool {
	return o.Method == w.Method && o.Action == w.Action && o.digest == w.Digest
}

// Deleting reports whether the operation is a DELETE that has not ended.
func (o Operation) Deleting() bool { return o.Running && o.Method == http.MethodDelete }

// Succeeded reports whether the operation was seen to end well.
func (o Operation) Succeeded() bool { return !o.EndedAt.IsZero() && o.Err == nil }

// Operation returns the last long-running write to a resource, and asks Azure about it if it was running and a poll is due.
func (s *Session) Operation(ctx context.Context, resourceID string) Operation {
	id := strings.ToLower(resourceID)
	tracked := s.ledger.operation(id)
	if !tracked.Running || s.Now().Before(tracked.nextPoll) {
		return tracked.Operation
	}
	if s.follow(ctx, id, &tracked) {
		return s.ledger.update(id, tracked)
	}
	if s.Now().Sub(tracked.StartedAt) < earlyIntervals*s.settings.PollInterval {
		ctx = Optional(ctx)
	}
	response, err := s.poll(ctx, tracked.url) //nolint:bodyclose // The SDK has read and closed it.
	switch {
	case IsThrottled(err) && s.Now().Sub(tracked.answeredAt) < s.settings.SyncPeriod:
		return tracked.Operation
	case err == nil:
		tracked.failedPolls, tracked.nextPoll, tracked.answeredAt = 0, s.ledger.nextPoll(response), s.Now()
		if ended, failure := outcome(response, tracked.byStatusCode); ended {
			s.end(&tracked.Operation, failure)
		}
	case tracked.byStatusCode && (Is(err, Refused) || IsBusy(err)):
		s.end(&tracked.Operation, err)
	default:
		tracked.failedPolls++
		if tracked.failedPolls >= maxFailedPolls || IsNotFound(err) {
			tracked.Operation = Operation{}
		}
	}
	return s.ledger.update(id, tracked)
}

func (s *Session) end(operation *Operation, failure error) {
	operation.Running, operation.EndedAt, operation.Err = false, s.Now(), failure
	operation.LastFailure = retryAfterError(failure, s.settings.PollInterval)
}

func (s *Session) poll(ctx context.Context, pollURL string) (*http.Response, error) {
	request, err := s.Request(ctx, http.MethodGet, pollURL)
	if err != nil {
		return nil, err
	}
	return s.pipeline.Do(request)
}

// outcome trusts the status alone: AKS has been seen to send an error beside Succeeded.
// https://github.com/Azure/azure-resource-manager-rpc/blob/master/v1.0/async-api-reference.md
func outcome(response *http.Response, byStatusCode bool) (ended bool, failure error) {
	if byStatusCode {
		return response.StatusCode != http.StatusAccepted, nil
	}
	var body struct {
		Status string `json:"status"`
	}
	payload, _ := runtime.Payload(response)
	// An answer that does not parse has no status, so it counts as still running.
	_ = json.Unmarshal(payload, &body)
	switch strings.ToLower(body.Status) {
	case "succeeded":
		return true, nil
	case "failed", "canceled":
		return true, parseError(0, payload)
	default:
		return false, nil
	}
}

// Settled reports whether a provisioning state is final. Azure fixes only the three final ones.
func Settled(provisioningState string) bool {
	switch strings.ToLower(provisioningState) {
	case "succeeded", "failed", "canceled":
		return true
	default:
		return false
	}
}
