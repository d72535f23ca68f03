package stack

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADirectoryServesOneSandboxAtATime(t *testing.T) {
	dir := t.TempDir()
	release, err := claimDirectory(dir)
	require.NoError(t, err)
	env, notes := filepath.Join(dir, "env"), filepath.Join(dir, "notes")
	require.NoError(t, os.WriteFile(env, nil, 0o600))
	require.NoError(t, os.WriteFile(notes, nil, 0o600))

	_, err = claimDirectory(dir)
	require.ErrorContains(t, err, "already running")
	require.FileExists(t, env)

	release()
	require.NoFileExists(t, env)
	require.FileExists(t, notes)
	release, err = claimDirectory(dir)
	require.NoError(t, err)
	release()
}

func TestSomebodyElsesFilesAreNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, nil, 0o600))
	_, err := claimDirectory(dir)
	require.ErrorContains(t, err, "choose another --dir")
	require.FileExists(t, kubeconfig)
}
