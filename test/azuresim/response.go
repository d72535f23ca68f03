package azuresim

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Error codes that several providers share.
const (
	codeInvalidParameter    = "InvalidParameter"
	codeOperationNotAllowed = "OperationNotAllowed"
	codePropertyFixed       = "PropertyChangeNotAllowed"
	codeBadRequest          = "BadRequest"
	codeNotFound            = "NotFound"
)

// response is a reply or a refusal.
type response interface {
	content() (status int, body document)
}

type reply struct {
	status int
	body   document
}

func (r reply) content() (int, document) { return r.status, r.body }

func ok(body document) reply { return reply{http.StatusOK, body} }

// refusal is an error as ARM reports it, to a call or at the end of an operation.
type refusal struct {
	status        int
	code, message string
	details       []document
	// flat is the shape of AKS's own errors, which have no error member around them.
	flat    bool
	subcode string
}

func refuse(status int, code, format string, args ...any) *refusal {
	return &refusal{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

func badRequest(code, format string, args ...any) *refusal {
	return refuse(http.StatusBadRequest, code, format, args...)
}

func conflict(code, format string, args ...any) *refusal {
	return refuse(http.StatusConflict, code, format, args...)
}

func invalid(format string, args ...any) *refusal {
	return badRequest(codeInvalidParameter, format, args...)
}

func (r *refusal) Error() string { return r.code + ": " + r.message }

func (r *refusal) describe() document {
	body := document{"code": r.code, "message": r.message}
	if r.details != nil {
		body["details"] = r.details
	}
	return body
}

func (r *refusal) content() (int, document) {
	body := r.describe()
	if !r.flat {
		return r.status, document{"error": body}
	}
	body["subcode"], body["details"] = r.subcode, r.details
	return r.status, body
}

// firstRefusal returns the first that is not nil.
func firstRefusal(refusals ...*refusal) *refusal {
	for _, r := range refusals {
		if r != nil {
			return r
		}
	}
	return nil
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
