// Package compat fails when a change to the API would refuse or drop what a release accepted.
// released/ holds the released CRDs and objects as they were stored. See docs/contributing.md.
package compat

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type (
	schema = apiextensionsv1.JSONSchemaProps
	crd    = apiextensionsv1.CustomResourceDefinition
)

const (
	releasedCRDs = "released/crds"
	currentCRDs  = "../../config/crd/bases"
	version      = "v1beta1"
)

// reviewed lists the ends of findings that were shown to refuse nothing that a release accepted, such as a
// new CEL rule that concerns only a new field. Give the reason in a comment beside each.
var reviewed = []string{
	// Each of these holds while its new field is unset: nodeProvisioning, apiServer.subnetID or upgrade.maxUnavailable.
	"new rule !has(self.nodeProvisioning) || !has(self.nodeProvisioning.mode) || self.nodeProvisioning.mode != 'Auto' || !has(self.powerState) || self.powerState != 'Stopped'",
	".apiServer: new rule !has(self.subnetID) || (has(self.vnetIntegration) && self.vnetIntegration)",
	"new rule !has(self.mode) || self.mode != 'System' || !has(self.upgrade) || !has(self.upgrade.maxUnavailable) || self.upgrade.maxUnavailable == '0'",
	".upgrade: new rule !has(self.maxSurge) || !has(self.maxUnavailable) || self.maxUnavailable == '0'",
	// Each of these holds while its new field is unset: natGateway, routeTable, privateDNS.zoneID or privateDNS.recordName.
	"new rule !has(self.apiServer) || self.apiServer.type != 'Public' || self.?network.?managed.?natGateway.?enabled.orValue(true)",
	"new rule !has(self.apiServer) || self.apiServer.type != 'Public' || !self.?network.?managed.?routeTable.?routes.hasValue() || self.network.managed.routeTable.routes.all(r, r.addressPrefix != '0.0.0.0/0' || r.nextHopType == 'Internet')",
	"new rule self.?network.?managed.?natGateway.?enabled.orValue(true) == oldSelf.?network.?managed.?natGateway.?enabled.orValue(true)",
	"new rule self.?network.?managed.?routeTable.hasValue() || !oldSelf.?network.?managed.?routeTable.hasValue()",
	"new rule !has(self.natGateway) || !has(self.natGateway.enabled) || self.natGateway.enabled || has(self.routeTable)",
	"new rule !has(self.zoneID) || !has(oldSelf.zoneID) || self.zoneID.lowerAscii() == oldSelf.zoneID.lowerAscii()",
	"new rule (has(self.recordName) ? self.recordName : 'apiserver') == (has(oldSelf.recordName) ? oldSelf.recordName : 'apiserver')",
	// The release required zoneName and let nobody change it.
	"new rule has(self.zoneName) != has(self.zoneID)",
	"new rule has(self.zoneName) == has(oldSelf.zoneName) && (!has(self.zoneName) || self.zoneName == oldSelf.zoneName)",
	// This is one half of a released rule, which also refused nodeSubnet.securityRules.
	"new rule has(self.apiServer) || !has(self.network) || !has(self.network.managed) || !has(self.network.managed.controlPlaneSubnet)",
	// This is a released rule with one more way to hold.
	"new rule self.?network.?managed.?cidrBlock.hasValue() == oldSelf.?network.?managed.?cidrBlock.hasValue() || " +
		"[self, oldSelf].all(s, s.?network.?managed.?cidrBlock.orValue('10.1.0.0/16') == '10.1.0.0/16')",
	// No released machine has a patch.
	"new rule has(self.patch) ? has(oldSelf.patch) && self.patch == oldSelf.patch : !has(oldSelf.patch)",
}

func readCRDs(t *testing.T, dir string) map[string]*crd {
	t.Helper()
	files, err := filepath.Glob(dir + "/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	byKind := map[string]*crd{}
	for _, path := range files {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		definition := &crd{}
		require.NoError(t, yaml.Unmarshal(content, definition))
		byKind[definition.Spec.Names.Kind] = definition
	}
	return byKind
}

func schemaOf(t *testing.T, definition *crd) *schema {
	t.Helper()
	i := slices.IndexFunc(definition.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version && v.Served })
	require.GreaterOrEqual(t, i, 0, "%s no longer serves %s", definition.Name, version)
	return definition.Spec.Versions[i].Schema.OpenAPIV3Schema
}

