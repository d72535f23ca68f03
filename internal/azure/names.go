package azure

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
)

const hashLength = 8

var unsafeInName = regexp.MustCompile(`[^a-z0-9-]`)

// Name derives an Azure name of at most maxLength characters from an object's name. A name that is too long,
// or that holds anything but lower-case letters, digits and hyphens, gets a hash of the original as its ending.
// Stored resources are found by these names, so the result must never change.
func Name(name string, maxLength int) string {
	safe := unsafeInName.ReplaceAllString(strings.ToLower(name), "-")
	if safe == name && len(name) <= maxLength {
		return name
	}
	stem := strings.TrimRight(safe[:min(len(safe), maxLength-hashLength-1)], "-")
	return stem + "-" + Hash(name)
}

// Hash returns eight hexadecimal digits that are stable for a text.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])[:hashLength]
}

// GroupID returns the ID of a resource group.
func GroupID(subscriptionID, group string) string {
	return "/subscriptions/" + strings.ToLower(subscriptionID) + "/resourceGroups/" + group
}

// ID returns the ID of a resource. Its type is written like Microsoft.Compute/virtualMachines.
func ID(subscriptionID, group, resourceType, name string) string {
	return GroupID(subscriptionID, group) + "/providers/" + resourceType + "/" + name
}

// ParsedID holds the parts of a resource ID, spelt as they were.
type ParsedID struct {
	SubscriptionID, Group string
	// Type is written like Microsoft.Compute/virtualMachines.
	Type, Name string
	// ParentID is the ID of the resource, or else the group, that holds this one.
	ParentID string
}

// ParseID takes a resource ID apart. On an error all parts are empty, which suits an ID that is unset.
func ParseID(id string) (ParsedID, error) {
	parsed, err := arm.ParseResourceID(id)
	if err != nil {
		return ParsedID{}, err
	}
	parts := ParsedID{SubscriptionID: parsed.SubscriptionID, Group: parsed.ResourceGroupName, Type: parsed.ResourceType.String(), Name: parsed.Name}
	if parsed.Parent != nil {
		parts.ParentID = id[:min(len(id), len(parsed.Parent.String()))]
	}
	return parts, nil
}

// ProviderID spells a VM's ID as cloud-provider-azure does on its Node, with subscription and group in lower case.
// Cluster API matches the two with case. It is empty for what is no resource ID.
func ProviderID(vmID string) string {
	parsed, err := ParseID(vmID)
	if err != nil || parsed.Group == "" {
		return ""
	}
	group := GroupID(parsed.SubscriptionID, strings.ToLower(parsed.Group))
	return "azure://" + group + vmID[len(GroupID(parsed.SubscriptionID, parsed.Group)):]
}

// SameID compares resource IDs as Azure does, without case.
func SameID(a, b string) bool { return strings.EqualFold(a, b) }

// Location returns a region's short name: "West Europe" becomes "westeurope".
func Location(location string) string {
	return strings.ToLower(strings.Join(strings.Fields(location), ""))
}

// ErrNoLocation means that the region to compare with is empty, which is a fault and never a difference.
var ErrNoLocation = errors.New("the expected location is empty")

// SameLocation compares regions without case or spaces.
func SameLocation(expected, actual string) (bool, error) {
	if Location(expected) == "" {
		return false, ErrNoLocation
	}
	return Location(expected) == Location(actual), nil
}
