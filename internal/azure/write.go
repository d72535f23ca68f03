package azure

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
)

// Write identifies a request that changes a resource, so that a repeat can be told from a new one.
type Write struct {
	Method, ID string
	// Action is the last part of a POST's path, in lower case.
	Action string
	// Part names one of several writes to a resource that take turns. Each backs off by itself.
	Part string
	// Digest stands for what is sent. A write with another digest does not wait for the back-off.
	Digest string
}

// WriteState says what became of a Write.
type WriteState int

const (
	// Failed means that the write was tried and not accepted.
	Failed WriteState = iota
	// Sent means that Azure has accepted it.
	Sent
	// Running means that it was held back, since an operation of ours on the resource has not ended.
	Running
	// BackingOff means that it was held back, since the same write was made too recently.
	BackingOff
)

// Write calls send, unless an operation of ours is running on the resource or the write is backing off.
// A DELETE displaces any operation but the same DELETE.
func (s *Session) Write(ctx context.Context, w Write, send func() error) (WriteState, error) {
	if last := s.Operation(ctx, w.ID); last.Running && (w.Method != http.MethodDelete || last.Is(w)) {
		return Running, nil
	}
	return s.Try(w, send)
}

// Try is the back-off of Write alone, for a read that is worth repeating only now and then.
//
// A repeat backs off whether the last try failed or had no effect: watches wake a controller far more often
// than AKS refills its one write a minute. While it does, the last try's error is returned again.
func (s *Session) Try(w Write, call func() error) (WriteState, error) {
	if wait, last := s.ledger.backOff(w); wait > 0 {
		return BackingOff, retryAfterError(last, wait)
	}
	err := call()
	// These say nothing of the request, and pass by themselves or with new credentials.
	if IsBusy(err) || IsThrottled(err) || Is(err, Unauthenticated) {
		return Failed, retryAfterError(err, 0)
	}
	if wait := s.ledger.recordTry(w, err); err != nil {
		return Failed, retryAfterError(err, wait)
	}
	return Sent, nil
}

// Due reports whether a write is past its back-off.
func (s *Session) Due(w Write) bool {
	wait, _ := s.ledger.backOff(w)
	return wait <= 0
}

// Refused reports whether Azure has refused the last try of a write.
func (s *Session) Refused(w Write) bool {
	_, last := s.ledger.backOff(w)
	return isVerdict(last)
}

// IsRefusal reports whether err is Azure's verdict on one write, which need not hold for another.
func IsRefusal(err error) bool { return FromWrite(err) && isVerdict(err) }

func isVerdict(err error) bool { return Is(err, Refused) || IsNotFound(err) }

// ResetBackOff forgets the tries on a resource. Call it when the resource is as wanted.
func (s *Session) ResetBackOff(resourceID string) {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	delete(s.ledger.tries, strings.ToLower(resourceID))
}

// retryError is the failure of a write, with the time until its next try, if it has one.
type retryError struct {
	error
	wait time.Duration
}

func (e retryError) Unwrap() error { return e.error }

func retryAfterError(err error, wait time.Duration) error {
	if err == nil {
		return nil
	}
	return retryError{error: err, wait: wait}
}

// FromWrite reports whether err is the failure of a write or of its operation.
func FromWrite(err error) bool {
	_, found := errors.AsType[retryError](err)
	return found
}

// NextTry returns how long it is until the write that failed with err is worth another look, or 0 for other errors.
func NextTry(err error) time.Duration {
	retry, _ := errors.AsType[retryError](err)
	return retry.wait
}
