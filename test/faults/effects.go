package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// effect is what a run does to its manager.
type effect string

const (
	none      effect = "none"
	kill      effect = "kill"
	lose      effect = "lose"
	conflict  effect = "409"
	throttled effect = "429"
	broken    effect = "500"
	mixed     effect = "mixed"
	handover  effect = "handover"
	stale     effect = "stale"
	lag       effect = "lag"
	// staleReversed is stale with the kinds in the opposite order.
	staleReversed effect = "stale-reversed"
)

var (
	mixable = []effect{kill, lose, conflict, throttled, broken}
	effects = append([]effect{none, mixed, handover, stale, staleReversed, lag}, mixable...)
)

// at is what a run with this effect does to a point.
func (e effect) at(p point, seed uint64) effect {
	switch {
	case e == mixed:
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %s %s", seed, p.stage, p.subject()))
		return mixable[int(sum[0])%len(mixable)]
	case !e.faultsWrites(), e == handover && p.target != azure:
		return none
	default:
		return e
	}
}

func (e effect) delaysWatches() bool { return e == stale || e == staleReversed }

func (e effect) faultsWrites() bool { return e != none && e != lag && !e.delaysWatches() }

func (e effect) refuses() bool { return e == conflict || e == throttled || e == broken }

// refuse answers as the target would.
func (e effect) refuse(w http.ResponseWriter, to target) {
	const message = "The fault sweep refused this write."
	status, _ := strconv.Atoi(string(e))
	w.Header().Set("Content-Type", "application/json")
	if to == azure {
		if e == throttled {
			w.Header().Set("Retry-After", "1")
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error": {"code": %q, "message": %q}}`, strings.ReplaceAll(http.StatusText(status), " ", ""), message)
		return
	}
	// With Retry-After, client-go would repeat the request and the manager would never see the refusal.
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: int32(status), Message: message,
		Reason: map[effect]metav1.StatusReason{
			conflict: metav1.StatusReasonConflict, throttled: metav1.StatusReasonTooManyRequests, broken: metav1.StatusReasonInternalError,
		}[e],
	})
}
