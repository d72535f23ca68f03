package assets

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	// metadataKey captures the name that a key is declared under, which tells a finalizer from a label of the same text.
	metadataKey = regexp.MustCompile(`(?:(\w+)\s*[=:]\s*)?"capstan\.cluster\.x-k8s\.io/([\w-]+)"`)
	tagKey      = regexp.MustCompile(`(?:(?:Tag|Key)\s*= "capstan-|ReservedTagPrefix \+ ")([\w-]+)"`)
	listedKey   = regexp.MustCompile("(?m)^\\| `([\\w-]+)` \\|")
)

// keysInCode returns Capstan's own keys by the heading that they belong under.
func keysInCode(t *testing.T) map[string][]string {
	t.Helper()
	keys := map[string][]string{}
	for _, dir := range []string{"api", "cmd", "controllers", "internal"} {
		require.NoError(t, fs.WalkDir(os.DirFS("../.."), dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source := read(t, path)
			for _, found := range metadataKey.FindAllStringSubmatch(source, -1) {
				heading := "Annotations"
				switch name := strings.ToLower(found[1]); {
				case strings.HasSuffix(name, "finalizer"):
					heading = "Finalizers"
				case strings.HasSuffix(name, "label"), strings.HasSuffix(name, "taint"):
					heading = "Labels and taints"
				}
				keys[heading] = append(keys[heading], found[2])
			}
			for _, found := range tagKey.FindAllStringSubmatch(source, -1) {
				keys["Azure tags"] = append(keys["Azure tags"], "capstan-"+found[1])
			}
			return nil
		}))
	}
	return keys
}

func TestTheManualListsExactlyTheKeysInTheCode(t *testing.T) {
	page, keys := read(t, "docs/annotations-and-tags.md"), keysInCode(t)
	for _, heading := range []string{"Annotations", "Labels and taints", "Finalizers", "Azure tags"} {
		_, section, found := strings.Cut(page, "\n## "+heading+"\n")
		require.True(t, found, "docs/annotations-and-tags.md has no heading %q", heading)
		section, _, _ = strings.Cut(section, "\n## ")
		var listed []string
		for _, row := range listedKey.FindAllStringSubmatch(section, -1) {
			listed = append(listed, row[1])
		}
		for _, key := range keys[heading] {
			assert.True(t, slices.Contains(listed, key), "add a row for %q under %q in docs/annotations-and-tags.md", key, heading)
		}
		for _, key := range listed {
			assert.True(t, slices.Contains(keys[heading], key), "docs/annotations-and-tags.md lists %q under %q, and the code has no such key", key, heading)
		}
	}
}
