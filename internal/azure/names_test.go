package azure

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Stored resources are found by these names. A failure here is a break of compatibility.
func TestNamesNeverChange(t *testing.T) {
	require.Equal(t, "web-1", Name("web-1", 63))
	require.Equal(t, "web-eu-33408d5b", Name("web.eu", 63))
	require.Equal(t, "aaaaaaaaaaa-7df8e299", Name(strings.Repeat("a", 21), 20))
}

func TestNamesThatLookAlikeStayApart(t *testing.T) {
	long := strings.Repeat("a", 100)
	require.NotEqual(t, Name("web.eu", 63), Name("web-eu", 63))
	require.NotEqual(t, Name(long+"1", 63), Name(long+"2", 63))
	require.Len(t, Name(long, 63), 63)
}

func TestLocationsCompareWithoutCaseOrSpaces(t *testing.T) {
	same, err := SameLocation("West Europe", "westeurope")
	require.NoError(t, err)
	require.True(t, same)

	same, err = SameLocation("westeurope", "northeurope")
	require.NoError(t, err)
	require.False(t, same)

	_, err = SameLocation(" ", "westeurope")
	require.ErrorIs(t, err, ErrNoLocation)
}

func TestOwnerTags(t *testing.T) {
	require.True(t, OwnedBy(map[string]string{"Capstan-Cluster": "a/b"}, OwnerTag("a", "b")))
	require.False(t, OwnedBy(map[string]string{OwnerTagKey: "a/c"}, OwnerTag("a", "b")))
	require.False(t, OwnedBy(nil, ""))
	require.Equal(t, map[string]string{"team": "b"}, MergeTags(map[string]string{"Team": "a"}, map[string]string{"team": "b"}))
}
