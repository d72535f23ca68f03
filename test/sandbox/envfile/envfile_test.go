package envfile

import (
	"io/fs"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAShellAndReadSeeWhatWasWritten(t *testing.T) {
	for _, value := range []string{"", "https://127.0.0.1:1/a", "two words", "it's", "'", `$HOME "x" \ ; ~`} {
		dir := t.TempDir()
		require.NoError(t, Write(dir, map[string]string{"VALUE": value}))

		read, err := Read(dir)
		require.NoError(t, err)
		require.Equal(t, map[string]string{"VALUE": value}, read)

		printed, err := exec.CommandContext(t.Context(), "sh", "-c", `. "$0" && printf %s "$VALUE"`, Path(dir)).Output()
		require.NoError(t, err)
		require.Equal(t, value, string(printed))
	}
}

func TestReadSaysHowToStartASandbox(t *testing.T) {
	_, err := Read(t.TempDir())
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, "sandbox up")
}
