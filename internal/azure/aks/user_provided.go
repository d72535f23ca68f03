package aks

import (
	"encoding/json"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

const (
	nodeGroupPointer = "/properties/nodeResourceGroup"
	dnsZonePointer   = "/properties/apiServerAccessProfile/privateDNSZone"
)

var (
	// freeText is what AKS never looks up in Resource Manager, whatever it resembles.
	freeText = []string{
		"/tags", "/properties/tags", "/properties/nodeLabels", "/properties/nodeTaints", "/properties/messageOfTheDay",
		"/properties/httpProxyConfig", "/properties/linuxProfile", "/properties/podIdentityProfile/userAssignedIdentityExceptions",
		"/properties/securityProfile/azureKeyVaultKms/keyId",
	}
)

// References returns every place in Azure that the request for the cluster would name, apart from the node
// group that it would get anyway. What is wrong with the patch is reported elsewhere, and is never sent.
func (s ClusterSpec) References(ref ClusterRef) []azure.Reference {
	want, _ := s.settings()
	var nodeGroup string
	if json.Unmarshal(want.values[nodeGroupPointer], &nodeGroup) == nil {
		if byDefault, shortened := defaultNodeGroup(ref, s.Location); strings.EqualFold(nodeGroup, byDefault) || nodeGroup == shortened {
			delete(want.values, nodeGroupPointer)
		}
	}
	return want.references()
}

// References does the same for a pool's shape and patch.
func (s PoolSpec) References() []azure.Reference {
	own, _ := s.settings(nil)
	if s.Shape == nil {
		return own.references()
	}
	shape, _ := shapeSettings(*s.Shape)
	return append(own.references(), shape.references()...)
}

func (s settings) references() []azure.Reference {
	return s.values.References(freeText, kindOf)
}

func kindOf(pointer, text string) (kind azure.ReferenceKind, names bool) {
	switch pointer {
	case nodeGroupPointer:
		return azure.GroupName, true
	case dnsZonePointer:
		return azure.ByID, !strings.EqualFold(text, "system") && !strings.EqualFold(text, "none")
	default:
		return mergepatch.KindOf(pointer, text)
	}
}
