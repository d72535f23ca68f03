package assets

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reasonArgument says which argument of a function is a condition's reason.
var reasonArgument = map[string]int{
	"True": 1, "False": 1, "Unknown": 1, "Report": 2, "Problemf": 0, "Waitingf": 0, "Blockedf": 0,
	"explain": 0, "notReady": 0, "unavailable": 1, "setDeleting": 1,
}

// A reason that is not a constant of the API has no marker, so nobody would be told of it.
func TestConditionsHaveOnlyDeclaredReasons(t *testing.T) {
	undeclared, declared := regexp.MustCompile(`^"\w+"$|^clusterv1\.\w+Reason$`), 0
	check := func(path string, reason ast.Expr) {
		text := types.ExprString(reason)
		assert.NotRegexp(t, undeclared, text, "%s: declare this reason in api/v1beta1", path)
		if strings.HasPrefix(text, "infrav1.") {
			assert.Regexp(t, `Reason$`, text, path)
			declared++
		}
	}
	for _, root := range []string{"../../controllers", "../../internal"} {
		require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err != nil {
				return err
			}
			for node := range ast.Preorder(file) {
				for _, reason := range reasonsIn(node) {
					check(path, reason)
				}
			}
			return nil
		}))
	}
	require.Greater(t, declared, 100, "the search has lost sight of the conditions")
}

// reasonsIn returns the expressions that a call, a field or an assignment gives as a reason.
func reasonsIn(node ast.Node) (reasons []ast.Expr) {
	name := func(expression ast.Expr) string {
		text := types.ExprString(expression)
		return text[strings.LastIndex(text, ".")+1:]
	}
	switch node := node.(type) {
	case *ast.CallExpr:
		if i, found := reasonArgument[name(node.Fun)]; found && i < len(node.Args) {
			reasons = append(reasons, node.Args[i])
		}
	case *ast.KeyValueExpr:
		if name(node.Key) == "Reason" {
			reasons = append(reasons, node.Value)
		}
	case *ast.AssignStmt:
		for i, left := range node.Lhs {
			if name(left) == "Reason" && len(node.Lhs) == len(node.Rhs) {
				reasons = append(reasons, node.Rhs[i])
			}
		}
	}
	return reasons
}
