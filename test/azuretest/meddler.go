package azuretest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Body is a request's JSON.
type Body map[string]any

// Set puts a value at a path of member names. Nil removes the member.
func (b Body) Set(value any, path ...string) {
	if value == nil {
		unstructured.RemoveNestedField(b, path...)
		return
	}
	if err := unstructured.SetNestedField(b, value, path...); err != nil {
		panic(err)
	}
}

// Meddler is a transport that changes PUTs on their way to the simulator, as an Azure Policy does, or a
// resource provider that does not keep all it is sent.
type Meddler struct {
	Next *http.Client

	mu     sync.Mutex
	path   string
	change func(Body)
	echo   bool
	// refused are texts that no PUT may hold.
	refused []string
	// refusals counts the PUTs that were turned away.
	refusals int
}

// Rewrite changes each PUT whose path ends in a suffix, and replaces any earlier rule. Nil changes none.
func (m *Meddler) Rewrite(suffix string, change func(Body)) { m.set(suffix, change, false) }

// RewriteQuietly is Rewrite with an answer that repeats the request, so that only a later read shows the change.
func (m *Meddler) RewriteQuietly(suffix string, change func(Body)) { m.set(suffix, change, true) }

func (m *Meddler) set(suffix string, change func(Body), echo bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.path, m.change, m.echo = strings.ToLower(suffix), change, echo
}

// Refuse turns away each PUT whose body holds one of the texts, as a policy that denies does. It replaces any earlier texts.
func (m *Meddler) Refuse(texts ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refused = texts
}

// Refusals returns how many PUTs were turned away since the last call.
func (m *Meddler) Refusals() (count int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	count, m.refusals = m.refusals, 0
	return count
}

func (m *Meddler) refusal(request *http.Request) (*http.Response, error) {
	if len(m.refused) == 0 || request.Method != http.MethodPut {
		return nil, nil
	}
	sent, err := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(sent))
	if err != nil || !slices.ContainsFunc(m.refused, func(text string) bool { return bytes.Contains(sent, []byte(text)) }) {
		return nil, err
	}
	m.refusals++
	answer := `{"error": {"code": "RequestDisallowedByPolicy", "message": "The resource was disallowed by policy."}}`
	return &http.Response{StatusCode: http.StatusForbidden, Header: http.Header{}, Request: request, Body: io.NopCloser(strings.NewReader(answer))}, nil
}

// Do sends a request.
func (m *Meddler) Do(request *http.Request) (*http.Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if response, err := m.refusal(request); response != nil || err != nil {
		return response, err
	}
	if m.change == nil || request.Method != http.MethodPut || !strings.HasSuffix(strings.ToLower(request.URL.Path), m.path) {
		return m.Next.Do(request)
	}
	sent, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	var body Body
	if err := json.Unmarshal(sent, &body); err != nil {
		return nil, err
	}
	m.change(body)
	changed, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request.Body, request.ContentLength, request.GetBody = io.NopCloser(bytes.NewReader(changed)), int64(len(changed)), nil
	response, err := m.Next.Do(request)
	if err == nil && m.echo && response.StatusCode < http.StatusBadRequest {
		err = response.Body.Close()
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(sent)), int64(len(sent))
	}
	return response, err
}
