package capstancluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const (
	rke2Kind   = "RKE2ControlPlane"
	hostedKind = "KamajiControlPlane"
)

var controlPlanes = schema.GroupVersion{Group: "controlplane.cluster.x-k8s.io", Version: "v1beta2"}

func (r *rig) editCluster(change func(*clusterv1.ClusterSpec)) {
	cluster := &clusterv1.Cluster{}
	require.NoError(r, r.Client.Get(r.Context(), key, cluster))
	change(&cluster.Spec)
	require.NoError(r, r.Client.Update(r.Context(), cluster))
}

func (r *rig) editMeta(change func(*metav1.ObjectMeta)) {
	cluster := r.object()
	change(&cluster.ObjectMeta)
	require.NoError(r, r.Client.Update(r.Context(), cluster))
}

// setControlPlane names a control plane in the Cluster. With a spec, in YAML, it also makes or replaces the object.
func (r *rig) setControlPlane(kind, spec string) {
	r.editCluster(func(cluster *clusterv1.ClusterSpec) {
		cluster.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: controlPlanes.Group, Kind: kind, Name: "plane"}
	})
	if spec == "" {
		return
	}
	object := &unstructured.Unstructured{}
	require.NoError(r, yaml.Unmarshal([]byte("{metadata: {namespace: team, name: plane}, spec: "+spec+"}"), &object.Object))
	object.SetGroupVersionKind(controlPlanes.WithKind(kind))
	require.NoError(r, client.IgnoreNotFound(r.Client.Delete(r.Context(), object.DeepCopy())))
	require.NoError(r, r.Client.Create(r.Context(), object))
}

func (r *rig) bind(first, others int32) {
	r.setControlPlane(kubeadmKind, fmt.Sprintf("{kubeadmConfigSpec: {initConfiguration: {localAPIEndpoint: {bindPort: %d}}, "+
		"joinConfiguration: {controlPlane: {localAPIEndpoint: {bindPort: %d}}}}}", first, others))
}

func (r *rig) askForPort(port int32) {
	r.editCluster(func(cluster *clusterv1.ClusterSpec) { cluster.ClusterNetwork.APIServerPort = port })
}

func (r *rig) runControlPlane() {
	machine := &infrav1.CapstanMachine{ObjectMeta: memberMeta("first"), Spec: infrav1.CapstanMachineSpec{ProviderID: "azure:///first"}}
	machine.Labels[clusterv1.MachineControlPlaneLabel] = ""
	require.NoError(r, r.Client.Create(r.Context(), machine))
}

// ports are those of the endpoint, the frontend, the backend, the probe and the security rule.
func (r *rig) ports() string {
	rule := balancerID + "/loadBalancingRules/apiserver"
	return fmt.Sprintln(r.object().Spec.ControlPlaneEndpoint.Port, r.field(rule, "properties", "frontendPort"), r.field(rule, "properties", "backendPort"),
		r.field(balancerID+"/probes/apiserver", "properties", "port"),
		strings.Trim(r.field(controlPlaneNSGID+"/securityRules/capstan-apiserver", "properties", "destinationPortRange"), `"`))
}

func (r *rig) requireIgnored(fragment string) {
	r.Helper()
	if fragment == "" {
		require.Empty(r, conditions.GetMessage(r.object(), infrav1.FieldsIgnoredCondition))
		return
	}
	r.requireProblem(infrav1.FieldsIgnoredCondition, infrav1.NoEffectReason, fragment)
}

func TestThePortFollowsTheClusterAndKubeadm(t *testing.T) {
	for name, test := range map[string]struct {
		asked, own, bound int32
		kind              string
		want, reported    string
	}{
		"both move":             {443, 0, 443, kubeadmKind, "443 443 443 443 443", ""},
		"only kubeadm moves":    {0, 0, 8443, kubeadmKind, "8443 8443 8443 8443 8443", ""},
		"only the Cluster":      {443, 0, 0, kubeadmKind, "443 443 6443 6443 6443", "bindPort is 6443"},
		"a frontend of its own": {443, 443, 0, kubeadmKind, "443 443 6443 6443 6443", ""},
		"nothing uses it":       {8443, 443, 0, kubeadmKind, "443 443 6443 6443 6443", "apiServerPort"},
		"another control plane": {8443, 0, 0, "TalosControlPlane", "8443 8443 8443 8443 8443", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, vmSpec(infrav1.APIServer{Type: infrav1.APIServerPublic, Port: test.own}))
			r.askForPort(test.asked)
			r.bind(test.bound, test.bound)
			r.setControlPlane(test.kind, "")
			r.requireReady()
			assert.Equal(t, test.want+"\n", r.ports())
			r.requireIgnored(test.reported)
		})
	}
}

