package harness

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Capstan runs the capstan command in the world's namespace, and returns what it printed. An error fails the test.
func (w *World) Capstan(stdin, identity string, args ...string) (output string, exitCode int) {
	w.T.Helper()
	command := w.Command(w.Ctx, nil, "capstan", append(args, "--identity", identity, "--namespace", w.Namespace)...)
	var complaints bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(stdin), &complaints
	printed, err := command.Output()
	require.Contains(w.T, []int{0, 1}, command.ProcessState.ExitCode(), "%v: %s", err, &complaints)
	require.NotContains(w.T, string(printed)+complaints.String(), w.Env["AZURE_CLIENT_SECRET"])
	return string(printed), command.ProcessState.ExitCode()
}

// Import returns the manifests of the world's AKS cluster, which name the identity.
func (w *World) Import(identity string, args ...string) string {
	w.T.Helper()
	printed, _ := w.Capstan("", identity, append([]string{"import", "--subscription", w.Subscription, "--resource-group", w.Name, "--name", w.Name}, args...)...)
	return printed
}

// AdoptingIdentity makes a copy of the sandbox's identity that allows adoption, and returns its name.
func (w *World) AdoptingIdentity() string {
	w.T.Helper()
	identity := &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: w.Name}, Spec: Get[infrav1.CapstanIdentity](w, w.Env["CAPSTAN_IDENTITY"]).Spec}
	identity.Spec.AllowAdoption = true
	require.NoError(w.T, w.Client.Create(w.Ctx, identity))
	return identity.Name
}

// Put makes a resource behind Capstan's back, and waits for its operation.
func (w *World) Put(id, body string) {
	w.T.Helper()
	w.ARM(http.MethodPut, id, body)
	w.Until(id, func() bool { return !strings.HasSuffix(w.Field(id, "properties", "provisioningState"), "ing") })
}
