package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A question finds out which way Azure would set one of the simulator's switches.
type question struct {
	name string
	// off is what the simulator does, and on what it does with the switch.
	off, on string
	isOn    func(*asker) bool
}

// A subject is resources, and the questions that are put to them in order.
type subject struct {
	title              string
	prepare, clearAway func(*asker)
	questions          []question
}

// asker keeps its first error and then sends nothing, so that a question reads as its steps.
type asker struct {
	group
	ctx context.Context
	err error
}

// ask leaves a subject's resources to the removal of the group if it cannot clear them away.
func (g group) ask(ctx context.Context, s subject, record func(answer)) {
	prepared := &asker{group: g, ctx: ctx}
	s.prepare(prepared)
	for _, q := range s.questions {
		a := *prepared
		on := q.isOn(&a)
		record(answer{q, on, a.err})
	}
	s.clearAway(&asker{group: g, ctx: ctx})
}

// send returns the status of a request, and waits for its operation. It accepts the refusals that are listed.
func (a *asker) send(method, path, body string, refusals ...int) (status int) {
	if a.err == nil {
		if status, _, a.err = a.do(a.ctx, method, path, body); slices.Contains(refusals, status) {
			a.err = nil
		}
	}
	return status
}

func (a *asker) put(path, body string) { a.send(http.MethodPut, path, body) }

// refusal returns the status of a request that Azure must refuse in one of two ways.
func (a *asker) refusal(method, path string) int {
	status := a.send(method, path, "", http.StatusBadRequest, http.StatusConflict)
	if a.err == nil && status < http.StatusBadRequest {
		a.err = errAccepted
	}
	return status
}

var errAccepted = errors.New("Azure accepted what the simulator always refuses") //nolint:staticcheck // Azure is a name.

func (a *asker) exists(path string) bool {
	return a.send(http.MethodGet, path, "", http.StatusNotFound) == http.StatusOK
}

func (a *asker) get(path string) (resource unstructured.Unstructured) {
	if a.err != nil {
		return resource
	}
	var body []byte
	if _, body, a.err = a.do(a.ctx, http.MethodGet, path, ""); a.err == nil {
		a.err = json.Unmarshal(body, &resource.Object)
	}
	return resource
}

// list follows a list through its pages.
func (a *asker) list(path string) (items []unstructured.Unstructured) {
	for path != "" && a.err == nil {
		page := a.get(path)
		values, _, _ := unstructured.NestedSlice(page.Object, "value")
		for _, value := range values {
			item, _ := value.(map[string]any)
			items = append(items, unstructured.Unstructured{Object: item})
		}
		next, _ := url.Parse(field(page, "nextLink"))
		if path = ""; next != nil && next.Path != "" {
			path = next.RequestURI()
		}
	}
	return items
}

// field is a value as text, and empty if it is missing.
func field(resource unstructured.Unstructured, path ...string) string {
	if value, _, _ := unstructured.NestedFieldNoCopy(resource.Object, path...); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

func (a *asker) property(path string, names ...string) string {
	return field(a.get(path), append([]string{"properties"}, names...)...)
}
