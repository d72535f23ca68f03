package workload

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheJoinTokenIsFoundInBootstrapData(t *testing.T) {
	const join = `apiVersion: kubeadm.k8s.io/v1beta4
discovery:
  bootstrapToken:
    apiServerEndpoint: api.test:6443
    caCertHashes:
    - sha256:0123
    token: abcdef.0123456789abcdef
kind: JoinConfiguration
`
	for data, want := range map[string]string{
		join: "abcdef",
		"token: theirs.0123456789abcdef\n" + join:                                                      "abcdef",
		`{"contents":{"source":"data:,` + url.PathEscape(join) + `"}}`:                                 "abcdef",
		`{"contents":{"source":"data:,` + strings.ReplaceAll(url.PathEscape(join), ":", "%3A") + `"}}`: "abcdef",
		"bootstrapTokens:\n- token: abcdef.0123456789abcdef\nkind: InitConfiguration":                  "",
		"server: https://api.test:9345\ntoken: abcdef.0123456789abcdef":                                "",
	} {
		assert.Equal(t, want, JoinTokenID([]byte(data)), data)
	}
}
