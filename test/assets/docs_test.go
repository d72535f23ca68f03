package assets

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for i, page := range pages {
		pages[i] = strings.TrimPrefix(page, "../../")
	}
	return pages
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for _, page := range manualPages(t) {
		assert.True(t, strings.Contains(readme, "]("+page+")"), "README.md does not link to %s", page)
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	link, heading, punctuation := regexp.MustCompile(`\]\(([^):#]*\.md|)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\w -]`)
	for _, page := range append(manualPages(t), "README.md", "CHANGELOG.md") {
		for _, found := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if found[1] != "" {
				target = path.Join(path.Dir(page), found[1])
			}
			anchors := []string{""}
			for _, title := range heading.FindAllStringSubmatch(read(t, target), -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, found[2], "%s links to %s", page, found[0])
		}
	}
}

func TestTheAKSGuidesNameNoVersionThatExpires(t *testing.T) {
	assert.Contains(t, read(t, "docs/getting-started.md"), "az aks get-versions")
	for _, page := range []string{"docs/getting-started.md", "docs/aks-clusters.md"} {
		assert.NotRegexp(t, `--kubernetes-version "?v?\d`, read(t, page), page)
	}
}
