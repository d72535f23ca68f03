package azuresim

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

func (s *Simulator) addControlEndpoints() {
	s.Handle("GET /sim/requests", answering(func(r *http.Request) ([]Request, error) {
		filter, err := parseRequestFilter(r.URL.Query())
		if err != nil {
			return nil, err
		}
		return s.Requests(filter), nil
	}))
	s.Handle("GET /sim/resources", answering(func(r *http.Request) ([]string, error) {
		path, err := compilePath(r.URL.Query().Get("path"))
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(s.ResourceIDs(), func(id string) bool { return !path.MatchString(id) }), nil
	}))
	s.Handle("GET /sim/faults", answering(func(*http.Request) ([]Fault, error) { return s.Faults(), nil }))
	s.Handle("POST /sim/faults", accepting(func(_ url.Values, fault Fault) (Fault, error) { return s.AddFault(fault) }))
	s.Handle("DELETE /sim/faults", answering(func(r *http.Request) ([]Fault, error) {
		s.ClearFaults(r.URL.Query().Get("id"))
		return s.Faults(), nil
	}))
	s.Handle("POST /sim/principals", accepting(func(_ url.Values, principal Principal) (struct{}, error) {
		if principal.TenantID == "" || principal.ClientID == "" {
			return struct{}{}, errors.New("a principal needs tenantID and clientID")
		}
		s.SetPrincipal(principal)
		return struct{}{}, nil
	}))
	s.Handle("DELETE /sim/principals", answering(func(r *http.Request) (struct{}, error) {
		return struct{}{}, s.entra.remove(r.URL.Query().Get("clientID"))
	}))
	s.Handle("POST /sim/behaviour", accepting(func(query url.Values, behaviour Behaviour) (Behaviour, error) {
		if query.Get("subscription") == "" {
			return behaviour, errors.New("name the subscription with ?subscription=")
		}
		s.SetBehaviour(query.Get("subscription"), behaviour)
		return behaviour, nil
	}))
	s.Handle("POST /sim/actions", accepting(func(_ url.Values, action Action) (Action, error) { return action, s.Act(action) }))
}

// answering serves a result as JSON, and an error as a 400.
func answering[Result any](serve func(*http.Request) (Result, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		result, err := serve(r)
		if err != nil {
			writeJSON(w, http.StatusBadRequest, map[string]string{"error": err.Error()})
			return
		}
		writeJSON(w, http.StatusOK, result)
	})
}

// accepting is answering for a JSON body. A misspelt field would make a test prove nothing, so it is refused.
func accepting[Body, Result any](serve func(url.Values, Body) (Result, error)) http.Handler {
	return answering(func(r *http.Request) (result Result, err error) {
		var body Body
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil {
			return result, fmt.Errorf("reading the body: %w", err)
		}
		return serve(r.URL.Query(), body)
	})
}

func parseRequestFilter(query url.Values) (filter Filter, err error) {
	for name := range query {
		switch value := query.Get(name); name {
		case "after":
			filter.After, err = strconv.Atoi(value)
		case "last":
			filter.Last, err = strconv.Atoi(value)
		case "writes":
			filter.Writes, err = strconv.ParseBool(value)
		case "path":
			filter.Path, err = compilePath(value)
		case "method":
			filter.Method = value
		case "caller":
			filter.Caller = value
		default:
			err = errors.New("use after, last, writes, path, method or caller")
		}
		if err != nil {
			return Filter{}, fmt.Errorf("query parameter %s: %w", name, err)
		}
	}
	return filter, nil
}
