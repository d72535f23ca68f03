package azuresim

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// maxRequestBytes is ARM's limit on a request body.
const maxRequestBytes = 4 << 20

// bareList is the only member of a body that is a JSON array, as that of a marketplace image's versions is.
const bareList = "[]"

// call is one ARM request. Its methods run with the simulator's lock held.
type call struct {
	*Simulator
	address
	request *http.Request
	query   url.Values
	route   route
	// sent is the request's body, nulls included.
	sent      document
	malformed bool
	// principal is the zero value for the admin token.
	principal Principal
	admin     bool
	behaviour Behaviour
	// pendingFault is a hold or a failure that waits for this call to start an operation.
	pendingFault *activeFault
	header       http.Header
	entry        *Request
}

func (s *Simulator) serveARM(w http.ResponseWriter, r *http.Request) {
	c := &call{Simulator: s, address: parseAddress(r.URL.Path), request: r, query: r.URL.Query(), header: http.Header{}}
	method := r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	c.route = s.routes[routeKey(method, c.typeName, c.name != "")]
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	c.malformed = err != nil || (len(body) > 0 && json.Unmarshal(body, &c.sent) != nil)

	encoded, entry := c.answer(c.authenticate())
	if entry.Fault == LoseResponse {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), c.header)
	w.Header().Set("X-Ms-Request-Id", uuid.NewString())
	if encoded == nil {
		w.WriteHeader(entry.Status)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(entry.Status)
	_, _ = w.Write(encoded)
}

// answer logs and serves the call. It encodes the body while the lock still protects it.
func (c *call) answer(unauthenticated *refusal) (encoded []byte, entry Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.behaviour = c.behaviours[c.subscription]
	c.record()
	var result response = unauthenticated
	if unauthenticated == nil {
		result = c.dispatch()
	}
	if refused, isRefusal := result.(*refusal); isRefusal {
		refused.flat = c.provider() == providerAKS && !isGatewayCode(refused.code)
		c.entry.Code = refused.code
		if !refused.flat {
			c.header.Set("X-Ms-Error-Code", refused.code)
		}
	}
	status, body := result.content()
	if c.request.Method == http.MethodHead && status == http.StatusOK {
		status, body = http.StatusNoContent, nil
	}
	if _, isList := body["value"]; isList && c.entry.Fault == EmptyList {
		body = document{"value": []document{}}
	}
	c.entry.Status = status
	if list, isBare := body[bareList]; isBare {
		encoded, _ = json.Marshal(list)
	} else if body != nil {
		encoded, _ = json.Marshal(body)
	}
	return encoded, *c.entry
}

// isGatewayCode tells ARM's own errors from those of the provider behind it.
func isGatewayCode(code string) bool {
	switch code {
	case "ResourceNotFound", "ResourceGroupNotFound", "ParentResourceNotFound", "ResourceGroupBeingDeleted",
		"AuthenticationFailed", "InvalidAuthenticationToken", "InvalidAuthenticationTokenAudience",
		"ExpiredAuthenticationToken", "AuthorizationFailed", "RequestDisallowedByPolicy", "ScopeLocked",
		"SubscriptionRequestsThrottled", "MissingApiVersionParameter", "MissingSubscriptionRegistration",
		"InvalidResourceType", "InvalidRequestContent", "InvalidResourceLocation", "LocationRequired",
		"LocationNotAvailableForResourceType", "InvalidTag", "InvalidTagNameCharacters", "GatewayTimeout":
		return true
	}
	return false
}

func (c *call) dispatch() response {
	switch {
	case c.query.Get("api-version") == "":
		return badRequest("MissingApiVersionParameter", "Every request needs the api-version query parameter.")
	case c.route.serve == nil:
		return badRequest("InvalidResourceType", "The simulator does not serve %s on %s.", c.request.Method, c.id)
	case c.malformed:
		return badRequest("InvalidRequestContent", "The request body is not a JSON object of at most 4 MB.")
	}
	for _, check := range []func() *refusal{c.authorize, c.throttle, c.injectFault, c.checkRegistered, c.checkGroup, c.checkLocks} {
		if refused := check(); refused != nil {
			return refused
		}
	}
	return c.route.serve(c)
}

func (c *call) authenticate() (refused *refusal) {
	token, _ := strings.CutPrefix(c.request.Header.Get("Authorization"), "Bearer ")
	if c.admin = token == c.AdminToken; !c.admin {
		c.principal, refused = c.entra.verify(token, audienceARM)
	}
	return refused
}

func (c *call) authorize() *refusal {
	// Outside a group there are only lists, which are filtered, and catalogues and polls.
	reachesScope := c.group == "" && c.request.Method == http.MethodGet &&
		slices.ContainsFunc(c.principal.Scopes, func(scope string) bool { return parseAddress(scope).subscription == c.subscription })
	if !c.principal.Denied && (c.maySee(c.id) || reachesScope) {
		return nil
	}
	return refuse(http.StatusForbidden, "AuthorizationFailed", "The client '%s' does not have authorization to %s over scope '%s'.",
		c.principal.ClientID, c.request.Method, c.id)
}

func (c *call) maySee(id string) bool {
	return len(c.principal.Scopes) == 0 || withinAny(id, c.principal.Scopes)
}

// checkGroup refuses anything inside a missing group, even a DELETE.
func (c *call) checkGroup() *refusal {
	// Any image exists, and so does its group.
	if c.group == "" || slices.ContainsFunc(imageTypes, c.is) {
		return nil
	}
	group, creating := c.find(c.groupID()), c.request.Method == http.MethodPut
	switch {
	case group == nil && (!creating || !c.is(typeGroup)):
		return c.missing(c.groupID())
	case group != nil && creating && group.state() == stateDeleting:
		return conflict("ResourceGroupBeingDeleted", "Resource group '%s' is being deleted.", c.group)
	}
	return nil
}

// missing is the 404 for an ID, or for the outermost missing resource above it.
func (c *call) missing(id string) *refusal {
	a := parseAddress(id)
	parent := parseAddress(a.parentID)
	switch {
	case a.is(typeGroup):
		return refuse(http.StatusNotFound, "ResourceGroupNotFound", "Resource group '%s' could not be found.", a.name)
	case parent.group != "" && c.find(parent.id) == nil:
		return c.missing(parent.id)
	case parent.group == "" || parent.is(typeGroup):
		return refuse(http.StatusNotFound, "ResourceNotFound", "The resource '%s/%s' was not found in resource group '%s'.", a.typeName, a.name, a.group)
	}
	refused := refuse(http.StatusNotFound, codeNotFound, "Resource %s was not found.", id)
	if a.is(typePool) {
		refused.subcode = "GetAgentPool_NotFound"
	}
	return refused
}

// link is a URL on this server, with the caller's API version unless the query has one.
func (c *call) link(path string, query url.Values) string {
	query.Set("api-version", cmp.Or(query.Get("api-version"), c.query.Get("api-version")))
	return c.URL + (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}
