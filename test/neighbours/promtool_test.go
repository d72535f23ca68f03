//go:build e2e

package neighbours

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/manager"
	"github.com/capstan-provider/capstan/internal/metrics"
	"github.com/capstan-provider/capstan/internal/trouble"
	"github.com/capstan-provider/capstan/test/harness"
)

// longestFor is the most that any rule waits before it fires.
const longestFor = 30 * time.Minute

var promtoolInstallation sync.Once

func promtool(t *testing.T, args ...string) (string, error) {
	promtoolInstallation.Do(func() { install(t, "promtool") })
	return run(t, nil, "promtool", args...)
}

// shippedRules returns the spec of the PrometheusRule, which is a rules file.
func shippedRules(t *testing.T) string {
	shipped, err := os.ReadFile(filepath.Join(harness.Root(), "config/monitoring/alerts.yaml"))
	require.NoError(t, err)
	var object struct{ Spec json.RawMessage }
	require.NoError(t, yaml.Unmarshal(shipped, &object))
	return string(object.Spec)
}

// firing is a claim about the alerts whose labels match, once a page of metrics has been served for a time.
type firing struct {
	labels string
	after  time.Duration
	want   bool
}

// requireAlerts has promtool run the shipped rules on a page of metrics that does not change.
func requireAlerts(t *testing.T, page string, claims ...firing) {
	t.Helper()
	var series, checks []string
	for line := range strings.Lines(page) {
		if split := strings.LastIndex(line, " "); strings.HasPrefix(line, "capstan_") {
			series = append(series, fmt.Sprintf(`{series: %q, values: "%s+0x%.0f"}`, line[:split], strings.TrimSpace(line[split:]), longestFor.Minutes()))
		}
	}
	for _, claim := range claims {
		query := fmt.Sprintf(`ALERTS{alertstate="firing", %s}`, claim.labels)
		samples := ""
		if claim.want {
			query, samples = "group("+query+")", `{labels: "{}", value: 1}`
		}
		checks = append(checks, fmt.Sprintf(`{expr: %q, eval_time: %.0fm, exp_samples: [%s]}`, query, claim.after.Minutes(), samples))
	}
	verdict, err := promtool(t, "test", "rules", file(t, fmt.Sprintf("{rule_files: [%q], tests: [{interval: 1m, input_series: [%s], promql_expr_test: [%s]}]}",
		file(t, shippedRules(t)), strings.Join(series, ",\n"), strings.Join(checks, ",\n"))))
	require.NoError(t, err, verdict)
}

func TestPromtoolFiresAnAlertForEachReasonThatNeedsAPerson(t *testing.T) {
	t.Parallel()
	objects, began := fake.NewClientBuilder().WithScheme(manager.Scheme()), time.Now()
	// The reason is not on Ready, where the older metrics would show it.
	stage := func(namespace, reason string, lasted time.Duration) string {
		pool := &infrav1.AKSMachinePool{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "pool"}}
		pool.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: "True", Reason: "Ready"}, {Type: "Other", Status: "True", Reason: reason}}
		trouble.Review(pool, began)
		trouble.Review(pool, began.Add(lasted))
		objects.WithObjects(pool)
		return fmt.Sprintf("namespace=%q", namespace)
	}
	var claims []firing
	for reason, class := range trouble.Classes() {
		switch class.Kind {
		case trouble.Normal, trouble.Intended:
			claims = append(claims, firing{stage(reason, reason, 1000*time.Hour), longestFor, false})
			continue
		case trouble.Wait:
			claims = append(claims, firing{stage(reason+"-young", reason, class.After-time.Minute), longestFor, false})
		case trouble.Fault, trouble.Notice:
			if class.After > 0 {
				claims = append(claims, firing{stage(reason+"-young", reason, 0), class.After - time.Minute, false})
			}
		}
		lasted := stage(reason, reason, class.After)
		claims = append(claims, firing{fmt.Sprintf("%s, alertname=%q", lasted, class.Alert), longestFor, true},
			firing{fmt.Sprintf("%s, alertname!=%q", lasted, class.Alert), longestFor, false})
	}
	page, err := testutil.CollectAndFormat(metrics.Objects{Reader: objects.Build(), Clock: clock.RealClock{}}, expfmt.TypeTextPlain, "capstan_trouble")
	require.NoError(t, err)
	requireAlerts(t, string(page), claims...)
}

func TestPromtoolFiresTheReleasedAlertsOnTheReleasedMetrics(t *testing.T) {
	t.Parallel()
	var page string
	var claims []firing
	for alert, sample := range map[string]string{
		"CapstanDeletionStuck":      `capstan_deletion_seconds{%s,reason="Draining"} 4000`,
		"CapstanTemplateMissing":    `capstan_template_missing{%s,reason="NotFound"} 1`,
		"CapstanCredentialsFailing": `capstan_not_ready{%s,reason="AuthenticationFailed"} 1`,
		"CapstanPoolFailed":         `capstan_not_ready{%s,reason="AgentPoolFailed"} 1`,
		"CapstanRolloutStalled":     `capstan_rollout_seconds{%s,reason="RollingOut"} 8000`,
	} {
		page += fmt.Sprintf(sample+"\n", `kind="AKSMachinePool",namespace="team",name="pool",cluster="shop"`)
		claims = append(claims, firing{fmt.Sprintf("alertname=%q", alert), longestFor, true})
	}
	requireAlerts(t, page, claims...)
}

func TestPromtoolAcceptsTheAlertRules(t *testing.T) {
	t.Parallel()
	rules := shippedRules(t)
	verdict, err := promtool(t, "check", "rules", file(t, rules))
	require.NoError(t, err, verdict)
	require.Contains(t, verdict, fmt.Sprintf("SUCCESS: %d rules found", strings.Count(rules, `"alert":`)))

	verdict, err = promtool(t, "check", "rules", file(t, strings.Replace(rules, "max by", "most by", 1)))
	require.Error(t, err, "a broken rule passes too: %s", verdict)
}
