package azuresim

import (
	"encoding/json"
	"time"
)

// Options configure a simulator. The zero value suits unit tests.
type Options struct {
	// Guests runs the software inside clusters and VMs. Nil gives guests that do nothing.
	Guests Guests
	// OperationTime is how long a typical long-running operation takes. The slowest take
	// twice as long, and Retry-After scales with it. Zero means 10 ms.
	OperationTime time.Duration
	// PageSize is the most items on a page of a list. Zero means 50.
	PageSize int
	// ListLag is how long a new resource stays out of lists.
	ListLag time.Duration
	// RateLimits turns on Azure's documented rate limits.
	RateLimits bool
	// OnWrite sees each write of the manager after it is applied or refused, and before it is
	// answered. It is called with no simulator lock held, and may block.
	OnWrite func(Request)
}

// Request is one ARM call.
type Request struct {
	// Sequence counts calls from 1, in the order in which they were answered.
	Sequence int       `json:"sequence"`
	Time     time.Time `json:"time"`
	Method   string    `json:"method"`
	// URL is the path and the query.
	URL    string `json:"url"`
	Status int    `json:"status"`
	// Caller is admin for the admin token and manager for any other.
	Caller string `json:"caller"`
	// ClientID is the principal that called.
	ClientID string `json:"clientID,omitempty"`
	// Code is Azure's error code, if the call was refused.
	Code string `json:"code,omitempty"`
	// Fault is the effect of the injected fault that hit the call.
	Fault Effect `json:"fault,omitempty"`
	// Body is a write's JSON body, without custom data and secrets.
	Body json.RawMessage `json:"body,omitempty"`
}

// Effect is what an injected fault does to a call.
type Effect string

// The effects of a fault.
const (
	// Reject refuses the call and changes nothing.
	Reject Effect = "reject"
	// FailOperation accepts the call and ends its operation as Failed.
	FailOperation Effect = "fail-operation"
	// LoseResponse applies the call and drops the connection.
	LoseResponse Effect = "lose-response"
	// Hold accepts the call and keeps its operation from finishing. It delays a synchronous call.
	Hold Effect = "hold"
)
