package azuresim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// The provisioning states that several providers share.
const (
	stateCreating  = "Creating"
	stateUpdating  = "Updating"
	stateDeleting  = "Deleting"
	stateSucceeded = "Succeeded"
	stateFailed    = "Failed"
	stateCanceled  = "Canceled"

	statePath = "properties.provisioningState"
)

// resource is something with its own ID and lifetime.
type resource struct {
	address
	kind      *kind
	body      document
	etag      string
	created   time.Time
	operation *operation
	// failure is how the last operation ended, if badly.
	failure *refusal
	// references are the IDs that the body names.
	references []reference

	// What Azure knows and does not show, for the kinds that have any.
	cluster       *clusterState
	pool          *poolState
	vm            *vmState
	reservedUntil time.Time
}

// reference says that a resource, or a child embedded in it, names another.
type reference struct {
	owner    *resource
	from, to string
}

func (r *resource) state() string { return r.body.text(statePath) }

func (r *resource) setState(state string) {
	r.body.set(statePath, state)
	r.touch()
}

func (r *resource) touch() { r.etag = uuid.NewString() }

func (r *resource) location() string { return r.body.text("location") }

// index groups resources under keys.
type index map[string]map[*resource]bool

func (x index) add(name string, r *resource) {
	if x[key(name)] == nil {
		x[key(name)] = map[*resource]bool{}
	}
	x[key(name)][r] = true
}

func (x index) remove(name string, r *resource) {
	if delete(x[key(name)], r); len(x[key(name)]) == 0 {
		delete(x, key(name))
	}
}

// get returns resources in the order of their IDs.
func (x index) get(name string) []*resource {
	return slices.SortedFunc(maps.Keys(x[key(name)]), func(a, b *resource) int { return cmp.Compare(a.id, b.id) })
}

// store holds every resource of every subscription.
type store struct {
	resources                  map[string]*resource
	byParent, byType, byTarget index
}

func newStore() store {
	return store{resources: map[string]*resource{}, byParent: index{}, byType: index{}, byTarget: index{}}
}

func (s *store) find(id string) *resource { return s.resources[key(id)] }

func (s *store) exists(r *resource) bool { return s.find(r.id) == r }

// findOfType is find for an ID that a caller gave.
func (s *store) findOfType(id, typeName string) *resource {
	if r := s.find(id); r != nil && r.is(typeName) {
		return r
	}
	return nil
}

func (s *store) ofType(subscription, typeName string) []*resource {
	return s.byType.get(subscription + "/" + typeName)
}

func (s *store) children(parentID, typeName string) []*resource {
	return slices.DeleteFunc(s.byParent.get(parentID), func(r *resource) bool { return !r.is(typeName) })
}

func (s *store) descendants(id string) []*resource {
	var all []*resource
	for _, child := range s.byParent.get(id) {
		all = append(append(all, child), s.descendants(child.id)...)
	}
	return all
}

// save gives a resource, new or not, its body.
func (s *store) save(r *resource, body document) {
	if !s.exists(r) {
		r.created = time.Now()
		s.resources[key(r.id)] = r
		s.byParent.add(r.parentID, r)
		s.byType.add(r.subscription+"/"+r.typeName, r)
	}
	r.body = body
	r.touch()
	s.setReferences(r, referencesIn(r, r.id, body))
}

// destroy removes a resource and all that it holds, with no checks.
func (s *Simulator) destroy(r *resource) {
	if !s.exists(r) {
		return
	}
	r.operation.displace("OperationPreempted")
	for _, child := range s.byParent.get(r.id) {
		s.destroy(child)
	}
	delete(s.resources, key(r.id))
	s.byParent.remove(r.parentID, r)
	s.byType.remove(r.subscription+"/"+r.typeName, r)
	s.setReferences(r, nil)
	if r.kind.destroyed != nil {
		r.kind.destroyed(s, r)
	}
}

func (s *store) setReferences(r *resource, references []reference) {
	for _, old := range r.references {
		s.byTarget.remove(old.to, r)
	}
	r.references = references
	for _, added := range references {
		s.byTarget.add(added.to, r)
	}
}

// referencesTo lists who names an ID.
func (s *store) referencesTo(id string) []reference {
	var found []reference
	for _, r := range s.byTarget.get(id) {
		for _, candidate := range r.references {
			if strings.EqualFold(candidate.to, id) {
				found = append(found, candidate)
			}
		}
	}
	return found
}

// usersOf lists the IDs of one type that name an ID.
func (s *store) usersOf(id, typeName string) []string {
	var users []string
	for _, found := range s.referencesTo(id) {
		if parseAddress(found.from).is(typeName) {
			users = append(users, found.from)
		}
	}
	return users
}

// referencesIn finds the IDs in the properties of a resource and of its embedded children.
func referencesIn(owner *resource, from string, body document) []reference {
	var found []reference
	own := body.object("properties").clone()
	if from == owner.id {
		for _, child := range owner.kind.embeddedIn(body) {
			found = append(found, referencesIn(owner, child.text("id"), child)...)
		}
		for _, collection := range owner.kind.embeds {
			own.remove(collection.member)
		}
	}
	own.walk(func(object document) {
		for _, member := range []string{"id", "vnetSubnetID", "podSubnetID"} {
			if id := object.text(member); id != "" {
				found = append(found, reference{owner: owner, from: from, to: id})
			}
		}
	})
	return found
}

// lookUp finds the body of a resource, or of a child embedded in one.
func (s *store) lookUp(id string) (owner *resource, body document) {
	if r := s.find(id); r != nil {
		return r, r.body
	}
	if owner = s.find(parseAddress(id).parentID); owner != nil {
		if child := owner.kind.embedded(owner.body, id); child != nil {
			return owner, child
		}
	}
	return nil, nil
}

// ResourceIDs lists every resource that exists, with the children that can be written on their own.
func (s *Simulator) ResourceIDs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := []string{}
	for _, r := range s.resources {
		ids = append(ids, r.id)
		for _, collection := range r.kind.embeds {
			for _, child := range r.body.objects(collection.path()) {
				if collection.writable {
					ids = append(ids, child.text("id"))
				}
			}
		}
	}
	slices.Sort(ids)
	return ids
}
