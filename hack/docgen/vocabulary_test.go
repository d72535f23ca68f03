package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func vocabularyOf(t *testing.T, constants string) (vocabulary, error) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "conditions.go"), []byte("package api\nconst (\n"+constants+"\n)\n"), 0o600))
	return readVocabulary(dir)
}

func reason(name, marker string) string {
	return "// " + name + " means that it is late.\n// " + marker + "\n" + name + ` = "Late"` + "\n"
}

func TestAReasonMustSayWhetherItNeedsAPerson(t *testing.T) {
	for _, marker := range []string{
		"", "+capstan:odd", "+capstan:fault", "+capstan:wait:alert=Slow", "+capstan:wait:alert=Slow,after=soon", "+capstan:normal:alert=Slow",
		"+capstan:notice:alert=Slow,after=1h", "+capstan:normal\n// +capstan:intended",
	} {
		_, err := vocabularyOf(t, reason("LateReason", marker))
		assert.ErrorContains(t, err, "LateReason needs one marker", marker)
	}
	_, err := vocabularyOf(t, reason("LateReason", "+capstan:normal")+reason("VMLateReason", "+capstan:intended"))
	assert.ErrorContains(t, err, "needs the same marker")
	_, err = vocabularyOf(t, "// LateReason means that it is late.\n// +capstan:normal\nLateReason = clusterv1.LateReason")
	assert.ErrorContains(t, err, "needs a string literal")
}

func TestAReasonMustNameARuleThatSelectsIt(t *testing.T) {
	words, err := vocabularyOf(t, reason("LateReason", "+capstan:wait:alert=Slow,after=90m"))
	require.NoError(t, err)
	assert.Contains(t, words.reference(), "| `Late` | It is late. | After 90m | [Slow](operations.md#slow) |\n")

	const slow = "- alert: Slow\n  expr: capstan_trouble{reason=~\"Old\"}\n"
	filled, err := words.inAlerts(slow)
	require.NoError(t, err)
	assert.Contains(t, filled, `{reason=~"Late"}`)
	_, err = words.inAlerts("- alert: Slow\n  expr: up\n")
	assert.ErrorContains(t, err, "Late names the alert Slow")
	_, err = words.inAlerts(slow + "- alert: Idle\n  expr: capstan_trouble{reason=~\"\"}\n")
	assert.ErrorContains(t, err, "no reason names the alert Idle")
}
