package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// injector stands between one run's manager and all that it calls, and faults each point once.
type injector struct {
	settings
	effect   effect
	only     points
	cluster  string
	managers *managers
	promises *promises
	// journal gets a line for each write.
	journal io.Writer

	mu                       sync.Mutex
	stage                    string
	seen, faulted            points
	lastWrite, lastAzureRead time.Time
}

func (i *injector) serve(to target, w http.ResponseWriter, r *http.Request, next http.Handler) {
	switch {
	case isWrite(r):
		i.serveWrite(to, w, r, next)
	case i.effect.delaysWatches() && r.URL.Query().Get("watch") == "true":
		i.effect.serveLate(w, r, next)
	default:
		next.ServeHTTP(w, r)
		if to == azure {
			i.mu.Lock()
			defer i.mu.Unlock()
			i.lastAzureRead = time.Now()
		}
	}
}

func (i *injector) serveWrite(to target, w http.ResponseWriter, r *http.Request, next http.Handler) {
	sender := i.managers.leader()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	sent := describeWrite(to, r, body, i.cluster)
	i.promises.beforeWrite(sent, r.URL)
	if refusal := i.claim(sent, true); refusal != none {
		i.note(sent, "refused "+string(refusal))
		refusal.refuse(w, to)
		return
	}

	// A write that has arrived is applied even if its sender dies.
	r = r.WithContext(context.WithoutCancel(r.Context()))
	r.Body = io.NopCloser(bytes.NewReader(body))
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	fault := none
	if answer.Code < http.StatusBadRequest {
		fault = i.claim(sent, false)
	}
	// A drain that a budget blocks keeps asking, and changes nothing.
	if answer.Code != http.StatusTooManyRequests || !strings.HasSuffix(sent.resource, "/eviction") {
		i.note(sent, fmt.Sprint(answer.Code, " ", fault))
	}
	i.promises.afterWrite(sent)

	switch fault {
	case none:
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
		return
	case kill:
		i.managers.kill(sender)
	case handover:
		i.managers.handOver(sender)
	default:
	}
	panic(http.ErrAbortHandler)
}

// claim returns the fault for a write, if it is a new point. A refusal is claimed before the write is
// passed on. Any other effect waits for a write that was applied.
func (i *injector) claim(w write, refusing bool) effect {
	i.mu.Lock()
	defer i.mu.Unlock()
	p, novel := i.seen.novel(i.stage, w)
	fault := none
	if i.points.MatchString(p.String()) && (i.only == nil || i.only.overlap(p)) {
		fault = i.effect.at(p, i.seed)
	}
	if !novel || fault.refuses() != refusing {
		return none
	}
	i.seen = append(i.seen, p)
	if fault != none {
		i.faulted = append(i.faulted, p)
	}
	return fault
}

func (i *injector) note(w write, result string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.lastWrite = time.Now()
	fmt.Fprintf(i.journal, "%s %-12s %s\n", i.lastWrite.Format("15:04:05.000"), result, point{i.stage, w})
}

func (i *injector) begin(stage string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.stage = stage
}

func (i *injector) activity() (lastWrite, lastAzureRead time.Time) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.lastWrite, i.lastAzureRead
}

func (i *injector) tally() (seen, faulted points) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.seen), slices.Clone(i.faulted)
}
