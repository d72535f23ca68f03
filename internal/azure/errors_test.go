package azure

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestErrorsAreSortedByWhatToDo(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
		class  Class
		text   string
	}{
		"nested":          {404, `{"error":{"code":"ResourceNotFound","message":"gone"}}`, NotFound, "ResourceNotFound: gone"},
		"AKS's flat":      {404, `{"code":"NotFound","subcode":"GetAgentPool_NotFound","message":"no pool","details":null}`, NotFound, "NotFound: no pool"},
		"no subscription": {404, `{"error":{"code":"SubscriptionNotFound","message":"x"}}`, Refused, "SubscriptionNotFound: x"},
		"quota":           {409, `{"error":{"code":"OperationNotAllowed","message":"exceeding approved quota"}}`, Refused, "OperationNotAllowed: exceeding approved quota"},
		"busy":            {409, `{"code":"OperationNotAllowed","message":"an in progress update"}`, Busy, "OperationNotAllowed: an in progress update"},
		"network's 429": {429, `{"error":{"code":"RetryableError","message":"retry","details":[{"code":"ReferencedResourceNotProvisioned","message":"updating"}]}}`,
			Busy, "RetryableError: retry (ReferencedResourceNotProvisioned: updating)"},
		"throttled":    {429, `{"error":{"code":"SubscriptionRequestsThrottled","message":"slow"}}`, Throttled, "SubscriptionRequestsThrottled: slow"},
		"stale etag":   {412, ``, Busy, "Azure answered 412 Precondition Failed"},
		"proxy's page": {502, `<html>`, Unavailable, "Azure answered 502 Bad Gateway"},
		"expired":      {401, `{"error":{"code":"ExpiredAuthenticationToken","message":"x"}}`, Unauthenticated, "ExpiredAuthenticationToken: x"},
	} {
		t.Run(name, func(t *testing.T) {
			err := fmt.Errorf("%w", parseError(c.status, []byte(c.body)))
			require.True(t, Is(err, c.class), "got %s", AsError(err).Class)
			require.EqualError(t, err, c.text)
		})
	}
}

func TestMessagesDoNotChangeFromTryToTry(t *testing.T) {
	require.Equal(t, "Invalid secret for app '22222222-2222-2222-2222-222222222222'.", stableMessage(
		"Invalid secret for app '22222222-2222-2222-2222-222222222222'.\r\nTrace ID: 0f8fad5b-d9cb-469f-a165-70867728950e\r\n"+
			"Correlation ID: 7c9e6679-7425-40de-944b-e07fc1f90ae7\r\nTimestamp: 2026-01-02 03:04:05Z"))
}
