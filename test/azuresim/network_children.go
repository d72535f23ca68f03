package azuresim

import (
	"net/http"
	"slices"
	"time"
)

// addEmbeddedRoutes serves children, such as subnets, out of their parent's body.
// A write to one is a write to the parent.
func (s *Simulator) addEmbeddedRoutes(k *kind, children collection) {
	pattern := k.name + "/" + children.member
	s.onSubject(http.MethodGet, pattern, route{}, func(c *call, parent *resource) response {
		return valueList(c.render(parent).objects(children.path()))
	})
	s.onSubject(http.MethodGet, pattern+"/*", route{}, func(c *call, parent *resource) response {
		return c.presentChild(http.StatusOK, parent)
	})
	if children.writable {
		s.onSubject(http.MethodPut, pattern+"/*", route{longRunning: true}, children.put)
		s.onSubject(http.MethodDelete, pattern+"/*", route{longRunning: true}, children.remove)
	}
}

func (c *call) presentChild(status int, parent *resource) response {
	child := parent.kind.embedded(c.present(status, parent).body, c.id)
	if child == nil {
		return c.missing(c.id)
	}
	return reply{status, child}
}

// with returns the parent's body with the child of this ID replaced or added or, for nil, removed.
func (children collection) with(parent *resource, id string, child document) document {
	body := parent.body.clone()
	list := body.objects(children.path())
	switch i := slices.IndexFunc(list, func(existing document) bool { return existing.is("id", id) }); {
	case child == nil:
		list = slices.Delete(list, i, i+1)
	case i < 0:
		list = append(list, child)
	default:
		child["name"] = list[i].text("name")
		list[i] = child
	}
	body.set(children.path(), list)
	return body
}

func (children collection) put(c *call, parent *resource) response {
	exists := parent.kind.embedded(parent.body, c.id) != nil
	child := c.sent.clone()
	child["name"] = c.name
	body := children.with(parent, c.id, child)
	if refused := c.checkPreconditions(parent, exists); refused != nil {
		return refused
	}
	if refused := c.prepareNetwork(parent, body); refused != nil {
		return refused
	}
	c.save(parent, body)
	c.begin(parent, c.networkPlan(parent, []document{parent.kind.embedded(body, c.id)}, nil))
	if exists {
		return c.presentChild(http.StatusOK, parent)
	}
	return c.presentChild(http.StatusCreated, parent)
}

func (children collection) remove(c *call, parent *resource) response {
	child := parent.kind.embedded(parent.body, c.id)
	if child == nil {
		return reply{status: http.StatusNoContent}
	}
	if refused := firstRefusal(c.checkPreconditions(parent, true), c.prepareNetwork(parent, children.with(parent, c.id, nil))); refused != nil {
		return refused
	}
	deletion := c.networkPlan(parent, nil, func(*operation) *refusal {
		c.save(parent, children.with(parent, c.id, nil))
		return nil
	})
	deletion.retryAfter = 10 * time.Second
	child.set(statePath, stateDeleting)
	return c.accept(parent, deletion)
}
