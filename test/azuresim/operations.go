package azuresim

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"
)

// plan is what a long-running operation will do.
type plan struct {
	// state is the resource's provisioning state meanwhile.
	state string
	// takes is the time in Azure before work starts. Zero means a minute.
	takes time.Duration
	// retryAfter is the header in Azure, on the call and on polls. Zero sends none.
	retryAfter time.Duration
	// work runs with the lock held, except while it waits through the operation's methods.
	work func(*operation) *refusal
	// ended runs once the resource has its final state. failure is nil on success.
	ended func(failure *refusal)
}

// operation is a running or finished plan.
type operation struct {
	plan
	sim     *Simulator
	id      string
	subject *resource
	fault   *activeFault
	ctx     context.Context
	cancel  context.CancelFunc
	// status is InProgress or a terminal state.
	status  string
	failure *refusal
	started time.Time
}

// errDisplaced is what work returns once its operation has been cancelled. Nobody sees it.
var errDisplaced = conflict(stateCanceled, "The operation was cancelled.")

func (s *Simulator) newOperation(r *resource, p plan) *operation {
	op := &operation{plan: p, sim: s, id: uuid.NewString(), subject: r, status: "InProgress", started: time.Now().UTC()}
	s.operations[op.id] = op
	return op
}

// start runs a plan in the background, in place of whatever the resource was doing.
func (s *Simulator) start(r *resource, p plan, fault *activeFault) *operation {
	r.operation.displace("OperationPreempted")
	op := s.newOperation(r, p)
	op.fault = fault
	op.ctx, op.cancel = context.WithCancel(s.ctx)
	r.operation = op
	r.setState(p.state)
	s.working++
	go op.run()
	return op
}

// begin starts the call's operation and sets the headers that lead to it.
func (c *call) begin(r *resource, p plan) {
	if c.pendingFault != nil {
		c.hit(c.pendingFault)
	}
	c.announce(c.start(r, p, c.pendingFault))
}

// accept is begin for a DELETE or a POST.
func (c *call) accept(r *resource, p plan) reply {
	c.begin(r, p)
	return reply{status: http.StatusAccepted}
}

// acceptDeletion joins a deletion that is under way, or starts one that ends by destroying r.
func (c *call) acceptDeletion(r *resource, p plan) reply {
	if r.operation != nil && r.state() == stateDeleting {
		c.announce(r.operation)
		return reply{status: http.StatusAccepted}
	}
	p.state = stateDeleting
	work := p.work
	p.work = func(op *operation) *refusal {
		if work != nil {
			if failure := work(op); failure != nil {
				return failure
			}
		}
		r.operation = nil
		c.destroy(r)
		return nil
	}
	return c.accept(r, p)
}

func (c *call) announce(op *operation) {
	location := cmp.Or(op.subject.location(), c.find(op.subject.groupID()).location())
	prefix := fmt.Sprintf("/subscriptions/%s/providers/%s/locations/%s/", c.subscription, op.subject.kind.namespace(), location)
	// Poll URLs are opaque: they have their own API version and a signature.
	query := url.Values{"api-version": {"2017-08-31"}, "s": {stableGUID("signature", op.id)}}
	if !op.subject.is(typeGroup) {
		c.header.Set("Azure-AsyncOperation", c.link(prefix+"operations/"+op.id, query))
	}
	if method := c.request.Method; method == http.MethodDelete || method == http.MethodPost {
		c.header.Set("Location", c.link(prefix+"operationResults/"+op.id, query))
	}
	c.setRetryAfter(c.scaled(op.retryAfter))
}

func (c *call) setRetryAfter(wait time.Duration) {
	if wait > 0 {
		c.header.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	}
}

func (op *operation) run() {
	s := op.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { s.working-- }()
	defer op.cancel()
	if !op.sleep(cmp.Or(op.takes, time.Minute)) || !op.waitFor(op.fault) {
		return
	}
	var failure *refusal
	if op.fault != nil && op.fault.Effect == FailOperation {
		failure = op.fault.refusal()
	} else if op.work != nil {
		failure = op.work(op)
	}
	switch {
	case op.ctx.Err() != nil:
	case failure != nil:
		op.end(stateFailed, failure)
	default:
		op.end(stateSucceeded, nil)
	}
}

