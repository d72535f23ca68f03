package manifest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
)

// variable is in capitals, as those of every flavor are.
var variable = regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*[:=}]`)

// member returns the key and the value of a mapping's entry, or nil.
func member(node *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == name {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}

// lineOf follows a path such as spec.addons[0].name as far as it leads.
func lineOf(node *yaml.Node, path string) int {
	line := node.Line
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		key, value := member(node, step)
		if i, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode && i < len(node.Content) {
			key, value = node.Content[i], node.Content[i]
		}
		if key == nil {
			break
		}
		line, node = key.Line, value
	}
	return line
}

// substitute fills in variables as clusterctl does, but value by value, so that none can add YAML of its own.
func (r Reader) substitute(path string, node *yaml.Node) error {
	for i, child := range node.Content {
		// The commands of a machine have the shell's variables.
		if node.Kind == yaml.MappingNode && i%2 == 1 && scripts.MatchString(node.Content[i-1].Value) {
			continue
		}
		if err := r.substitute(path, child); err != nil {
			return err
		}
	}
	if node.Kind != yaml.ScalarNode || !variable.MatchString(node.Value) {
		return nil
	}
	var unset []string
	filled, err := yamlprocessor.NewSimpleProcessor().Process([]byte(node.Value), func(name string) (string, error) {
		value, set := r.Variable(name)
		if !set {
			unset = append(unset, "${"+name+"}")
			return "", fmt.Errorf("%s is not set", name)
		}
		return value, nil
	})
	switch {
	case err != nil && len(unset) > 0:
		return fmt.Errorf("%s:%d: %s is not set: export it, or give --variables=false if it is meant as text", path, node.Line, unset[0])
	case err != nil:
		return fmt.Errorf("%s:%d: a ${VARIABLE} here is malformed: %w", path, node.Line, err)
	}
	if node.Value = string(filled); node.Style == 0 {
		// It may be a number now.
		node.Tag = ""
		expandList(node)
	}
	return nil
}

// expandList lets a variable hold a list of texts, written as [a, b].
func expandList(node *yaml.Node) {
	var items []string
	if !strings.HasPrefix(node.Value, "[") || yaml.Unmarshal([]byte(node.Value), &items) != nil {
		return
	}
	node.Kind, node.Value = yaml.SequenceNode, ""
	for _, item := range items {
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: item, Line: node.Line})
	}
}

var scripts = regexp.MustCompile(`^(files|bootCommands|(pre|post)KubeadmCommands)$`)
