package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parse returns a node for each object of a file.
func parse(text []byte) (nodes []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, err
		}
		nodes = append(nodes, objectsIn(document.Content[0])...)
	}
}

// objectsIn unwraps a List, and finds none in an empty document.
func objectsIn(node *yaml.Node) []*yaml.Node {
	if _, kind := member(node, "kind"); kind != nil && kind.Value == "List" {
		if _, items := member(node, "items"); items != nil {
			return items.Content
		}
		return nil
	}
	if node.Tag == "!!null" {
		return nil
	}
	return []*yaml.Node{node}
}

// syntaxError puts the line where editors look for it. findLine is for an error that names none.
func syntaxError(path string, err error, findLine func() int) error {
	text := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml:"), " unmarshal errors:"))
	if rest, hasLine := strings.CutPrefix(text, "line "); hasLine {
		line, cause, _ := strings.Cut(rest, ": ")
		return fmt.Errorf("%s:%s: it is not valid YAML: %s", path, line, cause)
	}
	return fmt.Errorf("%s:%d: it is not valid YAML: %s", path, findLine(), text)
}

// firstLineThatFails is the last line of the shortest start of a text that gives the same error.
func firstLineThatFails(text []byte, failure error) int {
	end := sort.Search(len(text), func(i int) bool {
		_, err := parse(text[:i+1])
		return err != nil && err.Error() == failure.Error()
	})
	return 1 + bytes.Count(text[:end], []byte("\n"))
}
