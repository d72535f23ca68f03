package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// vocabulary is what the API's constants say, by their values. Kinds may share a value and mean something of their own by it.
type vocabulary struct {
	conditions, reasons map[string][]string
	classes             map[string]class
}

// class is a reason's marker. api/v1beta1/troubles.go describes the markers.
type class struct{ kind, alert, after string }

var (
	markerLine = regexp.MustCompile(`(?m)^\+capstan:(.*)$`)
	markerForm = regexp.MustCompile(`^(\w+)(?::alert=(\w+)(?:,after=([1-9]\d*[mh]))?)?$`)
)

func readVocabulary(dir string) (vocabulary, error) {
	words := vocabulary{conditions: map[string][]string{}, reasons: map[string][]string{}, classes: map[string]class{}}
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return words, err
	}
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return words, err
		}
		for name, constant := range constants(file) {
			if err := words.add(name, constant); err != nil {
				return words, fmt.Errorf("%s: %s %w", path, name, err)
			}
		}
	}
	return words, nil
}

func (v vocabulary) add(name string, c constant) error {
	isReason := strings.HasSuffix(name, "Reason")
	if !isReason && !strings.HasSuffix(name, "Condition") {
		return nil
	}
	text := cell(markerLine.ReplaceAllString(c.comment, ""))
	switch {
	case c.value == "":
		return errors.New("needs a string literal as its value")
	case text == "":
		return errors.New("needs a comment that says what it means and what to do")
	}
	text = withoutSubject(text, name, "means that", "means", "is")
	if !isReason {
		v.conditions[c.value] = append(v.conditions[c.value], text)
		return nil
	}
	found, err := classOf(c.comment)
	if err != nil {
		return err
	}
	if other, shared := v.classes[c.value]; shared && other != found {
		return fmt.Errorf("needs the same marker as the other constant whose value is %s", c.value)
	}
	v.reasons[c.value], v.classes[c.value] = append(v.reasons[c.value], text), found
	return nil
}

func classOf(comment string) (class, error) {
	if markers := markerLine.FindAllStringSubmatch(comment, -1); len(markers) == 1 {
		if parts := markerForm.FindStringSubmatch(markers[0][1]); parts != nil {
			if found := (class{kind: parts[1], alert: parts[2], after: parts[3]}); found.valid() {
				return found, nil
			}
		}
	}
	return class{}, errors.New("needs one marker that says whether it needs a person, in a form that api/v1beta1/troubles.go lists")
}

func (c class) valid() bool {
	switch c.kind {
	case "normal", "intended":
		return c.alert == ""
	case "wait":
		return c.after != ""
	case "fault":
		return c.alert != ""
	case "notice":
		return c.alert != "" && c.after == ""
	default:
		return false
	}
}

// where returns the reasons of some classes, sorted.
func (v vocabulary) where(matches func(class) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.classes)), func(reason string) bool { return !matches(v.classes[reason]) })
}

// constant has no value unless that is a literal.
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
			declared := constant{comment: comment.Text()}
			if literal, ok := named.Values[0].(*ast.BasicLit); ok {
				declared.value = strings.Trim(literal.Value, `"`)
			}
			found[named.Names[0].Name] = declared
		}
	}
	return found
}
