package managers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/sandbox/process"
)

// startTimeout is generous because tests run on machines with far more work than cores.
const startTimeout = 5 * time.Minute

// Manager is one provider's manager. Its methods may be called concurrently, and take turns.
type Manager struct {
	provider Provider
	options  Options
	client   kubernetes.Interface
	dir      string
	exited   func()

	webhookPort, healthPort, diagnosticsPort int

	mu sync.Mutex
	// deployment is the one that pod was prepared for.
	deployment *appsv1.Deployment
	pod        pod
	process    *process.Process
	stopped    bool
	kubeconfig string
	crashes    int
}

// Status describes a manager.
type Status struct {
	// PID is zero when the manager is not running.
	PID    int      `json:"pid"`
	Image  string   `json:"image"`
	Binary string   `json:"binary"`
	Args   []string `json:"args"`
	// Crashes counts the times that it ended without being told to.
	Crashes int `json:"crashes"`
}

func newManager(provider Provider, options Options, exited func()) (*Manager, error) {
	m := &Manager{
		provider: provider, options: options, client: options.Cluster.Client, exited: exited,
		dir: filepath.Join(options.StateDir, provider.Name),
	}
	if err := process.FreePorts(&m.webhookPort, &m.healthPort, &m.diagnosticsPort); err != nil {
		return nil, err
	}
	serving, err := options.Cluster.CA.Server()
	if err != nil {
		return nil, err
	}
	_, _, err = serving.Write(m.certDir(), "tls")
	return m, err
}

// certDir is where controller-runtime looks for the metrics certificate when TMPDIR is m.dir.
func (m *Manager) certDir() string {
	return filepath.Join(m.dir, "k8s-metrics-server", "serving-certs")
}

// Kubeconfig is the file with the credentials of the manager's ServiceAccount.
func (m *Manager) Kubeconfig() string { return filepath.Join(m.dir, "kubeconfig") }

// DiagnosticsURL is where the manager serves metrics and profiles to authorized callers.
func (m *Manager) DiagnosticsURL() string { return "https://" + process.Address(m.diagnosticsPort) }

// Status reports on the manager once no start is under way.
func (m *Manager) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	status := Status{Image: m.pod.image, Binary: m.binary(), Args: m.pod.args, Crashes: m.crashes}
	if m.process != nil && m.process.Err() == nil {
		status.PID = m.process.PID()
	}
	return status
}

// Stop kills the manager with SIGKILL, and keeps it down until Start or Restart.
func (m *Manager) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stopped = true
	m.kill()
}

// Start undoes Stop, and returns when the manager is ready and leads.
func (m *Manager) Start(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.resume(ctx)
}

// Restart is Stop and Start in one turn. A kubeconfig, if given, is the one that the manager uses from now on.
func (m *Manager) Restart(ctx context.Context, kubeconfig string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kubeconfig = cmp.Or(kubeconfig, m.kubeconfig)
	m.kill()
	return m.resume(ctx)
}

func (m *Manager) resume(ctx context.Context) error {
	m.stopped = false
	if err := m.syncLocked(ctx); err != nil {
		return err
	}
	if m.process == nil {
		return fmt.Errorf("%s has no Deployment with replicas: install it with clusterctl init, or scale it up", m.provider.Label)
	}
	return nil
}

func (m *Manager) kill() {
	m.process.Kill()
	m.process = nil
}

func (m *Manager) sync(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.syncLocked(ctx)
}

func (m *Manager) selector() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: providerLabel + "=" + m.provider.Label}
}

func (m *Manager) syncLocked(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if m.process != nil && m.process.Err() != nil {
		m.crashes++
		m.options.Log.Error(m.process.Err(), "A manager crashed", "manager", m.provider.Name)
		m.process = nil
	}
	deployments, err := m.client.AppsV1().Deployments(metav1.NamespaceAll).List(ctx, m.selector())
	if err != nil {
		return err
	}
	if len(deployments.Items) == 0 {
		m.kill()
		return nil
	}
	deployment := &deployments.Items[0]
	if m.stopped || ptr.Deref(deployment.Spec.Replicas, 1) == 0 {
		m.kill()
		return m.report(ctx, deployment, 0)
	}

	if err := m.routeAdmission(ctx); err != nil {
		return err
	}
	if m.deployment == nil || m.deployment.UID != deployment.UID ||
		!equality.Semantic.DeepEqual(m.deployment.Spec.Template, deployment.Spec.Template) {
		m.kill()
		if err := m.routeConversion(ctx); err != nil {
			return err
		}
		if m.pod, err = m.prepare(ctx, deployment); err != nil {
			return err
		}
		m.deployment = deployment
	}
	if m.process == nil {
		if err := m.launch(ctx); err != nil {
			return err
		}
	}
	return m.report(ctx, deployment, 1)
}

func (m *Manager) binary() string { return cmp.Or(m.provider.Images[m.pod.image], m.provider.Binary) }

func (m *Manager) launch(ctx context.Context) error {
	// The last holder is dead, so there is no reason to wait for its lease to run out.
	leases := m.client.CoordinationV1().Leases(m.deployment.Namespace)
	if err := leases.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		return err
	}
	args := slices.Concat(m.pod.args, []string{
		"--kubeconfig=" + cmp.Or(m.kubeconfig, m.Kubeconfig()),
		"--webhook-port=" + strconv.Itoa(m.webhookPort),
		"--webhook-cert-dir=" + m.certDir(),
		"--health-addr=" + process.Address(m.healthPort),
		"--diagnostics-address=" + process.Address(m.diagnosticsPort),
	}, m.provider.ExtraArgs)
	env := slices.Concat(m.pod.env, []string{"TMPDIR=" + m.dir})
	if proxy := m.options.ProxyURL; proxy != "" {
		env = append(env, "HTTPS_PROXY="+proxy, "HTTP_PROXY="+proxy, "NO_PROXY=", "no_proxy=")
	}
	p, err := process.Start(process.Spec{
		Name: m.provider.Name, Path: m.binary(), Args: args, Env: env,
		LogFile: filepath.Join(m.options.LogDir, m.provider.Name+".log"),
	})
	if err != nil {
		return err
	}
	go func() {
		<-p.Done()
		m.exited()
	}()

	serving := process.HTTPOK(http.DefaultClient, "http://"+process.Address(m.healthPort)+"/readyz")
	elects := slices.Contains(args, "--leader-elect") && !slices.Contains(args, "--leader-elect=false")
	err = p.WaitReady(ctx, func(ctx context.Context) error {
		if err := serving(ctx); err != nil || !elects {
			return err
		}
		held, err := leases.List(ctx, metav1.ListOptions{})
		if err == nil && len(held.Items) == 0 {
			return errors.New("it has not taken its lease")
		}
		return err
	})
	if err != nil {
		p.Kill()
		return err
	}
	m.process = p
	return nil
}

// report writes the Deployment's status, which clusterctl waits on when it installs and upgrades.
func (m *Manager) report(ctx context.Context, deployment *appsv1.Deployment, replicas int32) error {
	if deployment.Status.ObservedGeneration == deployment.Generation && deployment.Status.Replicas == replicas {
		return nil
	}
	available := corev1.ConditionFalse
	if replicas > 0 {
		available = corev1.ConditionTrue
	}
	updated := deployment.DeepCopy()
	updated.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation,
		Replicas:           replicas, UpdatedReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
		Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: available, Reason: "LocalProcess"}},
	}
	updated.ResourceVersion = "" // The status is ours alone, so a concurrent change of the spec is no conflict.
	_, err := m.client.AppsV1().Deployments(deployment.Namespace).UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return client.IgnoreNotFound(err)
}
