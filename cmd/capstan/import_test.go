package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/manifest"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func (r rig) parse(text string) *manifests {
	r.Helper()
	objects, err := manifest.Reader{Stdin: strings.NewReader(text)}.Read(manifest.Stdin)
	require.NoError(r, err)
	return &manifests{objects: objects}
}

// build makes the requests that the controllers would, for a cluster of another name in another group.
func (r rig) build(m *manifests) (id string) {
	sim.SetPrincipal(azuresim.Principal{TenantID: azuretest.TenantID, ClientID: azuretest.ClientID, Secret: azuretest.ClientSecret})
	session, err := azure.NewConnector(azure.Settings{PollInterval: time.Nanosecond, RateFactor: 1e6}).Connect(azuretest.Identity(sim), r.subscription)
	require.NoError(r, err)
	client, err := aks.For(session)
	require.NoError(r, err)
	ref, controlPlane := aks.ClusterRef{Group: "copy", Name: "copy", OwnerTag: "default/copy"}, find[*infrav1.AKSControlPlane](m, "", "shop").Spec
	r.put(azure.GroupID(r.subscription, ref.Group), `{"location": "westeurope"}`)
	id = client.ClusterID(ref)
	sent := func(state azure.WriteState, err error) {
		r.Helper()
		require.NoError(r, err)
		require.Equal(r, azure.Sent, state)
		require.NoError(r, sim.Settle(r.Context()))
	}
	for _, object := range m.objects {
		pool, is := object.Typed.(*infrav1.AKSMachinePool)
		if !is {
			continue
		}
		live, _ := client.Cluster(r.Context(), aks.ClusterRef{Group: "shop", Name: "shop"}, azure.Fresh)
		pools, _ := live.Pools()
		spec := aks.PoolSpec{OwnerTag: ref.OwnerTag, Owner: pool.Name, BaseName: pool.Spec.PoolName, Spec: pool.Spec, Shape: pool.Spec.Machine}
		for _, original := range pools {
			if original.Name == spec.BaseName {
				spec.FirstCount = original.Count
			}
		}
		if pool.Spec.Mode == infrav1.AKSPoolModeSystem {
			sent(client.CreateCluster(r.Context(), ref, aks.ClusterSpec{
				AKSClusterSettings: controlPlane.AKSClusterSettings, Version: controlPlane.Version, Location: "westeurope", OwnerTag: ref.OwnerTag,
			}, spec))
		} else {
			sent(client.CreatePool(r.Context(), ref, spec, 1, nil, aks.PoolChange{Count: &spec.FirstCount, Autoscaling: pool.Spec.Autoscaling}))
		}
	}
	for _, window := range controlPlane.MaintenanceWindows {
		sent(client.SetWindow(r.Context(), ref, window.For, &window))
	}
	return id
}

func TestImportedClustersShowNoDifferenceAndCanBeBuiltAgain(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newRig(t)
			want := []string{"update shop tags.capstan-cluster", "update system tags.capstan-cluster nodeLabels." + infrav1.AKSPoolLabel}
			for _, put := range azuretest.ForeignCluster(seed, r.group, "shop") {
				if r.put(put.ID, put.Body); strings.Contains(put.ID, "/agentPools/") {
					want = append(want, strings.Replace(want[1], "system", put.ID[strings.LastIndex(put.ID, "/")+1:], 1))
				}
			}
			o := r.imported()
			require.Empty(t, o.stderr)
			require.Empty(t, brief(r.plan(o.stdout)), o.stdout)
			require.Equal(t, want, brief(r.plan(r.edited(o.stdout, "adoption: Observe", "adoption: Confirmed"))))

			built := r.build(r.parse(o.stdout))
			for _, part := range []string{"", "/maintenanceConfigurations"} {
				require.Equal(t, azuretest.Settings(r.admin(http.MethodGet, r.cluster+part, "")), azuretest.Settings(r.admin(http.MethodGet, built+part, "")), o.stdout)
			}
		})
	}
}

