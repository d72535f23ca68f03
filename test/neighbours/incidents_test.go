//go:build e2e

package neighbours

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/manager"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// incident is what the person on call must be told.
type incident struct {
	// kind and name are the object's, and says is in its Warning.
	kind, name, reason, says string
	alert, severity          string
}

// requireTold waits for an incident's Warning, and finds its alert in what the manager serves, and the alert's runbook.
func (i incident) requireTold(t *testing.T, w *harness.World) {
	t.Helper()
	name := w.Ref(i.kind, i.name).GetName()
	t.Log(w.WaitEvent(fmt.Sprintf("Warning %s %s/%s:", i.reason, i.kind, name), i.says))

	var samples string
	w.Until("the metrics to show "+i.reason, func() bool {
		samples = ""
		for line := range strings.Lines(w.Metrics()) {
			if strings.Contains(line, fmt.Sprintf("kind=%q,name=%q", i.kind, name)) {
				samples += line
			}
		}
		return regexp.MustCompile(`capstan_trouble\{.*reason="` + i.reason + `"`).MatchString(samples)
	})
	requireAlerts(t, samples, firing{fmt.Sprintf("alertname=%q, severity=%q", i.alert, i.severity), longestFor, true})

	link := regexp.MustCompile(`"alert":"` + i.alert + `".*?"runbook_url":"[^"]*/blob/main/([^"#]+)#([^"]+)"`).FindStringSubmatch(shippedRules(t))
	page, err := os.ReadFile(filepath.Join(harness.Root(), link[1]))
	require.NoError(t, err)
	_, runbook, _ := strings.Cut(strings.ToLower(string(page)), "\n### "+link[2]+"\n")
	runbook, _, _ = strings.Cut(runbook, "\n#")
	require.Contains(t, runbook, "`"+strings.ToLower(i.reason)+"`")
}

// requireResolved waits for the end of an incident, which must have had one Warning in all.
func (i incident) requireResolved(t *testing.T, w *harness.World) {
	t.Helper()
	name := w.Ref(i.kind, i.name).GetName()
	w.WaitEvent(fmt.Sprintf("Normal Resolved %s/%s: %s", i.kind, name, i.reason))
	w.Until("the alert's sample to go", func() bool {
		return w.Metric("capstan_trouble", fmt.Sprintf("kind=%q,name=%q", i.kind, name), fmt.Sprintf("reason=%q", i.reason)) == 0
	})
	require.Equal(t, 1, warnings(w)[i.reason+" "+name])
}

// warnings counts Capstan's Warning Events by reason and object. Kubernetes folds the repeats of one into its count.
func warnings(w *harness.World) map[string]int {
	counts := map[string]int{}
	for _, event := range harness.List[corev1.EventList](w).Items {
		if event.Type == corev1.EventTypeWarning && event.Source.Component == manager.Name {
			counts[event.Reason+" "+event.InvolvedObject.Name] += int(event.Count)
		}
	}
	return counts
}

func TestPromtoolAlertsOnIncidentsOfAnAKSCluster(t *testing.T) {
	w := newWorld(t, "incident-aks")
	w.Apply(w.Generate("aks", 1).Plus(w.AKSPool("spare", 1)))
	workers := w.WaitMachines("-workers", 1)
	w.WaitReady("AKSMachinePool", "-spare")
	w.WaitReady("AKSControlPlane", "")
	require.Empty(t, warnings(w), "a healthy start")

	// A scale-up beyond the quota, which must not hold back a label.
	w.Behave(azuresim.Behaviour{CoreQuota: 24})
	w.Scale("MachinePool", "-workers", 9)
	quota := incident{"AKSMachinePool", "-workers", infrav1.AzureRefusedReason, "Quota", "CapstanAzureRefused", "warning"}
	quota.requireTold(t, w)
	w.Patch("AKSMachinePool", "-workers", "spec: {nodeLabels: {team: search}}")
	w.WaitField(w.AgentPoolID("workers"), "search", "properties", "nodeLabels", "team")
	w.Scale("MachinePool", "-workers", 1)
	quota.requireResolved(t, w)

	// A pool deleted in the portal. Azure takes minutes to make it again, and the simulator would take a second.
	w.Behave(azuresim.Behaviour{DrainMinutes: 600})
	release := w.Fault(azuresim.Fault{Method: http.MethodPut, Path: "/agentPools/spare$", Effect: azuresim.Hold})
	w.ARM(http.MethodDelete, w.AgentPoolID("spare"), "")
	// An upgrade that a budget blocks, meanwhile.
	app := w.PinnedApp("ledger", workers...)
	pool := incident{"AKSMachinePool", "-spare", infrav1.AgentPoolGoneReason, "deleted outside Capstan", "CapstanPoolGone", "warning"}
	pool.requireTold(t, w)
	release()
	w.Patch("AKSControlPlane", "", "spec: {version: v1.34.3}")
	w.Patch("MachinePool", "-workers", "spec: {template: {spec: {version: v1.34.3}}}")
	pool.requireResolved(t, w)
	budget := incident{"AKSMachinePool", "-workers", infrav1.UpgradeBlockedReason, app.Budget, "CapstanDrainBlocked", "warning"}
	budget.requireTold(t, w)
	app.DeleteBudget()
	budget.requireResolved(t, w)

	w.ARM(http.MethodDelete, w.ManagedClusterID(), "")
	incident{"AKSControlPlane", "", infrav1.ManagedClusterGoneReason, "outside Capstan", "CapstanClusterGone", "critical"}.requireTold(t, w)
}

