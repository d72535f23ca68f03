package agentpool

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNodeImagesAreOrderedByBaseAndThenByPatch(t *testing.T) {
	const family = "AKSUbuntu-2204gen2containerd-"
	oldestFirst := []string{"202409.30.0-2025.01.01", "202410.27.0", "202410.27.0-2024.11.09", "202410.27.0-2024.12.01", "202411.03.0"}
	for i, a := range oldestFirst {
		for j, b := range oldestFirst {
			assert.Equal(t, i < j, ImageOlder(family+a, family+b), "%s and %s", a, b)
			assert.Equal(t, i < j, ImageOlder(family+a, b), "%s and the bare %s", a, b)
		}
		assert.False(t, ImageOlder(family+a, "") || ImageOlder("", a))
	}
	assert.True(t, ImageOlder("AKSWindows-2022-containerd-20348.2700.240911", "20348.2762.241009"))
}