func TestWhatCannotWorkIsRefusedBeforeAnyWrite(t *testing.T) {
	ranges := func(pods, services string) func(*rig) {
		return func(r *rig) {
			r.editCluster(func(cluster *clusterv1.ClusterSpec) {
				cluster.ClusterNetwork.Pods.CIDRBlocks, cluster.ClusterNetwork.Services.CIDRBlocks = strings.Fields(pods), strings.Fields(services)
			})
		}
	}
	withPort := vmSpec(infrav1.APIServer{Type: infrav1.APIServerPublic, AdditionalPorts: []infrav1.AdditionalPort{{Name: "again", Port: 6443}}})
	withRules := allSpecs()["restricted"]
	withRules.APIServer = nil
	for says, test := range map[string]struct {
		spec    infrav1.CapstanClusterSpec
		arrange func(*rig)
	}{
		"port 443 and the others on 6443":       {publicSpec(), func(r *rig) { r.bind(443, 0) }},
		"bindPort to 443":                       {privateSpec(), func(r *rig) { r.askForPort(443); r.bind(0, 0) }},
		"cannot listen on port 65535":           {publicSpec(), func(r *rig) { r.askForPort(65535) }},
		"6443 is the API server's own port":     {withPort, func(*rig) {}},
		"pods: fd00::/56 is IPv6":               {publicSpec(), ranges("192.168.0.0/16 fd00::/56", "")},
		"services: fd01::/108 is IPv6":          {aksSpec(), func(r *rig) { r.setControlPlane(hostedKind, ""); ranges("", "fd01::/108")(r) }},
		"AKS keeps a security group of its own": {withRules, func(r *rig) { r.setControlPlane(aksKind, "") }},
	} {
		t.Run(says, func(t *testing.T) {
			r := newRig(t, test.spec)
			test.arrange(r)
			r.settle()
			r.requireProblem(infrav1.ReadyCondition, infrav1.ClusterInvalidReason, says)
			r.delete()
			r.requireGone()
			assert.Empty(t, r.writes())
		})
	}
}

// v0.1.0 took no notice of the Cluster's port, ranges or control plane, so setting them afterwards gives what it stored.
func TestARunningClusterKeepsItsPortsAndIsOnlyTold(t *testing.T) {
	for name, test := range map[string]struct {
		own      int32
		change   func(*rig)
		reported string
	}{
		"apiServerPort":           {0, func(r *rig) { r.askForPort(8443); r.bind(0, 0) }, "forwards port 6443 to 6443"},
		"both ports":              {443, func(r *rig) { r.askForPort(443); r.bind(0, 0) }, ""},
		"both ports, not kubeadm": {443, func(r *rig) { r.askForPort(443); r.setControlPlane(rke2Kind, "{}") }, ""},
		"bindPort":                {0, func(r *rig) { r.bind(443, 443) }, "bindPort to 6443"},
		"IPv6": {0, func(r *rig) {
			r.editCluster(func(cluster *clusterv1.ClusterSpec) { cluster.ClusterNetwork.Pods.CIDRBlocks = []string{"fd00::/56"} })
		}, "is IPv6"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, vmSpec(infrav1.APIServer{Type: infrav1.APIServerPublic, Port: test.own}))
			r.runControlPlane()
			r.requireReady()
			before := r.object()
			require.NotContains(t, before.Annotations, infrav1.APIServerPortsAnnotation)
			r.writes()

			test.change(r)
			r.later()
			r.requireReady()
			assert.Empty(t, r.writes())
			assert.Equal(t, before.Spec, r.object().Spec)
			assert.Equal(t, before.Annotations, r.object().Annotations)
			r.requireIgnored(test.reported)
		})
	}
}

func TestAReplacementKeepsThePortThatClientsKnow(t *testing.T) {
	r := newRig(t, publicSpec())
	r.bind(0, 0)
	r.askForPort(8443)
	r.editCluster(func(cluster *clusterv1.ClusterSpec) {
		cluster.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: "api.prod.example", Port: 6443}
	})
	r.requireReady()
	assert.Equal(t, "6443 6443 6443 6443 6443\n", r.ports())
}

