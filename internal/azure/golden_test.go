package azure_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capstan-provider/capstan/internal/azure"
)

// Stored names and tags are made of these. Never change a value here.
func TestGoldenHashesAndOwnerTags(t *testing.T) {
	assert.Equal(t, "e3b0c442", azure.Hash(""))
	assert.Equal(t, "cb37e811", azure.Hash("Web.EU"))
	assert.Equal(t, "web-eu-cb37e811", azure.Name("Web.EU", 63))
	assert.Equal(t, "exactly-twenty-chars", azure.Name("exactly-twenty-chars", 20))
	assert.Equal(t, "cut-at-the-7e3b673f", azure.Name("cut-at-the-hyphen-here", 20))
	assert.Equal(t, "capstan-cluster=team/prod", azure.OwnerTagKey+"="+azure.OwnerTag("team", "prod"))
}
