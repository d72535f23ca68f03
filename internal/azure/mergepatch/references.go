package mergepatch

import (
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure"
)

var (
	// These match a field's name in lower case, with only its letters. Add-on options have no schema, so names are all there is to go by.
	idField = regexp.MustCompile(`^(id|applicationsecuritygroups|referralresource)$|` +
		`(resource|subnet|hostgroup|placementgroup|reservationgroup|prefix|encryptionset|vault|registry|linkservice|gateway)ids?$`)
	groupField        = regexp.MustCompile(`(resourcegroups?|^rg)(names?|id)?$`)
	subscriptionField = regexp.MustCompile(`subscriptions?(ids?)?$`)
	notALetter        = regexp.MustCompile(`[^a-z]`)

	// pathLike finds the start of an ID, or a step out of the path that a name is put in.
	pathLike      = regexp.MustCompile(`(?i)(subscriptions|resourcegroups)\s*[/\\]|(^|[/\\])\.\.[/\\]`)
	percentEscape = regexp.MustCompile(`%(25)*[0-9a-fA-F]{2}`)
)

// Classifier says whether the text of a field names a place in Azure, and what kind of place.
type Classifier func(pointer, text string) (kind azure.ReferenceKind, names bool)

// References returns every place in Azure that the fields name. freeText are the pointers below which Azure looks nothing up.
func (f Fields) References(freeText []string, kindOf Classifier) []azure.Reference {
	var found []azure.Reference
	for _, pointer := range f.Pointers() {
		if string(f[pointer]) == Null || slices.ContainsFunc(freeText, func(root string) bool { return Within(pointer, root) }) {
			continue
		}
		parent := ""
		for _, escaped := range strings.Split(pointer, "/")[1:] {
			if key := Unescape(escaped); parent == "/identity/userAssignedIdentities" || resemblesID(key) {
				found = append(found, azure.Reference{Field: "a key of " + FieldName(parent), Value: key})
			}
			parent += "/" + escaped
		}
		found = append(found, referencesIn(pointer, f[pointer], kindOf)...)
	}
	return found
}

func referencesIn(pointer string, value json.RawMessage, kindOf Classifier) []azure.Reference {
	var found []azure.Reference
	object, _ := AsObject(value)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		found = append(found, referencesIn(pointer+"/"+Escape(key), object[key], kindOf)...)
	}
	list, _ := AsList(value)
	for _, item := range list {
		found = append(found, referencesIn(pointer, item, kindOf)...)
	}
	var text string
	if json.Unmarshal(value, &text) == nil && text != "" {
		if kind, names := kindOf(pointer, text); names {
			found = append(found, azure.Reference{Field: FieldName(pointer), Kind: kind, Value: text})
		}
	}
	return found
}

// KindOf is the Classifier that goes by a field's name and by the look of its text.
func KindOf(pointer, text string) (kind azure.ReferenceKind, names bool) {
	switch field := notALetter.ReplaceAllString(strings.ToLower(pointer[strings.LastIndex(pointer, "/"):]), ""); {
	case idField.MatchString(field), resemblesID(text):
		return azure.ByID, true
	case groupField.MatchString(field):
		return azure.GroupName, true
	default:
		return azure.SubscriptionName, subscriptionField.MatchString(field)
	}
}

func resemblesID(text string) bool {
	return pathLike.MatchString(percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
		plain, _ := url.PathUnescape("%" + escape[len(escape)-2:]) // The pattern admits only hexadecimal digits.
		return plain
	}))
}
