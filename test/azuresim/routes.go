package azuresim

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// route serves one method on one shape of path.
type route struct {
	serve func(*call) response
	// longRunning routes start an operation, which a fault can hold or fail.
	longRunning bool
	// reads marks a POST that changes nothing.
	reads bool
}

// kind is a resource type. The generic handlers do what ARM does for every type, then call these.
type kind struct {
	name  string
	names *regexp.Regexp
	// proxy resources have no location and are not in generic lists.
	proxy       bool
	global      bool
	longRunning bool
	// embeds are the children that live inside its body.
	embeds []collection
	// etag spells a resource's ETag, or gives nothing if it has none. It is shown at etagPath.
	etag     func(*call, *resource) string
	etagPath string

	// put gets a resource whose body is nil if it is new.
	put func(c *call, r *resource, body document) response
	// patch replaces tags if it is nil.
	patch func(c *call, r *resource) response
	// remove destroys the resource at once if it is nil.
	remove func(c *call, r *resource) response
	// show adds what is computed to a copy of the body.
	show      func(c *call, r *resource, body document)
	destroyed func(s *Simulator, r *resource)
}

// collection is a list of children inside a resource's properties.
type collection struct {
	member string
	// writable children have their own PUT and DELETE.
	writable bool
}

func (c collection) path() string { return "properties." + c.member }

func (k *kind) namespace() string {
	namespace, _, _ := strings.Cut(k.name, "/")
	return namespace
}

func (k *kind) embeddedIn(body document) []document {
	var children []document
	for _, collection := range k.embeds {
		children = append(children, body.objects(collection.path())...)
	}
	return children
}

func (k *kind) embedded(body document, id string) document {
	for _, child := range k.embeddedIn(body) {
		if child.is("id", id) {
			return child
		}
	}
	return nil
}

// routeKey tells a named resource from a list or an action of the same type.
func routeKey(method, typeName string, named bool) string {
	if named {
		typeName += "/*"
	}
	return method + " " + strings.ToLower(typeName)
}

// on adds a route. A pattern is a type, followed by /* if the path ends in a name.
func (s *Simulator) on(method, pattern string, r route) {
	s.routes[routeKey(method, pattern, false)] = r
}

// onSubject adds a route that acts on, or tells of, the resource above it.
func (s *Simulator) onSubject(method, pattern string, r route, serve func(*call, *resource) response) {
	r.serve = func(c *call) response {
		subject := c.find(c.parentID)
		if subject == nil {
			return c.missing(c.parentID)
		}
		return serve(c, subject)
	}
	s.on(method, pattern, r)
}

func (s *Simulator) addRoutes() {
	s.kinds, s.routes = map[string]*kind{}, map[string]route{}
	for _, k := range slices.Concat(managementKinds(), aksKinds(), networkKinds(), dnsKinds(), computeKinds()) {
		s.kinds[key(k.name)] = k
		s.on(http.MethodGet, k.name, route{serve: (*call).list})
		s.on(http.MethodGet, k.name+"/*", route{serve: (*call).get})
		s.on(http.MethodPut, k.name+"/*", route{serve: (*call).put, longRunning: k.longRunning})
		s.on(http.MethodDelete, k.name+"/*", route{serve: (*call).remove, longRunning: k.longRunning || k.name == typeGroup})
		if !k.proxy {
			s.on(http.MethodPatch, k.name+"/*", route{serve: (*call).patch, longRunning: k.patch != nil})
		}
		for _, collection := range k.embeds {
			s.addEmbeddedRoutes(k, collection)
		}
		provider := k.namespace()
		s.on(http.MethodGet, provider+"/locations/operations/*", route{serve: (*call).pollStatus})
		s.on(http.MethodGet, provider+"/locations/operationResults/*", route{serve: (*call).pollResult})
		s.on(http.MethodGet, provider+"/*", route{serve: (*call).describeProvider})
		s.on(http.MethodPost, provider+"/register", route{serve: (*call).describeProvider})
	}
	s.addManagementRoutes()
	s.addAKSRoutes()
	s.addComputeRoutes()
	s.addImageRoutes()
	s.addEntitlementRoutes()
}
