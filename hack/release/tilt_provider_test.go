package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/hack/release/repository"
)

// Cluster API's Tiltfile silently builds nothing if the image is not the one in the manifests.
func TestTiltProviderMatchesTheCheckout(t *testing.T) {
	const root = "../.."
	content, err := os.ReadFile(filepath.Join(root, "tilt-provider.yaml"))
	require.NoError(t, err)
	var provider struct {
		Config struct {
			Image, Version string
			Watched        []string `json:"live_reload_deps"`
		}
	}
	require.NoError(t, yaml.Unmarshal(content, &provider))

	deployment, err := os.ReadFile(filepath.Join(root, "config", "manager", "manager.yaml"))
	require.NoError(t, err)
	require.Contains(t, string(deployment), "image: "+provider.Config.Image+":")
	require.NoError(t, repository.Release{Source: root, Version: provider.Config.Version}.Validate())
	require.NotEmpty(t, provider.Config.Watched)
	for _, path := range provider.Config.Watched {
		_, err := os.Stat(filepath.Join(root, path))
		require.NoError(t, err)
	}
}