func (op *operation) end(status string, failure *refusal) {
	op.status, op.failure = status, failure
	op.subject.operation, op.subject.failure = nil, failure
	op.subject.setState(status)
	if op.ended != nil {
		op.ended(failure)
	}
}

// displace cancels an operation, if there is one, in favour of a later one.
func (op *operation) displace(code string) {
	if op != nil {
		op.cancel()
		op.end(stateCanceled, conflict(code, "A more recent operation took the place of this one."))
	}
}

// unlocked runs something that may block, and reports whether the operation is still wanted.
func (op *operation) unlocked(blocking func()) bool {
	op.sim.mu.Unlock()
	blocking()
	op.sim.mu.Lock()
	return op.ctx.Err() == nil
}

func (op *operation) wait(done <-chan struct{}) bool {
	return op.unlocked(func() {
		select {
		case <-done:
		case <-op.ctx.Done():
		}
	})
}

func (op *operation) sleep(inAzure time.Duration) bool {
	timer, cancel := context.WithTimeout(op.ctx, op.sim.scaled(inAzure))
	defer cancel()
	return op.wait(timer.Done())
}

// waitFor waits until a hold is cleared. Any other fault, or none, does not wait.
func (op *operation) waitFor(fault *activeFault) bool {
	if fault == nil || fault.Effect != Hold || fault.isCleared() {
		return true
	}
	op.sim.working--
	fault.waiting++
	wanted := op.wait(fault.cleared)
	// Clearing a fault counts its waiters as working at once, so that Settle cannot miss them.
	if !fault.isCleared() {
		fault.waiting--
		op.sim.working++
	}
	return wanted
}

// later runs something with the lock held, after a time in Azure.
func (s *Simulator) later(inAzure time.Duration, action func()) {
	s.working++
	time.AfterFunc(s.scaled(inAzure), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		action()
		s.working--
	})
}

// Settle waits until every operation has ended or is held by a fault.
func (s *Simulator) Settle(ctx context.Context) error {
	tick := time.NewTicker(2 * time.Millisecond)
	defer tick.Stop()
	for {
		s.mu.Lock()
		working := s.working
		s.mu.Unlock()
		if working == 0 {
			return nil
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return fmt.Errorf("waiting for %d operations: %w", working, ctx.Err())
		}
	}
}

func (c *call) polledOperation() (*operation, *refusal) {
	op := c.operations[c.name]
	if op == nil || c.query.Get("s") != stableGUID("signature", op.id) {
		return nil, refuse(http.StatusNotFound, codeNotFound, "No operation has this URL.")
	}
	if op.subject.operation == op {
		c.setRetryAfter(c.scaled(op.retryAfter))
	}
	return op, nil
}

// pollStatus serves an Azure-AsyncOperation URL, which answers 200 even for a failure.
func (c *call) pollStatus() response {
	op, refused := c.polledOperation()
	if refused != nil {
		return refused
	}
	body := document{"status": op.status}
	if c.provider() != providerNetwork {
		body["name"], body["startTime"] = op.id, op.started
	}
	if op.failure != nil {
		body["error"] = op.failure.describe()
	} else if op.status == stateSucceeded && c.provider() == providerAKS && op.subject.operation != nil {
		body["error"] = document{"code": "NotLatestOperation", "message": "A later operation has started."}
	}
	return ok(body)
}

// pollResult serves a Location URL.
func (c *call) pollResult() response {
	op, refused := c.polledOperation()
	switch {
	case refused != nil:
		return refused
	case op.failure != nil:
		return op.failure
	case op.status != stateSucceeded:
		c.header.Set("Location", c.link(c.id, c.query))
		return reply{status: http.StatusAccepted}
	case op.subject.is(typeGroup):
		return ok(nil)
	}
	return reply{status: http.StatusNoContent}
}