func TestImportUsesTypedFieldsAndLeavesOutDefaults(t *testing.T) {
	r := newRig(t)
	r.putCluster(`"autoScalerProfile": {"max-empty-bulk-delete": "5"}, "securityProfile": {"imageCleaner": {"enabled": true}},`,
		`"enableAutoScaling": true, "minCount": 1, "maxCount": 5, "linuxOSConfig": {"swapFileSizeMB": 0, "sysctls": {"vmSwappiness": 1}}, "scaleDownMode": "Deallocate"`)
	printed := r.imported().stdout
	assert.Equal(t, printed, r.imported("--name", "SHOP", "-g", "Shop").stdout)
	m := r.parse(printed)

	controlPlane, workers := find[*infrav1.AKSControlPlane](m, "", "shop").Spec, find[*infrav1.AKSMachinePool](m, "", "shop-workers").Spec
	assert.Equal(t, infrav1.AKSAdoptionObserve, controlPlane.Adoption)
	assert.Equal(t, infrav1.AzureResourcesOrphan, find[*infrav1.CapstanCluster](m, "", "shop").Spec.Deletion.AzureResources)
	assert.Equal(t, infrav1.AKSAutoscalerProfile{MaxEmptyBulkDelete: new(int32(5))}, controlPlane.AutoscalerProfile)
	assert.JSONEq(t, `{"properties": {"securityProfile": {"imageCleaner": {"enabled": true}}}}`, string(controlPlane.Patch.Raw))
	assert.JSONEq(t, `{"properties": {"scaleDownMode": "Deallocate"}}`, string(workers.Patch.Raw))
	assert.Contains(t, string(workers.Machine.Patch.Raw), "vmSwappiness")
	assert.Nil(t, find[*clusterv1.MachinePool](m, "", "shop-workers").Spec.Replicas)
	assert.Equal(t, new(int32(1)), find[*clusterv1.MachinePool](m, "", "shop-system").Spec.Replicas)
	assert.NotRegexp(t, `status|creationTimestamp|(?i)fqdn|principalId|MC_|provisioningState`, printed)
	assert.Less(t, strings.Count(printed, "\n"), 150)
}

func TestImportListsWhatItLeavesOut(t *testing.T) {
	r := newRig(t)
	r.putCluster(`"httpProxyConfig": {"httpProxy": "http://me:hunter2@proxy.example:3128"}, "nextYear": {"enabled": true},
		"addonProfiles": {"monitor": {"enabled": true, "config": {"workspaceKey": "hunter2", "level": "debug"}}},
		"networkProfile": {"networkPlugin": "azure"}, "windowsProfile": {"adminUsername": "admin1", "adminPassword": "Hunter2-hunter2-hunter2"},`, "")
	r.put(r.cluster+"/agentPools/win", `{"properties": {"mode": "User", "count": 1, "vmSize": "Standard_D4s_v5", "osType": "Windows"}}`)
	r.put(r.cluster+"/agentPools/vms", `{"properties": {"mode": "User", "count": 1, "vmSize": "Standard_D4s_v5", "type": "VirtualMachines"}}`)
	r.put(r.cluster+"/maintenanceConfigurations/default", `{"properties": {"timeInWeek": [{"day": "Monday", "hourSlots": [1]}]}}`)

	o := r.imported()
	assert.NotContains(t, strings.ToLower(o.stdout+o.stderr), "hunter2")
	assert.Contains(t, o.stdout, "level: debug")
	for _, named := range []string{"httpProxyConfig.httpProxy", "workspaceKey", "nextYear.enabled", "windowsProfile", "agent pool vms", "maintenanceConfigurations.default"} {
		assert.Contains(t, o.stderr, named)
	}
	assert.Empty(t, brief(r.plan(o.stdout)))
}

func TestImportOfOnePoolGivesItAnAdoptionOfItsOwn(t *testing.T) {
	r := newRig(t)
	r.putCluster("", `"count": 2`)
	r.admin(http.MethodPatch, r.cluster, `{"tags": {"capstan-cluster": "team/prod"}}`)
	r.settle(r.cluster)

	m := r.parse(r.imported("--pool", "workers").stdout)
	require.Len(t, m.objects, 2)
	pool := find[*infrav1.AKSMachinePool](m, "team", "prod-workers").Spec
	assert.Equal(t, infrav1.AKSAdoptionObserve, pool.Adoption)
	assert.Equal(t, infrav1.AzureResourcesOrphan, pool.Deletion.AzureResources)
	assert.Contains(t, r.imported().stderr, "Cluster team/prod manages this cluster already")
}

func TestImportSaysWhyItPrintsNothing(t *testing.T) {
	r := newRig(t)
	r.putCluster("", "")
	refused := func(why string, args ...string) {
		t.Helper()
		o := r.run("", append([]string{"import", "--subscription", r.subscription, "-g", "shop", "--name", "shop"}, args...)...)
		assert.Equal(t, outcome{code: 2, stderr: o.stderr}, o)
		assert.Contains(t, o.stderr, why)
	}
	refused("has no AKS cluster other", "--name", "other")
	refused("has no agent pool gpu", "--pool", "gpu")
	refused("not a name that Azure gives a resource group", "-g", "shop/../other")
	refused("not a subscription's ID", "--subscription", "Pay-As-You-Go")
	refused("run az login", "--subscription", azuretest.SubscriptionID)
	refused("no kubeconfig names a management cluster", "--identity", "capstan")
	r.admin(http.MethodPost, r.cluster+"/stop", "")
	r.settle(r.cluster)
	refused("start it first")
}
