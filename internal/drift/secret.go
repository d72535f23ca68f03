package drift

import (
	"encoding/json"
	"regexp"
)

var (
	secretName = regexp.MustCompile(`(?i)(secret|password|passwd|token|credentials?|connection[-_]?string|(api|access|account|instrumentation|private|shared|workspace)[-_]?key)$`)
	// secretText finds a user and password in a URL, with or without its scheme, and a signed or keyed query.
	secretText = regexp.MustCompile(`(?i)://[^/"\s]*@|"[^/@"\s]+:[^@"\s]+@|(\?|&|\\u0026|;)(sig|key|token|password|code|accountkey)=`)
)

// MayBeSecret reports whether a setting's value must be kept out of what a command prints. Add-on options and
// proxy addresses have no schema that would say so, so it goes by the name and the look.
func MayBeSecret(field string, value json.RawMessage) bool {
	return (len(value) > 0 && value[0] == '"' && secretName.MatchString(field)) || secretText.Match(value)
}
