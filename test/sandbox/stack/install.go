package stack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/hack/release/repository"
	"github.com/capstan-provider/capstan/test/sandbox/pki"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

type providerEntry struct {
	Name string `json:"name"`
	Type string `json:"type"`
	URL  string `json:"url"`
}

// writeRepository returns the directory of the version of Capstan to install.
func (o Options) writeRepository(ctx context.Context) (string, error) {
	if o.Release != "" {
		if !exists(filepath.Join(o.Release, repository.ComponentsFile)) {
			return "", fmt.Errorf("%s has no %s: name a directory such as out/%s/v0.1.0", o.Release, repository.ComponentsFile, repository.Label)
		}
		return o.Release, nil
	}
	version, err := repository.DevelopmentVersion(o.Source)
	if err != nil {
		return "", err
	}
	root := o.file(repositoryDir)
	release := repository.Release{Source: o.Source, Kustomize: o.bin("kustomize"), Version: version}
	return repository.Dir(root, version), release.Write(ctx, root)
}

// writeClusterctlConfig names a local repository for every provider, so that clusterctl calls nothing outside.
func (o Options) writeClusterctlConfig(ctx context.Context) error {
	capstan, err := o.writeRepository(ctx)
	if err != nil {
		return err
	}
	fileURL := func(path ...string) string { return (&url.URL{Scheme: "file", Path: filepath.Join(path...)}).String() }
	providers := []providerEntry{{"capstan", "InfrastructureProvider", fileURL(capstan, repository.ComponentsFile)}}
	stock := o.bin("capi-repository")
	for _, provider := range []struct{ name, kind, pattern string }{
		{"cluster-api", "CoreProvider", "cluster-api/*/core-components.yaml"},
		{"kubeadm", "BootstrapProvider", "bootstrap-kubeadm/*/bootstrap-components.yaml"},
		{"kubeadm", "ControlPlaneProvider", "control-plane-kubeadm/*/control-plane-components.yaml"},
	} {
		found, err := fs.Glob(os.DirFS(stock), provider.pattern)
		if err != nil || len(found) != 1 {
			return fmt.Errorf("%s must hold one %s: run `make build`", stock, provider.pattern)
		}
		providers = append(providers, providerEntry{provider.name, provider.kind, fileURL(stock, found[0])})
	}

	sources, err := yaml.Marshal(struct {
		Providers       []providerEntry   `json:"providers"`
		CertManager     map[string]string `json:"cert-manager"`
		OverridesFolder string            `json:"overridesFolder"`
	}{providers, map[string]string{"externallyProvisioned": "true"}, o.file(stateDir + "/overrides")})
	if err != nil {
		return err
	}
	variables, err := yaml.Marshal(o.variables())
	if err != nil {
		return err
	}
	return pki.WriteFile(o.file(clusterctlConfig), append(sources, variables...))
}

// install runs clusterctl init. With cert-manager's CRDs in place, clusterctl takes it to be installed.
func (s *Sandbox) install(ctx context.Context) error {
	o := s.options
	steps, ctx := errgroup.WithContext(ctx)
	if o.GatewayAPI {
		steps.Go(func() error {
			if err := s.Cluster.CreateFrom(ctx, o.bin("gateway-api-crds")); err != nil {
				return err
			}
			return s.Cluster.Create(ctx, []byte("apiVersion: v1\nkind: Namespace\nmetadata: {name: "+gatewayNamespace+"}"))
		})
	}
	steps.Go(func() error { return s.checkCRDs(ctx) })
	steps.Go(func() error {
		if err := s.Cluster.CreateFrom(ctx, o.bin("cert-manager-crds")); err != nil {
			return err
		}
		return s.clusterctl(ctx, "init")
	})
	return steps.Wait()
}

// checkCRDs reports at once every CRD of the checkout that the API server refuses.
// clusterctl would retry the first of them for minutes.
func (s *Sandbox) checkCRDs(ctx context.Context) error {
	if s.options.Release != "" {
		return nil
	}
	return s.Cluster.CreateFrom(ctx, filepath.Join(s.options.Source, "config", "crd", "bases"), client.DryRunAll)
}

// Reinstall renders the checkout again and replaces the installed Capstan with it. Objects and CRDs stay.
func (s *Sandbox) Reinstall(ctx context.Context) error {
	s.reinstalling.Lock()
	defer s.reinstalling.Unlock()
	if err := process.Poll(ctx, s.probeNamespaceGone); err != nil {
		return err
	}
	if err := errors.Join(s.options.writeClusterctlConfig(ctx), s.checkCRDs(ctx)); err != nil {
		return err
	}
	// The delete fails if an earlier attempt left nothing installed. That matters only if init fails too.
	deleteErr := s.clusterctl(ctx, "delete")
	if err := s.clusterctl(ctx, "init"); err != nil {
		return errors.Join(deleteErr, err)
	}
	return s.Capstan.Start(ctx)
}

// probeNamespaceGone passes once the namespace in which the last clusterctl init tried cert-manager is gone.
// An init that finds it terminating takes it for made, and then fails to fill it until it times out.
func (s *Sandbox) probeNamespaceGone(ctx context.Context) error {
	namespace, err := s.Cluster.Client.CoreV1().Namespaces().Get(ctx, "cert-manager-test", metav1.GetOptions{})
	if err == nil && !namespace.DeletionTimestamp.IsZero() {
		return fmt.Errorf("namespace %s is still terminating", namespace.Name)
	}
	return client.IgnoreNotFound(err)
}

func (s *Sandbox) clusterctl(ctx context.Context, command string) error {
	o := s.options
	p, err := process.Start(process.Spec{
		Name: "clusterctl " + command, Path: o.bin("clusterctl"), LogFile: o.file(logsDir + "/clusterctl.log"),
		Args: []string{command, "--infrastructure=capstan", "--config=" + o.file(clusterctlConfig), "--kubeconfig=" + o.file(kubeconfigFile)},
		Env:  s.clusterctlEnv(),
	})
	if err != nil {
		return err
	}
	return p.Wait(ctx)
}

// clusterctlEnv repeats the variables, because clusterctl prefers the environment to its
// configuration, and the caller's environment may be that of another sandbox.
func (s *Sandbox) clusterctlEnv() []string {
	env := []string{"GOPROXY=off", "GOGC=400"}
	for name, value := range s.Env {
		env = append(env, name+"="+value)
	}
	return env
}
