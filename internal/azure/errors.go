package azure

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Class sorts errors by what a caller should do about them.
type Class string

const (
	// Refused needs someone to fix a cause: quota, policy, access, a lock, a bad value.
	Refused Class = "Refused"
	// NotFound means that the resource, its parent, or something it refers to does not exist.
	NotFound Class = "NotFound"
	// Busy means that another operation is in the way.
	Busy Class = "Busy"
	// Throttled means that a request budget is spent.
	Throttled Class = "Throttled"
	// Unauthenticated means that the credentials were not accepted.
	Unauthenticated Class = "Unauthenticated"
	// Unavailable means that no verdict came. A write may or may not have been applied.
	Unavailable Class = "Unavailable"
)

// Error is what Azure said about a call or an operation. Its text is fit for a condition: it holds
// no secret, and nothing that differs from one try to the next.
type Error struct {
	Class Class
	// Status is the HTTP status. It is 0 for a failed operation and when no answer came.
	Status  int
	Code    string
	Message string
	// DetailCodes are the codes of nested errors.
	DetailCodes []string
	RetryAfter  time.Duration
}

func (e *Error) Error() string {
	if e.Code == "" {
		return e.Message
	}
	return e.Code + ": " + e.Message
}

// AsError returns the Azure error inside err, or nil.
func AsError(err error) *Error {
	found, _ := errors.AsType[*Error](err)
	return found
}

// Is reports whether err is an Azure error of the given class.
func Is(err error, class Class) bool {
	found := AsError(err)
	return found != nil && found.Class == class
}

// IsNotFound reports whether the resource, its parent or something it refers to does not exist.
func IsNotFound(err error) bool { return Is(err, NotFound) }

// IsBusy reports whether another operation is in the way.
func IsBusy(err error) bool { return Is(err, Busy) }

// IsThrottled reports whether a request budget is spent.
func IsThrottled(err error) bool { return Is(err, Throttled) }

// Forbidden reports whether the identity lacks a role. One with roles on single groups may be refused a
// subscription's list, and still be allowed to read each resource.
func Forbidden(err error) bool {
	found := AsError(err)
	return found != nil && found.Status == http.StatusForbidden
}

// IgnoreNotFound turns a NotFound error into success, as a delete wants.
func IgnoreNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

// HasCode reports whether err, or an error nested in it, has one of Azure's codes.
func HasCode(err error, codes ...string) bool {
	found := AsError(err)
	return found != nil && slices.ContainsFunc(codes, func(code string) bool {
		return strings.EqualFold(found.Code, code) || slices.Contains(found.DetailCodes, code)
	})
}

// errorBody reads both of Azure's shapes: the error under a key, and AKS's flat one.
type errorBody struct {
	Code    string      `json:"code"`
	Subcode string      `json:"subcode"`
	Message string      `json:"message"`
	Details []errorBody `json:"details"`
	Nested  *errorBody  `json:"error"`
}

func parseError(status int, body []byte) *Error {
	var parsed errorBody
	// A proxy may answer with HTML, and details is not always a list. What did parse still counts.
	_ = json.Unmarshal(body, &parsed)
	if parsed.Nested != nil {
		parsed = *parsed.Nested
	}
	found := &Error{Status: status, Code: parsed.Code, Message: parsed.Message}
	if parsed.Subcode != "" {
		found.DetailCodes = append(found.DetailCodes, parsed.Subcode)
	}
	for _, detail := range parsed.Details {
		found.DetailCodes = append(found.DetailCodes, detail.Code)
		if !strings.Contains(found.Message, detail.Message) {
			found.Message += fmt.Sprintf(" (%s: %s)", detail.Code, detail.Message)
		}
	}
	if found.Message == "" {
		found.Message = "Azure gave no reason"
		if status != 0 {
			found.Message = fmt.Sprintf("Azure answered %d %s", status, http.StatusText(status))
		}
	}
	found.Class = classify(found)
	found.Message = stableMessage(found.Message)
	return found
}

// OperationError reads the error that a resource keeps of its last operation.
func OperationError(body []byte) *Error { return parseError(0, body) }

var busyCodes = []string{
	"AnotherOperationInProgress", "EtagMismatch", "PreconditionFailed", "OperationPreempted",
	"AKSOperationPreempted", "AKSOperationPreemptedByDelete",
	// After a failed create Azure holds the network interface for three minutes.
	"NicReservedForAnotherVm",
	// The network provider sends these two with a 429, though they are not throttling.
	// https://learn.microsoft.com/azure/azure-resource-manager/management/request-limits-and-throttling
	"RetryableError", "RetryableErrorDueToAnotherOperation",
}

// OperationNotAllowed stands for busy, for quota and for flat refusals. Only the message tells them apart.
var busyMessage = regexp.MustCompile(`(?i)in[ -]progress|another operation|is being |marked for deletion`)

func classify(e *Error) Class {
	switch {
	case HasCode(e, busyCodes...), e.Status == http.StatusPreconditionFailed,
		e.Code == "OperationNotAllowed" && busyMessage.MatchString(e.Message):
		return Busy
	case e.Status == http.StatusTooManyRequests:
		return Throttled
	case e.Status == http.StatusNotFound && e.Code != "SubscriptionNotFound":
		// An unknown subscription may only mean lost access, so it never proves a resource gone.
		return NotFound
	case e.Status == http.StatusUnauthorized:
		return Unauthenticated
	case e.Status == http.StatusRequestTimeout, e.Status >= http.StatusInternalServerError:
		return Unavailable
	default:
		return Refused
	}
}

const maxMessageLength = 1500

var perTryText = regexp.MustCompile(`(?i)(trace|correlation|tracking|activity|request|operation) ?id\b[^0-9a-z]{0,4}(is )?'?[0-9a-f-]{36}'?\.?` +
	`|(timestamp: )?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?`)

// stableMessage drops trace IDs and times. A message that changed on every try would rewrite
// the condition each time, and each write would wake the controller and defeat its back-off.
func stableMessage(message string) string {
	message = strings.Join(strings.Fields(perTryText.ReplaceAllString(message, "")), " ")
	if len(message) > maxMessageLength {
		message = strings.ToValidUTF8(message[:maxMessageLength], "") + "..."
	}
	return message
}
