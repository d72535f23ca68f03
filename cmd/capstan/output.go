package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// result is a plan, or the report of a check.
type result interface {
	Pending() bool
	Summary() string
	Lines() []string
}

// format is the value of --output.
type format string

var formats = []string{"text", "json", "markdown"}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(name string) error {
	if !slices.Contains(formats, name) {
		return errors.New("choose from " + strings.Join(formats, ", "))
	}
	*f = format(name)
	return nil
}

// print returns errPending if the result has changes or findings.
func (f format) print(out io.Writer, r result) (err error) {
	switch body := printable(strings.Join(r.Lines(), "\n")); {
	case f == "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(r)
	case body == "":
		_, err = fmt.Fprintln(out, r.Summary())
	case f == "markdown":
		// Users' text stays inside a fence that is longer than any in it.
		fence := "```"
		for strings.Contains(body, fence) {
			fence += "`"
		}
		_, err = fmt.Fprintf(out, "**%s**\n\n%sdiff\n%s%[2]s\n", r.Summary(), fence, body)
	default:
		_, err = fmt.Fprintf(out, "%s\n%s\n", body, r.Summary())
	}
	if err == nil && r.Pending() {
		return errPending
	}
	return err
}

// printable spells out what a terminal would act on.
func printable(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsGraphic(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return shown.String()
}
