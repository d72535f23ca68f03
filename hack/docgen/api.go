package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

const apiIntroduction = "# API reference\n\nAll kinds are in `infrastructure.cluster.x-k8s.io/v1beta1`. " +
	"Rules that span fields are checked when you apply, and their messages name the fix. [Conditions](conditions.md) have a page of their own.\n\n"

// field is one row of a kind's table.
type field struct{ path, cells string }

func apiReference() (string, error) {
	files, err := filepath.Glob("config/crd/bases/*.yaml")
	if err != nil {
		return "", err
	}
	schemas := map[string]*schema{}
	for _, path := range files {
		var crd apiextensionsv1.CustomResourceDefinition
		content, err := os.ReadFile(path)
		if err == nil {
			err = yaml.Unmarshal(content, &crd)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		schemas[crd.Spec.Names.Kind] = crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	}
	var links []string
	var sections strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(schemas)) {
		links = append(links, fmt.Sprintf("[%s](#%s)", kind, strings.ToLower(kind)))
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n", kind, cell(schemas[kind].Description))
		sections.WriteString(table(kind, schemas))
	}
	return apiIntroduction + strings.Join(links, " · ") + "\n" + sections.String(), nil
}

// table leaves out the fields that a template shares with the kind that it stamps.
func table(kind string, schemas map[string]*schema) string {
	fields := fieldsOf(schemas[kind])
	var text strings.Builder
	if stamped, isTemplate := strings.CutSuffix(kind, "Template"); isTemplate {
		theirs := fieldsOf(schemas[stamped])
		var shared []string
		fields = slices.DeleteFunc(fields, func(f field) bool {
			path, inTemplate := strings.CutPrefix(f.path, "spec.template.")
			same := inTemplate && path != "spec" && slices.Contains(theirs, field{path, f.cells})
			if same && strings.Count(path, ".") == 1 {
				shared = append(shared, "`"+strings.TrimPrefix(path, "spec.")+"`")
			}
			return same
		})
		if len(shared) > 0 {
			fmt.Fprintf(&text, "\nIn `spec.template.spec` these are as on [%s](#%s): %s.\n", stamped, strings.ToLower(stamped), strings.Join(shared, ", "))
		}
	}
	text.WriteString("\n| Field | Type | Description |\n|---|---|---|\n")
	for _, f := range fields {
		fmt.Fprintf(&text, "| `%s` | %s |\n", f.path, f.cells)
	}
	return text.String()
}

func fieldsOf(root *schema) []field {
	return slices.Concat(children("spec", root.Properties["spec"]), children("status", root.Properties["status"]))
}

func children(path string, parent schema) []field {
	if parent.Items != nil {
		return children(path+"[]", *parent.Items.Schema)
	}
	var fields []field
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		child := parent.Properties[name]
		facts := typeOf(child)
		if slices.Contains(parent.Required, name) {
			facts += ", required"
		}
		fields = append(fields, field{path + "." + name, facts + " | " + withoutSubject(cell(child.Description), name, "is", "are")})
		// These have Kubernetes' own shapes.
		if !slices.Contains([]string{"conditions", "metadata", "selector"}, name) {
			fields = append(fields, children(path+"."+name, child)...)
		}
	}
	return fields
}

func typeOf(s schema) string {
	switch {
	case len(s.Enum) > 0:
		var values []string
		for _, value := range s.Enum {
			values = append(values, "`"+strings.Trim(string(value.Raw), `"`)+"`")
		}
		return strings.Join(values, " or ")
	case s.XIntOrString:
		return "integer or string"
	case s.Items != nil:
		return "list" + limit(s.MaxItems) + " of " + typeOf(*s.Items.Schema)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return "map" + limit(s.MaxProperties) + " of " + typeOf(*s.AdditionalProperties.Schema)
	case s.Minimum != nil && s.Maximum != nil:
		return fmt.Sprintf("%s (%.0f to %.0f)", s.Type, *s.Minimum, *s.Maximum)
	default:
		return s.Type + limit(s.MaxLength)
	}
}

func limit(most *int64) string {
	if most == nil {
		return ""
	}
	return fmt.Sprintf(" (≤ %d)", *most)
}
