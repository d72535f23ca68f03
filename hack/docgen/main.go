// Command docgen writes docs/api.md from the CRDs and docs/conditions.md from the API's constants.
package main

import (
	"fmt"
	"os"
	"strings"
)

const notice = "<!-- Written by make generate from api/v1beta1. Do not edit. -->\n\n"

func main() {
	for path, write := range map[string]func() (string, error){"docs/api.md": apiReference, "docs/conditions.md": conditionReference} {
		page, err := write()
		if err == nil {
			err = os.WriteFile(path, []byte(notice+page), 0o644)
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "docgen: %s: %v\n", path, err)
			os.Exit(1)
		}
	}
}

// cell makes a comment fit one cell of a table.
func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`).Replace(strings.Join(strings.Fields(text), " "))
}

// withoutSubject drops the name that a Go comment starts with, and the verb after it, as in "mode is".
func withoutSubject(comment, name string, verbs ...string) string {
	rest, found := strings.CutPrefix(comment, name+" ")
	if !found {
		return comment
	}
	for _, verb := range verbs {
		rest = strings.TrimPrefix(rest, verb+" ")
	}
	return strings.ToUpper(rest[:1]) + rest[1:]
}
