package azuresim

import (
	"maps"
	"net/http"
	"regexp"
	"time"

	"github.com/google/uuid"
)

const (
	typeGroup    = "Microsoft.Resources/resourceGroups"
	typeLock     = "Microsoft.Authorization/locks"
	typeIdentity = "Microsoft.ManagedIdentity/userAssignedIdentities"
)

func managementKinds() []*kind {
	return []*kind{
		{name: typeGroup, names: regexp.MustCompile(`^[-\pL\pN_.()]{0,89}[-\pL\pN_()]$`), put: (*call).putGroup, remove: (*call).removeGroup},
		{name: typeLock, names: regexp.MustCompile(`^[-\w.()]{1,90}$`), proxy: true, put: (*call).putLock},
		{name: typeIdentity, names: regexp.MustCompile(`^[a-zA-Z0-9][-\w]{2,127}$`), put: (*call).putIdentity},
		// Capstan never makes one, so tests use it for what belongs to somebody else.
		{name: "Microsoft.Storage/storageAccounts", names: regexp.MustCompile(`^[a-z0-9]{3,24}$`), put: (*call).putAtOnce},
	}
}

func (s *Simulator) addManagementRoutes() {
	s.on(http.MethodGet, "Microsoft.Resources/resources", route{serve: (*call).listGeneric})
	// The path ends in /providers, which leaves it without a type.
	s.on(http.MethodGet, "", route{serve: (*call).listProviders})
	s.on(http.MethodGet, typeGroup+"/resources", route{serve: (*call).listGeneric})
	for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodPatch} {
		s.onSubject(method, "Microsoft.Resources/tags/*", route{}, (*call).serveTags)
	}
}

func (c *call) putGroup(r *resource, body document) response {
	body.inherit(r.body, "managedBy")
	body.set(statePath, stateSucceeded)
	return c.putAtOnce(r, body)
}

func (c *call) removeGroup(group *resource) response {
	return c.acceptDeletion(group, plan{
		retryAfter: 15 * time.Second,
		work: func(*operation) *refusal {
			for _, r := range c.descendants(group.id) {
				if r.provider() != providerNetwork {
					continue
				}
				if used := c.checkUnused(r.partIDs(), group.id); used != nil {
					return conflict("ResourceGroupDeletionBlocked", "Resource group '%s' could not be emptied: %v", group.name, used)
				}
			}
			return nil
		},
		// A group has no failed state.
		ended: func(*refusal) { group.setState(stateSucceeded) },
	})
}

// serveTags is the API that changes the tags of any resource without touching the rest.
func (c *call) serveTags(r *resource) response {
	tags, sent := r.body.object("tags").clone(), c.sent.object("properties.tags").clone()
	switch {
	case c.request.Method == http.MethodGet:
	case c.sent.is("operation", "Merge"):
		maps.Copy(tags, sent)
	case c.sent.is("operation", "Delete"):
		maps.DeleteFunc(tags, func(name string, _ any) bool { return sent[name] != nil })
	default:
		tags = sent
	}
	if refused := checkTags(tags); refused != nil {
		return refused
	}
	if c.entry.write {
		r.body["tags"] = tags
		r.touch()
	}
	return ok(document{"id": c.id, "name": "default", "type": "Microsoft.Resources/tags", "properties": document{"tags": tags}})
}

func (c *call) putLock(r *resource, body document) response {
	if !body.is("properties.level", "CanNotDelete") && !body.is("properties.level", "ReadOnly") {
		return badRequest("InvalidLockLevel", "A lock's level is CanNotDelete or ReadOnly.")
	}
	return c.putAtOnce(r, body)
}

// checkLocks applies the locks above a resource and, to a DELETE, those inside it.
// A read-only lock also stops the POSTs that only list credentials.
func (c *call) checkLocks() *refusal {
	method := c.request.Method
	if method == http.MethodGet || method == http.MethodHead || c.is(typeLock) {
		return nil
	}
	for _, lock := range c.ofType(c.subscription, typeLock) {
		above := within(c.id, lock.parentID)
		if (above && lock.body.is("properties.level", "ReadOnly")) || (method == http.MethodDelete && (above || within(lock.parentID, c.id))) {
			return conflict("ScopeLocked", "The scope '%s' cannot be changed because '%s' is locked. Remove the lock and try again.", c.id, lock.parentID)
		}
	}
	return nil
}

func (c *call) putIdentity(r *resource, body document) response {
	body["properties"] = identityIDs(r.id)
	body.set("properties.tenantId", c.tenantID())
	return c.putAtOnce(r, body)
}

func identityIDs(id string) document {
	return document{"principalId": stableGUID("principal", id), "clientId": stableGUID("client", id)}
}

func (c *call) tenantID() string {
	if c.admin {
		return stableGUID("tenant", c.subscription)
	}
	return c.principal.TenantID
}

// assignIdentities fills in the identity member of a cluster or a VM.
func (c *call) assignIdentities(r *resource, body document) *refusal {
	body.inherit(r.body, "identity")
	identity := body.object("identity")
	if identity == nil || identity.is("type", "None") {
		body.remove("identity")
		return nil
	}
	assigned := identity.object("userAssignedIdentities")
	if identity.is("type", "SystemAssigned") != (len(assigned) == 0) {
		return invalid("identity.userAssignedIdentities is needed with the type UserAssigned, and only with it.")
	}
	for id := range assigned {
		if !parseAddress(id).is(typeIdentity) {
			return badRequest("LinkedInvalidPropertyId", "'%s' is not the ID of a user-assigned identity.", id)
		}
		if c.behaviour.RequireIdentities && c.find(id) == nil {
			return badRequest("FailedIdentityOperation", "The identity '%s' was not found.", id)
		}
		assigned[id] = identityIDs(id)
	}
	identity.remove("principalId", "tenantId")
	if !identity.is("type", "UserAssigned") {
		body.inherit(r.body, "identity.principalId")
		identity.fill(document{"principalId": uuid.NewString(), "tenantId": c.tenantID()})
	}
	return nil
}
