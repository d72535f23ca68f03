package azuresim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Request is one ARM call.
type Request struct {
	// Sequence counts calls from 1, in the order in which they arrived.
	Sequence int       `json:"sequence"`
	Time     time.Time `json:"time"`
	Method   string    `json:"method"`
	// URL is the path and the query.
	URL string `json:"url"`
	// Status is 0 while a synchronous call is held.
	Status int `json:"status"`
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

	write bool
}

// Filter picks requests. The zero value picks all.
type Filter struct {
	// After keeps the requests with a higher Sequence.
	After int
	// Last keeps the newest so many of those that match.
	Last int
	// Method is a method, or several joined by |.
	Method string
	// Path matches the path, or the path and the query.
	Path   *regexp.Regexp
	Caller string
	// Writes leaves out the calls that only read, POSTs for credentials and boot logs among them.
	Writes bool
}

// Requests returns the calls that match, oldest first.
func (s *Simulator) Requests(filter Filter) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := []Request{}
	for i := len(s.requests) - 1; i >= max(0, filter.After) && (filter.Last == 0 || len(found) < filter.Last); i-- {
		if filter.matches(s.requests[i]) {
			found = append(found, *s.requests[i])
		}
	}
	slices.Reverse(found)
	return found
}

func (f Filter) matches(r *Request) bool {
	if (f.Writes && !r.write) || (f.Caller != "" && f.Caller != r.Caller) ||
		(f.Method != "" && !slices.Contains(strings.Split(strings.ToUpper(f.Method), "|"), r.Method)) {
		return false
	}
	path, _, _ := strings.Cut(r.URL, "?")
	return f.Path == nil || f.Path.MatchString(path) || f.Path.MatchString(r.URL)
}

// compilePath ignores letter case, as ARM does.
func compilePath(expression string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile("(?i)" + expression)
	if err != nil {
		return nil, fmt.Errorf("path is not a regular expression: %w", err)
	}
	return compiled, nil
}

func (c *call) record() {
	method := c.request.Method
	c.entry = &Request{
		Sequence: len(c.requests) + 1,
		Time:     time.Now().UTC(),
		Method:   method,
		URL:      c.request.URL.RequestURI(),
		Caller:   "manager",
		ClientID: c.principal.ClientID,
		write:    method != http.MethodGet && method != http.MethodHead && !c.route.reads,
	}
	if c.admin {
		c.entry.Caller = "admin"
	}
	if c.sent != nil {
		c.entry.Body = withoutSecrets(c.sent)
	}
	c.requests = append(c.requests, c.entry)
}

// withoutSecrets works on a decoded copy, as clone would drop the nulls that were sent.
func withoutSecrets(body document) json.RawMessage {
	encoded, _ := json.Marshal(body)
	redacted := literal(string(encoded))
	redacted.object("properties").walk(func(object document) {
		object.remove("customData", "userData", "adminPassword", "secret", "serverAppSecret", "protectedSettings")
	})
	encoded, _ = json.Marshal(redacted)
	return encoded
}