func TestPromtoolAlertsOnIncidentsOfAClusterOnVMs(t *testing.T) {
	w := newWorld(t, "incident-vm")
	w.Behave(azuresim.Behaviour{FullZones: "D8s_v5/2"})
	w.Apply(w.Generate("machineset", 1, "AZURE_NODE_MACHINE_TYPE=Standard_D8s_v5").
		Edit("CapstanMachineSet", "", "spec: {placement: Zones}").Edit("MachinePool", "", `spec: {failureDomains: ["2"]}`))
	incident{"CapstanMachineSet", "-workers", infrav1.SetNoCapacityReason, "Standard_D8s_v5 in zone 2. Add another size", "CapstanNoCapacity", "warning"}.requireTold(t, w)

	controlPlane := harness.List[infrav1.CapstanMachineList](w, client.HasLabels{clusterv1.MachineControlPlaneLabel}).Items[0].Name
	w.WaitReady("CapstanMachine", controlPlane)
	w.ARM(http.MethodDelete, w.ID("Microsoft.Compute/virtualMachines", controlPlane), "")
	incident{"CapstanMachine", controlPlane, infrav1.VMGoneReason, "not rebuilt", "CapstanMachineDown", "critical"}.requireTold(t, w)
}

func TestPromtoolAlertsOnASecretThatExpires(t *testing.T) {
	w := newWorld(t, "incident-secret")
	identity := &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: w.Name}, Spec: harness.Get[infrav1.CapstanIdentity](w, w.Env["CAPSTAN_IDENTITY"]).Spec}
	identity.Spec.ClientID = infrav1.GUID(uuid.NewUUID())
	principal := azuresim.Principal{
		TenantID: string(identity.Spec.TenantID), ClientID: string(identity.Spec.ClientID), Secret: w.Env["AZURE_CLIENT_SECRET"], TokenSeconds: 10,
	}
	harness.SimPost(w, "/sim/principals", principal)
	require.NoError(t, w.Client.Create(w.Ctx, identity))
	// A resource group is enough of a cluster to need the secret.
	manifest := w.Generate("aks", 0, "CAPSTAN_IDENTITY="+w.Name)
	w.Apply(manifest.Only("Cluster", "").Edit("Cluster", "", "spec: {controlPlaneRef: null}").Plus(manifest.Only("CapstanCluster", "")))
	w.WaitReady("CapstanCluster", "")

	principal.SecretExpired = true
	harness.SimPost(w, "/sim/principals", principal)
	expired := incident{"CapstanCluster", "", infrav1.AuthenticationFailedReason, "AADSTS7000222", "CapstanCredentialsFailing", "critical"}
	expired.requireTold(t, w)
	w.Until("the identity's own sample", func() bool { return w.Metric("capstan_trouble", `kind="CapstanIdentity"`, w.Name, expired.reason) == 1 })
	principal.SecretExpired = false
	harness.SimPost(w, "/sim/principals", principal)
	expired.requireResolved(t, w)
}
