// Package harness drives a sandbox from outside, as a user would. The end-to-end tests, the demo and the benchmark share it.
package harness

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/sandbox/envfile"
)

// Sandbox is a running sandbox.
type Sandbox struct {
	Dir string
	// Env is the content of Dir/env.
	Env map[string]string
	// Client is an administrator of the management cluster.
	Client client.WithWatch
	// ResourceManager is the simulator's URL, and HTTP trusts it. In a sandbox without one, the caller sets both.
	ResourceManager string
	HTTP            *http.Client

	restarts restarts
	process  *exec.Cmd
	exited   chan struct{}
}

// Root is the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Bin is the path of a program that make build provides.
func Bin(name string) string { return filepath.Join(Root(), "bin", name) }

// Start runs bin/sandbox up in dir, which it empties first, and returns when the sandbox is ready.
func Start(dir string, args ...string) (*Sandbox, error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return nil, err
	}
	output, err := os.Create(dir + ".log")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	process := exec.Command(Bin("sandbox"), append([]string{"up", "--dir", dir}, args...)...)
	process.Stdout, process.Stderr = output, output
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if err := process.Start(); err != nil {
		return nil, fmt.Errorf("starting the sandbox (has make build run?): %w", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	for {
		select {
		case <-exited:
			log, _ := os.ReadFile(output.Name())
			return nil, fmt.Errorf("the sandbox did not start:\n%s", log)
		case <-time.After(100 * time.Millisecond):
		}
		if sandbox, err := Attach(dir); !errors.Is(err, os.ErrNotExist) {
			if err == nil {
				sandbox.process, sandbox.exited = process, exited
			}
			return sandbox, err
		}
	}
}

// Attach connects to a sandbox that is already running.
func Attach(dir string) (*Sandbox, error) {
	ctrllog.SetLogger(logr.Discard())
	env, err := envfile.Read(dir)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := os.ReadFile(env["KUBECONFIG"])
	if err != nil {
		return nil, err
	}
	sandbox := &Sandbox{Dir: dir, Env: env, ResourceManager: env["SIM_URL"]}
	if sandbox.Client, err = NewClient(kubeconfig); err != nil {
		return nil, err
	}
	if !sandbox.Simulated() {
		return sandbox, nil
	}
	ca, err := os.ReadFile(env["SIM_CA"])
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	sandbox.HTTP = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return sandbox, nil
}

// Simulated reports whether the sandbox has the simulator, and with it the control endpoints.
func (s *Sandbox) Simulated() bool { return s.Env["SIM_URL"] != "" }

// Stop ends a sandbox that Start began, and waits for all its processes. Its logs stay.
func (s *Sandbox) Stop() {
	if s.process != nil {
		_ = s.process.Process.Signal(syscall.SIGTERM)
		<-s.exited
	}
}

// NewClient returns an uncached client that knows the kinds of Kubernetes, Cluster API, Gateway API and Capstan.
func NewClient(kubeconfig []byte) (client.WithWatch, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	scheme := k8sruntime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), clusterv1.AddToScheme(scheme), gatewayv1.Install(scheme), infrav1.AddToScheme(scheme)))
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

// Command prepares a program of bin/ with the sandbox's environment, and then the NAME=value pairs given.
func (s *Sandbox) Command(ctx context.Context, variables []string, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, Bin(program), args...)
	command.Env = os.Environ()
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	command.Env = append(command.Env, variables...)
	return command
}

// Run runs a program of bin/ and returns all that it printed. An error holds that too.
func (s *Sandbox) Run(stdin, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	command := s.Command(ctx, nil, program, args...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return string(output), err
}

// ManagerLog is all that Capstan has logged, across restarts.
func (s *Sandbox) ManagerLog() string {
	log, err := os.ReadFile(filepath.Join(s.Dir, "logs", "manager.log"))
	utilruntime.Must(err)
	return string(log)
}

// FaultsInManagerLog finds what no test may cause, whatever it was about: a panic, a data race,
// a request that the shipped RBAC refuses, or a secret.
func (s *Sandbox) FaultsInManagerLog() []string {
	signs := []string{
		"Observed a panic", "DATA RACE", `User \"system:serviceaccount:capstan-system`, `User "system:serviceaccount:capstan-system`,
		s.Env["AZURE_CLIENT_SECRET"], "PRIVATE KEY",
	}
	var faults []string
	for line := range strings.Lines(s.ManagerLog()) {
		for _, sign := range signs {
			if strings.Contains(line, sign) {
				faults = append(faults, line)
			}
		}
	}
	return faults
}
