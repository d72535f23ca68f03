//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/harness"
)

// Every yaml block is a manifest, unless its first line is a comment that names the file it is for.
var (
	yamlBlock   = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")
	notManifest = regexp.MustCompile(`^# \S+\.yaml\b`)
)

func TestEveryManifestInTheManualIsAccepted(t *testing.T) {
	w := newWorld(t, "manual")
	pages, err := filepath.Glob(filepath.Join(harness.Root(), "docs", "*.md"))
	require.NoError(t, err)
	applied := 0
	for _, page := range append(pages, filepath.Join(harness.Root(), "README.md")) {
		content, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, block := range yamlBlock.FindAllStringSubmatch(string(content), -1) {
			if notManifest.MatchString(block[1]) && !strings.Contains(block[1], "apiVersion:") {
				continue
			}
			t.Run(filepath.Base(page), func(t *testing.T) {
				w := w.For(t)
				_, err := w.DryRun(w.Parse(block[1]).Edit("", "", "metadata: {namespace: null}"))
				require.NoError(t, err)
			})
			applied++
		}
	}
	require.Positive(t, applied)
}
