// Package envfile reads and writes DIR/env, the shell file that describes a running sandbox.
package envfile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Path is where the sandbox in dir has its file.
func Path(dir string) string { return filepath.Join(dir, "env") }

var needsNoQuotes = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Write stores one export line for each variable. The file appears whole, since scripts wait for it.
func Write(dir string, variables map[string]string) error {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		if strings.Contains(value, "\n") {
			return fmt.Errorf("the value of %s has a line break: remove it", name)
		}
		if !needsNoQuotes.MatchString(value) {
			value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
		}
		lines.WriteString("export " + name + "=" + value + "\n")
	}
	staged := Path(dir) + ".new"
	if err := os.WriteFile(staged, []byte(lines.String()), 0o600); err != nil {
		return err
	}
	return os.Rename(staged, Path(dir))
}

// Read returns the variables that Write stored. The error is fs.ErrNotExist until the sandbox is ready.
func Read(dir string) (map[string]string, error) {
	content, err := os.ReadFile(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no sandbox is ready in %s: start one with `sandbox up --dir %s` (%w)", dir, dir, err)
	}
	if err != nil {
		return nil, err
	}
	variables := map[string]string{}
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(line, "export "), "\n"), "=")
		if quoted, ok := strings.CutPrefix(value, "'"); ok {
			value = strings.ReplaceAll(strings.TrimSuffix(quoted, "'"), `'\''`, "'")
		}
		variables[name] = value
	}
	return variables, nil
}
