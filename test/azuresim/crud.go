package azuresim

import (
	"cmp"
	"net/http"
	"strings"
	"unicode/utf8"
)

func (c *call) get() response {
	r := c.find(c.id)
	if r == nil {
		return c.missing(c.id)
	}
	return c.present(http.StatusOK, r)
}

// render is a resource as a caller sees it.
func (c *call) render(r *resource) document {
	body := r.body.clone()
	if r.kind.show != nil {
		r.kind.show(c, r, body)
	}
	if etag := c.etagOf(r); etag != "" {
		body.set(cmp.Or(r.kind.etagPath, "etag"), etag)
	}
	return body
}

func (c *call) etagOf(r *resource) string {
	if r.kind.etag == nil {
		return ""
	}
	return r.kind.etag(c, r)
}

func (c *call) present(status int, r *resource) reply {
	if etag := c.etagOf(r); etag != "" {
		c.header.Set("ETag", etag)
	}
	return reply{status, c.render(r)}
}

// putStatus is 201 for a resource that has not been saved yet.
func putStatus(r *resource) int {
	if r.body == nil {
		return http.StatusCreated
	}
	return http.StatusOK
}

// newResource makes a resource that is not saved yet. Its ID is spelt as Azure spells it.
func (s *Simulator) newResource(typeName, parentID, name string) *resource {
	k := s.kinds[key(typeName)]
	if parent := s.find(parentID); parent != nil {
		parentID = parent.id
	}
	id := parentID + k.name[strings.LastIndex(k.name, "/"):] + "/" + name
	if strings.Count(k.name, "/") == 1 && k.name != typeGroup {
		id = parentID + "/providers/" + k.name + "/" + name
	}
	if k.name == typeCluster {
		id = strings.Replace(id, "/resourceGroups/", "/resourcegroups/", 1)
	}
	return &resource{address: parseAddress(id), kind: k}
}

// identify puts a resource's read-only identity into a body.
func (r *resource) identify(body document) document {
	body.remove("etag", "eTag", "systemData", "properties.eTag", statePath)
	body["id"], body["name"], body["type"] = r.id, r.name, r.kind.name
	if body.object("properties") == nil {
		body["properties"] = document{}
	}
	return body
}

func (c *call) put() response {
	r := c.find(c.id)
	if r == nil {
		r = c.newResource(c.typeName, c.parentID, c.name)
		if _, parent := c.lookUp(c.parentID); parent == nil && !c.is(typeGroup) && (c.group != "" || !c.is(typeLock)) {
			return c.missing(c.parentID)
		}
	}
	if c.sent == nil {
		return badRequest("InvalidRequestContent", "A PUT needs a body.")
	}
	body := r.identify(c.sent.clone())
	if refused := firstRefusal(checkName(r), checkTags(body.object("tags")), placeInRegion(r, body), c.checkPreconditions(r, r.body != nil)); refused != nil {
		return refused
	}
	return r.kind.put(c, r, body)
}

// putAtOnce finishes a synchronous PUT.
func (c *call) putAtOnce(r *resource, body document) response {
	status := putStatus(r)
	c.save(r, body)
	return c.present(status, r)
}

func (c *call) patch() response {
	r := c.find(c.id)
	if r == nil {
		return c.missing(c.id)
	}
	if refused := firstRefusal(checkTags(c.sent.object("tags")), c.checkPreconditions(r, true)); refused != nil {
		return refused
	}
	if r.kind.patch != nil {
		return r.kind.patch(c, r)
	}
	c.replaceTags(r)
	return c.present(http.StatusOK, r)
}

func (c *call) replaceTags(r *resource) {
	if c.sent.has("tags") {
		r.body.set("tags", c.sent.value("tags"))
		r.touch()
	}
}

func (c *call) remove() response {
	r := c.find(c.id)
	if r == nil {
		if c.group != "" && c.find(c.parentID) == nil {
			return c.missing(c.parentID)
		}
		return reply{status: http.StatusNoContent}
	}
	if refused := c.checkPreconditions(r, true); refused != nil {
		return refused
	}
	if r.kind.remove != nil {
		return r.kind.remove(c, r)
	}
	c.destroy(r)
	return ok(nil)
}

// checkPreconditions applies If-Match and If-None-Match, for the types that have ETags.
// For an embedded child, r is its parent.
func (c *call) checkPreconditions(r *resource, exists bool) *refusal {
	etag := c.etagOf(r)
	match, noneMatch := c.request.Header.Get("If-Match"), c.request.Header.Get("If-None-Match")
	stale := match != "" && (!exists || (match != "*" && strings.Trim(match, `"`) != strings.Trim(etag, `"`)))
	if etag != "" && (stale || (noneMatch == "*" && exists)) {
		return refuse(http.StatusPreconditionFailed, "PreconditionFailed", "The ETag condition on %s does not hold.", c.id)
	}
	return nil
}

func checkName(r *resource) *refusal {
	if r.kind.names.MatchString(r.name) || r.body != nil {
		return nil
	}
	code := codeInvalidParameter
	if r.provider() == providerNetwork {
		code = "InvalidResourceName"
	}
	return badRequest(code, "The name '%s' is not valid for %s. It must match %s.", r.name, r.kind.name, r.kind.names)
}

func checkTags(tags document) *refusal {
	if len(tags) > 50 {
		return badRequest("InvalidTag", "A resource can have 50 tags, not %d.", len(tags))
	}
	for name, value := range tags {
		text, isText := value.(string)
		switch {
		case strings.ContainsAny(name, `<>%&\?/`):
			return badRequest("InvalidTagNameCharacters", `The tag name '%s' holds one of the reserved characters < > %% & \ ? /.`, name)
		case name == "" || utf8.RuneCountInString(name) > 512 || utf8.RuneCountInString(text) > 256 || (!isText && value != nil):
			return badRequest("InvalidTag", "The tag '%s' needs a name of 1 to 512 characters and a string of at most 256.", name)
		}
	}
	return nil
}

// placeInRegion normalises a body's location, which never changes.
func placeInRegion(r *resource, body document) *refusal {
	if r.kind.proxy {
		body.remove("location", "tags")
		return nil
	}
	location, subject := regionName(body.text("location")), "Resource"
	available := regionNamed(location) != nil
	if r.kind.global {
		available = location == "global"
	}
	unavailableCode := "LocationNotAvailableForResourceType"
	if r.is(typeGroup) {
		subject, unavailableCode = "ResourceGroup", "LocationNotAvailableForResourceGroup"
	}
	switch {
	case location == "":
		return badRequest("LocationRequired", "The location property is required.")
	case !available:
		return badRequest(unavailableCode, "The location '%s' is not available for %s.", body.text("location"), r.kind.name)
	case r.body != nil && r.location() != location:
		return conflict("Invalid"+subject+"Location", "'%s' already exists in location '%s' and cannot be made in '%s'.", r.name, r.location(), location)
	}
	body["location"] = location
	return nil
}
