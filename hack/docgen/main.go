// Command docgen writes docs/api.md from the CRDs, and all that follows from the API's conditions and reasons.
package main

import (
	"fmt"
	"os"
	"strings"
)

const notice = "<!-- Written by make generate from api/v1beta1. Do not edit. -->\n\n"

func main() {
	if err := generate(); err != nil {
		fmt.Fprintln(os.Stderr, "docgen:", err)
		os.Exit(1)
	}
}

func generate() error {
	words, err := readVocabulary("api/v1beta1")
	if err != nil {
		return err
	}
	for path, write := range map[string]func(old string) (string, error){
		"docs/api.md": func(string) (string, error) {
			page, err := apiReference()
			return notice + page, err
		},
		"docs/conditions.md":                       func(string) (string, error) { return notice + words.reference(), nil },
		"internal/trouble/zz_generated.reasons.go": func(string) (string, error) { return words.goTable() },
		"config/monitoring/alerts.yaml":            words.inAlerts,
		"templates/gitops/argocd/health.yaml":      words.inHealthCheck,
	} {
		// The files that are only filled in complain of what they lack.
		old, _ := os.ReadFile(path)
		text, err := write(string(old))
		if err == nil {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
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