func TestAControlPlaneThatComesLateStillGetsItsPort(t *testing.T) {
	r := newRig(t, publicSpec())
	r.setControlPlane(kubeadmKind, "")
	r.requireReady()
	r.bind(8443, 8443)
	r.requireReady()
	assert.Equal(t, "6443 6443 8443 8443 8443\n", r.ports())

	r.runControlPlane()
	moved := r.object()
	moved.Status = infrav1.CapstanClusterStatus{}
	require.NoError(t, r.Client.Status().Update(t.Context(), moved))
	r.setControlPlane("Gone", "")
	r.restart(r.Client.Client)
	r.writes()
	r.requireReady()
	assert.Empty(t, r.writes())
}

func TestAdditionalPortsAreAddedAndRemovedInPlace(t *testing.T) {
	r := newRig(t, publicSpec())
	r.setControlPlane(rke2Kind, "{}")
	r.requireReady()
	setPorts := func(ports ...infrav1.AdditionalPort) {
		r.writes()
		r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.APIServer.AdditionalPorts = ports })
		r.requireReady()
		assert.ElementsMatch(t, prefixed("PUT", "loadbalancers/prod-apiserver", "networksecuritygroups/prod-control-plane"), r.writes())
		assert.False(t, conditions.Has(r.object(), infrav1.AzureDiffersCondition))
	}
	open, protocol := controlPlaneNSGID+"/securityRules/capstan-apiserver", func(probe string) string {
		return r.field(balancerID+"/probes/"+probe, "properties", "protocol")
	}

	setPorts(infrav1.AdditionalPort{Name: "rke2", Port: 9345}, infrav1.AdditionalPort{Name: "konnectivity", Port: 8132})
	rule := r.field(balancerID+"/loadBalancingRules/capstan-port-rke2", "properties")
	for _, part := range []string{`"frontendPort":9345`, `"backendPort":9345`, "probes/capstan-port-rke2", "backendAddressPools/control-plane"} {
		assert.Contains(t, rule, part)
	}
	assert.JSONEq(t, `"Tcp"`, protocol("capstan-port-rke2"))
	assert.JSONEq(t, `"Tcp"`, protocol("apiserver"), "RKE2 refuses an anonymous /readyz")
	assert.JSONEq(t, `["6443", "9345", "8132"]`, r.field(open, "properties", "destinationPortRanges"))

	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.APIServer.Probe = infrav1.APIServerProbeHTTPS })
	setPorts(infrav1.AdditionalPort{Name: "rke2", Port: 9346})
	assert.JSONEq(t, "9346", r.field(balancerID+"/probes/capstan-port-rke2", "properties", "port"))
	assert.JSONEq(t, `"Https"`, protocol("apiserver"))
	assert.NotContains(t, r.field(balancerID, "properties"), "konnectivity")

	setPorts()
	assert.NotContains(t, r.field(balancerID, "properties"), "capstan-port-")
	assert.Equal(t, "6443 6443 6443 6443 6443\n", r.ports())
}

// narrowedSizes answers as a region in which some VM sizes have only some zones.
type narrowedSizes struct {
	next  *http.Client
	zones map[string][]string
}

func (n narrowedSizes) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.next.Do(request)
	if err != nil || !strings.HasSuffix(request.URL.Path, "/skus") {
		return response, err
	}
	defer response.Body.Close()
	var page struct {
		Value    []map[string]any `json:"value"`
		NextLink string           `json:"nextLink,omitempty"`
	}
	if err := json.NewDecoder(response.Body).Decode(&page); err != nil {
		return nil, err
	}
	for _, sku := range page.Value {
		if zones, narrowed := n.zones[fmt.Sprint(sku["name"])]; narrowed {
			sku["locationInfo"] = []map[string]any{{"location": "westeurope", "zones": zones}}
		}
	}
	body, err := json.Marshal(page)
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, err
}

