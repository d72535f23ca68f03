// Package assets tests the files that Capstan ships beside its code.
package assets

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/internal/metrics"
	"github.com/capstan-provider/capstan/internal/trouble"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile("../../" + path)
	require.NoError(t, err)
	return string(content)
}

// exported maps each metric that the manager registers to its labels.
func exported(t *testing.T) map[string][]string {
	t.Helper()
	registry, ok := ctrlmetrics.Registry.(prometheus.Collector)
	require.True(t, ok)
	descriptions := make(chan *prometheus.Desc, 1000)
	registry.Describe(descriptions)
	metrics.Objects{}.Describe(descriptions)
	close(descriptions)
	labels := map[string][]string{}
	for description := range descriptions {
		parts := regexp.MustCompile(`fqName: "(\w+)".*variableLabels: \{(.*)\}\}`).FindStringSubmatch(description.String())
		labels[parts[1]] = strings.Split(parts[2], ",")
	}
	return labels
}

var (
	metricName = regexp.MustCompile(`\bcapstan_\w+`)
	labelUse   = regexp.MustCompile(`\bby \(([^)]*)\)|(\w+)(?:=~|!~|!=|=)"|\$labels\.(\w+)|\{\{(\w+)`)
	reasonUse  = regexp.MustCompile(`reason=~?"([^"]+)"`)
)

// requireExported checks the metrics, labels and reasons of a query, and of the text that goes with it.
func requireExported(t *testing.T, query, text string) {
	t.Helper()
	names := metricName.FindAllString(query, -1)
	require.NotEmpty(t, names, query)
	var labels []string
	for _, name := range names {
		require.Contains(t, exported(t), name)
		labels = append(labels, exported(t)[name]...)
	}
	for _, use := range labelUse.FindAllStringSubmatch(query+text, -1) {
		require.Subset(t, labels, strings.Split(use[1]+use[2]+use[3]+use[4], ", "), query)
	}
	for _, use := range reasonUse.FindAllStringSubmatch(query, -1) {
		requireReasons(t, strings.Split(use[1], "|"))
	}
}

func requireReasons(t *testing.T, reasons []string) {
	t.Helper()
	require.NotEmpty(t, reasons)
	page := read(t, "docs/conditions.md")
	for _, reason := range reasons {
		require.True(t, strings.Contains(page, "| `"+reason+"` |"), "%s is not one of Capstan's reasons", reason)
	}
}

func TestAlertsUseExportedMetricsAndHaveRunbooks(t *testing.T) {
	var alerts struct {
		Spec struct {
			Groups []struct {
				Rules []struct {
					Alert, Expr string
					Annotations map[string]string
				}
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "config/monitoring/alerts.yaml")), &alerts))
	var names []string
	for _, rule := range alerts.Spec.Groups[0].Rules {
		names = append(names, rule.Alert)
		requireExported(t, rule.Expr, rule.Annotations["summary"])
		require.True(t, strings.HasSuffix(rule.Annotations["runbook_url"], "/docs/operations.md#"+strings.ToLower(rule.Alert)))
		require.Contains(t, read(t, "docs/operations.md"), "\n### "+rule.Alert+"\n")
		require.Contains(t, read(t, "docs/operations.md"), "| ["+rule.Alert+"](", "the table of alerts")
	}
	released := []string{"CapstanDeletionStuck", "CapstanTemplateMissing", "CapstanCredentialsFailing", "CapstanPoolFailed", "CapstanRolloutStalled", "CapstanThrottled"}
	require.Subset(t, names, released)
}

func TestEachRunbookNamesTheReasonsOfItsAlert(t *testing.T) {
	page := read(t, "docs/operations.md")
	for reason, class := range trouble.Classes() {
		if class.Alert != "" {
			_, runbook, _ := strings.Cut(page, "\n### "+class.Alert+"\n")
			runbook, _, _ = strings.Cut(runbook, "\n#")
			assert.True(t, strings.Contains(runbook, "`"+reason+"`"), "the runbook of %s does not name %s", class.Alert, reason)
		}
	}
}

func TestTheDashboardUsesExportedMetrics(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "config/monitoring/dashboard.json")), &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	for _, panel := range dashboard.Panels {
		requireExported(t, panel.Targets[0].Expr, panel.Targets[0].LegendFormat)
	}
}

func TestTheManualListsExactlyTheExportedMetrics(t *testing.T) {
	var ours []string
	for name := range exported(t) {
		if metricName.MatchString(name) {
			ours = append(ours, name)
		}
	}
	listed := metricName.FindAllString(read(t, "docs/operations.md"), -1)
	require.Subset(t, listed, ours)
	require.Subset(t, ours, listed)
}