// breaks lists the ways in which now may refuse, drop or change what released accepted.
func breaks(path string, released, now *schema) []string {
	var found []string
	check := func(holds bool, fault string) {
		if !holds {
			found = append(found, path+": "+fault)
		}
	}
	check(released.Type == now.Type && released.Format == now.Format && released.XIntOrString == now.XIntOrString, "the type changed")
	check(now.Pattern == "" || now.Pattern == released.Pattern, "the pattern changed")
	check(reflect.DeepEqual(released.Default, now.Default), "the default changed")
	check(!released.Nullable || now.Nullable, "null is no longer allowed")
	check(reflect.DeepEqual(released.XPreserveUnknownFields, now.XPreserveUnknownFields), "the handling of unknown fields changed")
	check(reflect.DeepEqual(released.XListType, now.XListType) && slices.Equal(released.XListMapKeys, now.XListMapKeys) &&
		reflect.DeepEqual(released.XMapType, now.XMapType), "the way it merges changed")
	check(noTighter(released.MaxLength, now.MaxLength, 1) && noTighter(released.MaxItems, now.MaxItems, 1) &&
		noTighter(released.MaxProperties, now.MaxProperties, 1) && noTighter(released.Maximum, now.Maximum, 1), "an upper limit fell")
	check(noTighter(released.MinLength, now.MinLength, -1) && noTighter(released.MinItems, now.MinItems, -1) &&
		noTighter(released.MinProperties, now.MinProperties, -1) && noTighter(released.Minimum, now.Minimum, -1), "a lower limit rose")
	check(len(now.Enum) == 0 || len(released.Enum) > 0, "it became an enum")
	for _, value := range released.Enum {
		same := func(other apiextensionsv1.JSON) bool { return slices.Equal(other.Raw, value.Raw) }
		check(len(now.Enum) == 0 || slices.ContainsFunc(now.Enum, same), fmt.Sprintf("%s is no longer allowed", value.Raw))
	}
	for _, name := range now.Required {
		check(slices.Contains(released.Required, name), name+" became required")
	}
	for _, rule := range now.XValidations {
		check(slices.ContainsFunc(released.XValidations, func(old apiextensionsv1.ValidationRule) bool { return old.Rule == rule.Rule }), "new rule "+rule.Rule)
	}

	for name, was := range released.Properties {
		is, kept := now.Properties[name]
		if check(kept, name+" is gone"); kept {
			found = append(found, breaks(path+"."+name, &was, &is)...)
		}
	}
	if released.Items != nil && now.Items != nil {
		found = append(found, breaks(path+"[]", released.Items.Schema, now.Items.Schema)...)
	}
	if was, is := released.AdditionalProperties, now.AdditionalProperties; was != nil && was.Schema != nil {
		if check(is != nil && is.Schema != nil, "it is no longer a map"); is != nil && is.Schema != nil {
			found = append(found, breaks(path+".*", was.Schema, is.Schema)...)
		}
	}
	return found
}

// noTighter reports whether a limit is gone, the same, or has moved in the direction of wider.
func noTighter[N cmp.Ordered](released, now *N, wider int) bool {
	return now == nil || (released != nil && cmp.Compare(*now, *released) != -wider)
}

func TestTheCRDsAcceptAllThatTheReleasedOnesDid(t *testing.T) {
	current := readCRDs(t, currentCRDs)
	for kind, released := range readCRDs(t, releasedCRDs) {
		require.Contains(t, current, kind)
		assert.Equal(t, released.Name, current[kind].Name)
		assert.Equal(t, released.Spec.Scope, current[kind].Spec.Scope)
		found := breaks(kind, schemaOf(t, released), schemaOf(t, current[kind]))
		assert.Empty(t, slices.DeleteFunc(found, func(finding string) bool {
			return slices.ContainsFunc(reviewed, func(end string) bool { return strings.HasSuffix(finding, end) })
		}))
	}
}

func TestEachKindOfBreakIsFound(t *testing.T) {
	released := schemaOf(t, readCRDs(t, releasedCRDs)["AKSMachinePool"]).Properties["spec"]
	inField := func(name string, change func(*schema)) func(*schema) {
		return func(spec *schema) {
			field := spec.Properties[name]
			change(&field)
			spec.Properties[name] = field
		}
	}
	for want, change := range map[string]func(*schema){
		"spec: poolName is gone":                   func(s *schema) { delete(s.Properties, "poolName") },
		"spec: poolName became required":           func(s *schema) { s.Required = append(s.Required, "poolName") },
		"spec: new rule false":                     func(s *schema) { s.XValidations = apiextensionsv1.ValidationRules{{Rule: "false"}} },
		"spec.poolName: the type changed":          inField("poolName", func(s *schema) { s.Type = "integer" }),
		"spec.poolName: an upper limit fell":       inField("poolName", func(s *schema) { s.MaxLength = new(int64(3)) }),
		"spec.tags.*: a lower limit rose":          inField("tags", func(s *schema) { s.AdditionalProperties.Schema.MinLength = new(int64(1)) }),
		`spec.mode: "System" is no longer allowed`: inField("mode", func(s *schema) { s.Enum = []apiextensionsv1.JSON{{Raw: []byte(`"User"`)}} }),
	} {
		changed := released.DeepCopy()
		change(changed)
		require.Equal(t, []string{want}, breaks("spec", &released, changed))
	}
}