func TestTheControlPlaneIsOfferedOnlyZonesWithItsSize(t *testing.T) {
	r := newRig(t, publicSpec())
	r.transport.next = &http.Client{Transport: narrowedSizes{r.transport.next, map[string][]string{"Standard_D4s_v5": {"3", "2"}, "Standard_B2s": {}}}}
	offered := func() (zones []string) {
		r.requireReady()
		require.Len(t, r.object().Status.FailureDomains, 3, "workers keep all zones")
		for _, domain := range r.object().Status.FailureDomains {
			if *domain.ControlPlane {
				zones = append(zones, domain.Name)
			}
		}
		return zones
	}
	for name, size := range map[string]string{"some": "standard_d4s_v5", "none": "Standard_B2s", "unknown": "Standard_Nope"} {
		template := &infrav1.CapstanMachineTemplate{ObjectMeta: memberMeta(name)}
		template.Spec.Template.Spec.VMSize = size
		require.NoError(t, r.Client.Create(t.Context(), template))
	}
	ref := func(name string) string {
		return "{infrastructureRef: {kind: CapstanMachineTemplate, name: " + name + "}}"
	}

	for template, want := range map[string][]string{"some": {"2", "3"}, "missing": {"1", "2", "3"}, "unknown": {"1", "2", "3"}} {
		r.setControlPlane(kubeadmKind, "{machineTemplate: {spec: "+ref(template)+"}}")
		assert.Equal(t, want, offered(), template)
		r.requireIgnored("")
	}
	r.setControlPlane(rke2Kind, "{machineTemplate: "+ref("none")+"}")
	assert.Empty(t, offered())
	r.requireIgnored("none of the zones has the VM size Standard_B2s")
}

func TestWorkersUnderAHostedControlPlaneAreNotTakenForAKS(t *testing.T) {
	r := newRig(t, allSpecs()["AKS with a network"])
	r.setControlPlane(hostedKind, "")
	r.requireReady()
	status := r.object().Status
	assert.Equal(t, nodeNSGID, status.Network.NodeSubnet.SecurityGroupID)
	assert.Len(t, status.FailureDomains, 3)
	assert.NotContains(t, r.existing(), "networksecuritygroups/prod-control-plane")

	r.putVM("lost")
	r.putServiceBalancers()
	r.later()
	assert.Equal(t, lostVM, r.leftovers())

	cluster := &clusterv1.Cluster{}
	require.NoError(t, r.Client.Get(t.Context(), key, cluster))
	cluster.Finalizers = nil
	require.NoError(t, r.Client.Update(t.Context(), cluster))
	require.NoError(t, r.Client.Delete(t.Context(), cluster))
	r.delete()
	r.requireGone()
}

func TestARunningHostedClusterGetsItsSecurityGroupOnlyWhenAsked(t *testing.T) {
	r := newRig(t, allSpecs()["AKS with a network"])
	r.requireReady()
	r.writes()
	r.setControlPlane(hostedKind, "")
	r.requireReady()
	assert.Empty(t, r.writes())
	assert.Len(t, r.object().Status.FailureDomains, 3)

	for _, rules := range [][]infrav1.SecurityRule{{{Name: "web", Priority: 200, Sources: []string{"*"}}}, nil} {
		r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.Network.Managed.NodeSubnet.SecurityRules = rules })
		r.requireReady()
		assert.Equal(t, nodeNSGID, r.object().Status.Network.NodeSubnet.SecurityGroupID)
	}
	r.delete()
	r.requireGone()
}

func TestAnExternallyManagedClusterIsNeverWritten(t *testing.T) {
	for name, mark := range map[string]func(*metav1.ObjectMeta, string, string){"annotation": metav1.SetMetaDataAnnotation, "label": metav1.SetMetaDataLabel} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, broughtSpec())
			r.editMeta(func(meta *metav1.ObjectMeta) { mark(meta, clusterv1.ManagedByAnnotation, "terraform") })
			before := r.object()
			r.settle()
			assert.Equal(t, before, r.object())

			acct, err := r.Accounts.For(t.Context(), key.Namespace, key.Name)
			require.NoError(t, err)
			assert.Equal(t, hubID+"/subnets/Workers", acct.CapstanCluster.Status.Network.NodeSubnet.ID)
			assert.Equal(t, hubID+"/subnets/Workers", acct.CapstanCluster.Status.Network.ControlPlaneSubnet.ID)
			assert.Empty(t, r.requests(false))
		})
	}
}

func TestAClusterThatWasHandedOverLeavesAzureAsItIs(t *testing.T) {
	r := newRig(t, publicSpec())
	r.requireReady()
	r.editMeta(func(meta *metav1.ObjectMeta) {
		metav1.SetMetaDataAnnotation(meta, clusterv1.ManagedByAnnotation, "terraform")
	})
	r.delete()
	r.requireGone(publicResources...)
}
