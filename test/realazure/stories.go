package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/story"
)

const identityName = "test-azure"

type chapter struct {
	title string
	tell  func(group, *story.Story)
}

var chapters = []chapter{{"An AKS cluster's whole life", aksLife}, {"A cluster of VMs, as far as Azure's resources go", vmResources}}

// startSandbox runs a management cluster whose Capstan has the group's identity, and keeps to Azure's rate limits.
func (g group) startSandbox(ctx context.Context, dir string) (*harness.Sandbox, error) {
	sandbox, err := harness.Start(dir, "--without-azure", "--gateway-api=false",
		"--set", "CAPSTAN_POLL_INTERVAL="+g.poll.String(), "--set", "CAPSTAN_SYNC_PERIOD=1m",
		"--set", "CAPSTAN_AZURE_RATE_FACTOR=1", "--set", "CAPSTAN_LEFTOVER_SCAN_PERIOD=1h")
	if err != nil {
		return nil, err
	}
	sandbox.ResourceManager, sandbox.HTTP, sandbox.Env["AZURE_CLIENT_SECRET"] = g.Endpoint(), &http.Client{Transport: g.client}, g.secret
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "capstan-system", Name: identityName}, StringData: map[string]string{"clientSecret": g.secret}}
	if err := sandbox.Client.Create(ctx, secret); err != nil {
		return sandbox, err
	}
	cloud := ""
	if g.custom() {
		cloud = fmt.Sprintf(`cloud: {name: Custom, authorityHost: %q, resourceManagerEndpoint: %q, caBundle: %q},`,
			g.authority, g.resourceManager, base64.StdEncoding.EncodeToString(g.ca))
	}
	// The limits keep Capstan inside the group.
	_, err = sandbox.Run(fmt.Sprintf(`---
{apiVersion: %s, kind: CapstanIdentity, metadata: {name: %[2]s}, spec: {
  type: ClientSecret, tenantID: %[3]q, clientID: %[4]q, secretRef: {name: %[2]s}, %[5]s
  allowedNamespaces: {names: [default]}, allowedSubscriptions: [%[6]q], allowedResourceGroups: [%[7]q]}}`,
		infrav1.GroupVersion, identityName, g.tenant, g.clientID, cloud, g.subscription, g.name), "kubectl", "apply", "-f", "-")
	return sandbox, err
}

func (g group) tell(ctx context.Context, sandbox *harness.Sandbox, c chapter, started time.Time) outcome {
	s := story.New(started)
	s.Print = func(text string) {
		// An interrupt fails whatever step it meets, which is no news.
		if ctx.Err() == nil {
			story.Show(text)
		}
	}
	// The harness takes a cluster's name for that of its group.
	s.World = &harness.World{Sandbox: sandbox, T: s.Script, Ctx: ctx, Name: g.name, Namespace: metav1.NamespaceDefault, Subscription: g.subscription}
	if s.Run(func() { c.tell(g, s) }) {
		return outcome{title: c.title}
	}
	s.Run(func() {
		if ctx.Err() != nil {
			return
		}
		story.Show(s.Report())
		// The next chapter needs the name and the quota.
		s.Kubectl("", "delete", "cluster", g.name, "--ignore-not-found", "--wait=false")
		s.WaitNoObjects()
	})
	return outcome{c.title, s.Step}
}

func (g group) apply(s *story.Story, flavor string, workers int, variables ...string) {
	s.Apply(s.Generate(flavor, workers, append(variables, "CAPSTAN_IDENTITY="+identityName, "AZURE_LOCATION="+g.location, "AZURE_RESOURCE_GROUP="+g.name,
		"AZURE_NODE_MACHINE_TYPE="+g.size, "AZURE_CONTROL_PLANE_MACHINE_TYPE="+g.size)...))
}

func aksLife(g group, s *story.Story) {
	s.Say("Applying the aks flavor.")
	g.apply(s, "aks", 3, "KUBERNETES_VERSION="+g.aksVersion)
	story.AKSLife(s)
}

// vmResources waits for no Node, since that takes a cloud provider with a role, and a CNI.
func vmResources(g group, s *story.Story) {
	s.Say("Making an identity for the control plane, and applying the machineset flavor.")
	a := &asker{group: g, ctx: s.Ctx}
	identity := g.resource("ManagedIdentity/userAssignedIdentities/control-plane")
	a.put(identity, fmt.Sprintf(`{"location": %q}`, g.location))
	require.NoError(s, a.err)
	g.apply(s, "machineset", 0, "KUBERNETES_VERSION="+g.vmVersion, "AZURE_CONTROL_PLANE_IDENTITY_ID="+identity)
	owned := func() (types []string) {
		for _, resource := range a.list(g.id() + "/resources") {
			if name := field(resource, "name"); strings.HasPrefix(strings.ToLower(name), g.name) {
				types = append(types, strings.ToLower(path.Base(field(resource, "type"))))
			}
		}
		require.NoError(s, a.err)
		return types
	}

	s.Say("Waiting for the network, the load balancer and the first control plane VM.")
	s.WaitReady("CapstanCluster", "")
	s.Until("a CapstanMachine", func() bool { return len(harness.List[infrav1.CapstanMachineList](s.World).Items) > 0 })
	s.WaitReady("CapstanMachine", harness.List[infrav1.CapstanMachineList](s.World).Items[0].Name)
	s.Until("Azure to list them", func() bool {
		return sets.New(owned()...).HasAll("virtualnetworks", "natgateways", "loadbalancers", "networkinterfaces", "virtualmachines", "disks")
	})
	story.Show(s.Kubectl("", "get", "capstanclusters,capstanmachines"))

	s.Say("Deleting the Cluster. All that it made goes, and the group and the identity stay.")
	s.Delete("Cluster", "")
	s.WaitNoObjects()
	s.Until("Azure to list none of them", func() bool { return len(owned()) == 0 })
	require.NotEmpty(s, s.Field(identity, "name"))
}
