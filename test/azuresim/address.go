package azuresim

import (
	"path"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// address is a parsed ARM path or resource ID.
type address struct {
	id string
	// subscription is in lower case.
	subscription string
	group        string
	// typeName is in lower case, such as microsoft.network/virtualnetworks/subnets.
	typeName string
	// name is empty for a list or an action.
	name string
	// parentID is the resource, group or subscription that holds it.
	parentID string
}

func parseAddress(id string) address {
	parts := strings.FieldsFunc(id, func(r rune) bool { return r == '/' })
	if len(parts) < 2 || !strings.EqualFold(parts[0], "subscriptions") {
		return address{}
	}
	parts[1] = strings.ToLower(parts[1])
	a := address{id: "/" + strings.Join(parts, "/"), subscription: parts[1], typeName: "microsoft.resources"}
	scopeEnd := 0
	for i := 2; i < len(parts); i += 2 {
		segment := strings.ToLower(parts[i])
		a.name = ""
		if i+1 < len(parts) {
			a.name = parts[i+1]
		}
		if segment == "providers" {
			a.typeName, scopeEnd = strings.ToLower(a.name), i
			continue
		}
		if i == 2 && segment == "resourcegroups" {
			a.group = a.name
		}
		end := i
		if scopeEnd == i-2 && scopeEnd > 0 {
			end = scopeEnd
		}
		a.typeName += "/" + segment
		a.parentID = "/" + strings.Join(parts[:end], "/")
	}
	return a
}

func (a address) is(typeName string) bool { return strings.EqualFold(a.typeName, typeName) }

func (a address) groupID() string {
	return "/subscriptions/" + a.subscription + "/resourceGroups/" + a.group
}

// provider is the namespace, in lower case.
func (a address) provider() string {
	provider, _, _ := strings.Cut(a.typeName, "/")
	return provider
}

// key is how IDs compare.
func key(id string) string { return strings.ToLower(id) }

// within reports whether id is scope or lies under it.
func within(id, scope string) bool { return strings.HasPrefix(key(id)+"/", key(scope)+"/") }

func withinAny(id string, scopes []string) bool {
	return slices.ContainsFunc(scopes, func(scope string) bool { return within(id, scope) })
}

// withUpperGroup spells an ID as Compute sometimes does.
func withUpperGroup(id string) string {
	const segment = "/resourceGroups/"
	group := parseAddress(id).group
	return strings.Replace(id, segment+group, segment+strings.ToUpper(group), 1)
}

// withUpperName spells an ID as Compute does between availability sets and their VMs.
func withUpperName(id string) string { return path.Dir(id) + "/" + strings.ToUpper(path.Base(id)) }

// stableGUID gives the same GUID for the same thing.
func stableGUID(purpose, id string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(purpose+":"+key(id))).String()
}
