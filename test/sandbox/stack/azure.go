package stack

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/sandbox/envfile"
	"github.com/capstan-provider/capstan/test/sandbox/guests"
	"github.com/capstan-provider/capstan/test/sandbox/pki"
)

// azureVariables are all that a second sandbox needs in order to use the first one's Azure.
var azureVariables = []string{"SIM_URL", "SIM_CA", "SIM_TOKEN", "SIM_PROXY_URL", "AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"}

func (s *Sandbox) joinAzure() error {
	other, err := envfile.Read(s.options.AzureFrom)
	if err != nil {
		return err
	}
	for _, name := range azureVariables {
		s.Env[name] = other[name]
	}
	return nil
}

func (s *Sandbox) startAzure() error {
	o := s.options
	machines, err := guests.New(guests.Options{
		Dir: o.file(guestsDir), EtcdURL: s.Cluster.EtcdURL, Log: o.Log.WithName("guests"),
		APIServer: o.bin("kube-apiserver"), ControllerManager: o.bin("kube-controller-manager"), Scheduler: o.bin("kube-scheduler"),
		Intercept: o.InterceptGuests, ShareAPIServer: o.ShareAPIServer,
	})
	if err != nil {
		return err
	}
	s.onClose(machines.Close)

	o.Simulator.Guests = machines
	if s.Simulator, err = azuresim.Start(o.Simulator); err != nil {
		return err
	}
	s.onClose(s.Simulator.Close)
	for pattern, handler := range machines.Handlers() {
		s.Simulator.Handle(pattern, handler)
	}
	principal := azuresim.Principal{
		TenantID: "5a4db0c5-0000-4000-8000-000000000002", ClientID: "5a4db0c5-0000-4000-8000-000000000003", Secret: rand.Text(),
	}
	s.Simulator.SetPrincipal(principal)

	s.Env["SIM_URL"] = s.Simulator.URL
	s.Env["SIM_CA"] = o.file(simulatorCAFile)
	s.Env["SIM_TOKEN"] = s.Simulator.AdminToken
	s.Env["SIM_PROXY_URL"] = machines.ProxyURL()
	s.Env["AZURE_TENANT_ID"] = principal.TenantID
	s.Env["AZURE_CLIENT_ID"] = principal.ClientID
	s.Env["AZURE_CLIENT_SECRET"] = principal.Secret
	return pki.WriteFile(s.Env["SIM_CA"], s.Simulator.CAPEM)
}

const identityManifests = `apiVersion: v1
kind: Secret
metadata: {name: %[1]s, namespace: %[2]s}
stringData: {clientSecret: %[3]q}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanIdentity
metadata: {name: %[1]s}
spec:
  type: ClientSecret
  tenantID: %[4]q
  clientID: %[5]q
  secretRef: {name: %[1]s}
  allowedNamespaces: {selector: {}}
  cloud: {name: Custom, authorityHost: %[6]q, resourceManagerEndpoint: %[6]q, caBundle: %[7]q}
`

// createIdentity gives every namespace the simulator as a custom cloud.
func (s *Sandbox) createIdentity(ctx context.Context) error {
	ca, err := os.ReadFile(s.Env["SIM_CA"])
	if err != nil {
		return err
	}
	return s.Cluster.Create(ctx, fmt.Appendf(nil, identityManifests, identityName, capstanNamespace,
		s.Env["AZURE_CLIENT_SECRET"], s.Env["AZURE_TENANT_ID"], s.Env["AZURE_CLIENT_ID"],
		s.Env["SIM_URL"], base64.StdEncoding.EncodeToString(ca)))
}
