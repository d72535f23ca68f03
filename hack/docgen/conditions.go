package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const conditionsIntroduction = `# Conditions and reasons

Start with ` + "`clusterctl describe cluster NAME --show-conditions all`" + `, then look the reason up here. A condition's message names the resource, pod or Azure error code concerned. Every kind also has Cluster API's ` + "`Paused`" + ` condition.
`

func conditionReference() (string, error) {
	files, err := filepath.Glob("api/v1beta1/*.go")
	if err != nil {
		return "", err
	}
	// Kinds may share a value and mean something of their own by it.
	meanings := map[string]map[string][]string{"Condition": {}, "Reason": {}}
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return "", err
		}
		for name, constant := range constants(file) {
			for suffix, byValue := range meanings {
				if !strings.HasSuffix(name, suffix) {
					continue
				}
				if constant.comment == "" {
					return "", fmt.Errorf("%s needs a comment that says what it means and what to do", name)
				}
				byValue[constant.value] = append(byValue[constant.value], withoutSubject(cell(constant.comment), name, "means that", "means", "is"))
			}
		}
	}
	return conditionsIntroduction + "\n## Conditions\n\n| Condition | Meaning |\n|---|---|\n" + rows(meanings["Condition"]) +
		"\n## Reasons\n\n| Reason | What it means, and what to do |\n|---|---|\n" + rows(meanings["Reason"]), nil
}

type constant struct{ value, comment string }

func constants(file *ast.File) map[string]constant {
	found := map[string]constant{}
	for _, declaration := range file.Decls {
		group, ok := declaration.(*ast.GenDecl)
		if !ok || group.Tok != token.CONST {
			continue
		}
		for _, spec := range group.Specs {
			named, ok := spec.(*ast.ValueSpec)
			if !ok || len(named.Values) != 1 {
				continue
			}
			comment := named.Doc
			if !group.Lparen.IsValid() {
				comment = group.Doc
			}
			if literal, ok := named.Values[0].(*ast.BasicLit); ok {
				found[named.Names[0].Name] = constant{value: strings.Trim(literal.Value, `"`), comment: comment.Text()}
			}
		}
	}
	return found
}

func rows(meanings map[string][]string) string {
	var table strings.Builder
	for _, value := range slices.Sorted(maps.Keys(meanings)) {
		fmt.Fprintf(&table, "| `%s` | %s |\n", value, strings.Join(slices.Sorted(slices.Values(meanings[value])), " Or: "))
	}
	return table.String()
}
