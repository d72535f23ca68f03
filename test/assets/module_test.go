package assets

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
)

func TestTheProductsModuleIsLeanAndCanBeInstalled(t *testing.T) {
	module, err := modfile.Parse("go.mod", []byte(read(t, "go.mod")), nil)
	require.NoError(t, err)
	require.Empty(t, module.Replace, "go install refuses a module that has these")
	require.Empty(t, module.Exclude, "go install refuses a module that has these")
	for _, required := range module.Require {
		require.NotRegexp(t, "cluster-api/test$|cloud-provider-azure|kustomize-controller", required.Mod.Path, "it belongs in a module under test/")
	}
}
