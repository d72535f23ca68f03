//go:build e2e

package neighbours

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// testAzure prepares the program of make test-azure. The world's simulator is its Azure, and the proxy refuses every other host.
func testAzure(t *testing.T, w *harness.World, typed string) (command *exec.Cmd, output *bytes.Buffer, report string) {
	report, output = filepath.Join(t.TempDir(), "report.md"), &bytes.Buffer{}
	command = exec.CommandContext(t.Context(), harness.Bin("test-azure"), "-dir", w.Dir+"-"+w.Name, "-report", report)
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "HTTPS_PROXY=" + w.Env["SIM_PROXY_URL"], "HTTP_PROXY=" + w.Env["SIM_PROXY_URL"],
		"AZURE_RESOURCE_MANAGER_ENDPOINT=" + w.Env["SIM_URL"], "AZURE_AUTHORITY_HOST=" + w.Env["SIM_URL"], "AZURE_CA_FILE=" + w.Env["SIM_CA"],
		"AZURE_SUBSCRIPTION_ID=" + w.Subscription, "CAPSTAN_POLL_INTERVAL=1s",
	}
	for _, name := range []string{"AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET", "AZURE_LOCATION"} {
		command.Env = append(command.Env, name+"="+w.Env[name])
	}
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(typed), output, output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	t.Cleanup(func() {
		require.NotContains(t, output.String(), w.Env["AZURE_CLIENT_SECRET"])
		if t.Failed() {
			t.Log(output.String())
		} else {
			_ = errors.Join(os.RemoveAll(w.Dir+"-"+w.Name), os.RemoveAll(w.Dir+"-"+w.Name+".log"))
		}
	})
	return command, output, report
}

func TestTestAzureReportsWhereAzureDiffers(t *testing.T) {
	w := newWorld(t, "azure")
	w.Behave(azuresim.Behaviour{AKSRefusalsConflict: true, UntaggedDisks: true})
	command, _, reportFile := testAzure(t, w, "yes\n")
	require.NoError(t, command.Run())

	report, err := os.ReadFile(reportFile)
	require.NoError(t, err)
	require.Equal(t, 2, strings.Count(string(report), "| Passed. |"))
	require.Regexp(t, "`aksRefusalsConflict`.*Differs", string(report))
	require.Regexp(t, "`untaggedDisks`.*Differs", string(report))
	require.Regexp(t, "`node label`.*The same", string(report))
	require.Contains(t, string(report), "differ in 2 of")
	require.NotRegexp(t, `[0-9a-f]{8}-[0-9a-f]{4}|capstan-test-|`+w.Env["AZURE_CLIENT_SECRET"], string(report))

	require.Empty(t, w.Resources())
	groups := sets.New[string]()
	for _, write := range w.Writes("", "") {
		groups.Insert(regexp.MustCompile(`/resourcegroups/[^/?]+`).FindString(strings.ToLower(write.URL)))
	}
	require.Len(t, groups, 1)
}

func TestTestAzureRemovesAllWhenInterrupted(t *testing.T) {
	w := newWorld(t, "azure")
	w.Fault(azuresim.Fault{Method: "PUT", Path: "/agentPools/workers", Effect: azuresim.Hold})
	command, output, _ := testAzure(t, w, "yes\n")
	require.NoError(t, command.Start())
	w.Until("Capstan to be in the middle of a creation", func() bool { return len(w.Writes("PUT", "/agentPools/workers").Accepted()) > 0 })

	// A terminal sends each interrupt to the whole process group.
	release := w.Fault(azuresim.Fault{Method: "DELETE", Path: "/resourceGroups/[^/]+$", Effect: azuresim.Hold})
	require.NoError(t, syscall.Kill(-command.Process.Pid, syscall.SIGINT))
	w.Until("the removal", func() bool { return len(w.Writes("DELETE", "/resourceGroups/[^/]+$")) > 0 })
	require.NoError(t, syscall.Kill(-command.Process.Pid, syscall.SIGINT))
	release()
	require.Error(t, command.Wait())
	require.Contains(t, output.String(), "It is gone.")
	require.Empty(t, w.Resources())
}

func TestTestAzureSendsNothingUnlessItIsTold(t *testing.T) {
	w := newWorld(t, "azure")
	for _, typed := range []string{"", "no\n", "y\n"} {
		command, output, _ := testAzure(t, w, typed)
		require.Error(t, command.Run())
		require.Contains(t, output.String(), "US dollars")
	}
	command, output, _ := testAzure(t, w, "yes\n")
	command.Env = append(command.Env, "AZURE_LOCATION=", "AZURE_AUTHORITY_HOST=")
	require.Error(t, command.Run())
	require.Contains(t, output.String(), "set AZURE_LOCATION, AZURE_AUTHORITY_HOST")
	require.Empty(t, w.Requests("", ""))
}
