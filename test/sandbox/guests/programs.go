package guests

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/capstan-provider/capstan/test/sandbox/pki"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

// A sandbox runs many control planes on few cores, so each leaves out what no drain or rollout needs.
var (
	unusedAPIs = []string{
		"admissionregistration.k8s.io/v1", "autoscaling/v1", "autoscaling/v2", "certificates.k8s.io/v1",
		"flowcontrol.apiserver.k8s.io/v1", "node.k8s.io/v1",
	}
	unusedAdmission = []string{
		"CertificateApproval", "CertificateSigning", "CertificateSubjectRestriction", "DefaultIngressClass",
		"DefaultStorageClass", "LimitRanger", "MutatingAdmissionPolicy", "MutatingAdmissionWebhook", "PodSecurity",
		"ResourceQuota", "RuntimeClass", "ServiceAccount", "ValidatingAdmissionPolicy", "ValidatingAdmissionWebhook",
		// Its taint is lifted by the node lifecycle controller, which would need heartbeats.
		"TaintNodesByCondition",
	}
	controllers = []string{
		"daemonset", "deployment", "disruption", "garbagecollector", "job", "namespace", "podgc", "replicaset", "statefulset",
	}
)

func (c *cluster) file(name string) string { return filepath.Join(c.dir, name) }

func (c *cluster) writeFiles() error {
	serving, err := c.ca.Server(c.names...)
	if err != nil {
		return err
	}
	signingKey, err := pki.NewKey()
	if err != nil {
		return err
	}
	_, _, err = serving.Write(c.dir, "apiserver")
	return errors.Join(err,
		pki.WriteFile(c.file("ca.crt"), c.ca.CertPEM),
		pki.WriteFile(c.file("sa.key"), signingKey),
		c.admin.WriteKubeconfig(c.file("admin.kubeconfig")),
		pki.Access{Server: c.tokenWebhook}.WriteKubeconfig(c.file("webhook.kubeconfig")),
	)
}

func (c *cluster) program(name, path string, args ...string) process.Spec {
	return process.Spec{
		Name: name, Path: path, Args: append(args, "--profiling=false"),
		Env:     []string{"GOGC=300", "GOMAXPROCS=2"},
		LogFile: c.file(name + ".log"),
	}
}

func (c *cluster) apiServerSpec() process.Spec {
	spec := c.program("kube-apiserver", c.options.APIServer,
		"--etcd-servers="+c.options.EtcdURL,
		"--etcd-prefix="+c.etcdPrefix,
		"--etcd-compaction-interval=0",
		"--etcd-count-metric-poll-period=0",
		"--etcd-db-metric-poll-interval=0",
		// Without the cache, each watch of each sharing cluster would decode every Node.
		"--watch-cache="+strconv.FormatBool(c.id == sharedID),
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--secure-port="+strconv.Itoa(c.port),
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=127.96.0.0/16",
		"--kubelet-preferred-address-types=InternalIP",
		"--tls-cert-file="+c.file("apiserver.crt"),
		"--tls-private-key-file="+c.file("apiserver.key"),
		"--client-ca-file="+c.file("ca.crt"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+c.file("sa.key"),
		"--service-account-signing-key-file="+c.file("sa.key"),
		"--authorization-mode=AlwaysAllow",
		"--anonymous-auth=false",
		"--allow-privileged",
		"--enable-priority-and-fairness=false",
		"--feature-gates=APIServerIdentity=false",
		"--runtime-config="+strings.Join(unusedAPIs, "=false,")+"=false",
		"--disable-admission-plugins="+strings.Join(unusedAdmission, ","),
	)
	if c.tokenWebhook != "" {
		spec.Args = append(spec.Args,
			"--authentication-token-webhook-config-file="+c.file("webhook.kubeconfig"),
			"--authentication-token-webhook-version=v1",
			"--authentication-token-webhook-cache-ttl=1s",
		)
	}
	return spec
}

// runControllersOnDemand runs the controller manager and the scheduler from the moment that they have work.
// Many clusters never get a workload.
func (c *cluster) runControllersOnDemand(ctx context.Context) {
	if !c.awaitWorkload(ctx) {
		return
	}
	common := []string{
		"--kubeconfig=" + c.file("admin.kubeconfig"), "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=200", "--kube-api-burst=400",
	}
	for _, spec := range []process.Spec{
		c.program("kube-controller-manager", c.options.ControllerManager,
			append([]string{"--controllers=" + strings.Join(controllers, ",")}, common...)...),
		c.program("kube-scheduler", c.options.Scheduler, common...),
	} {
		started, err := process.Start(spec)
		if err != nil {
			c.log.Error(err, "Workloads will not run in this cluster")
			return
		}
		defer started.Kill()
	}
	<-ctx.Done()
}

// awaitWorkload reports false if ctx ends first.
func (c *cluster) awaitWorkload(ctx context.Context) bool {
	watching, found := context.WithCancel(ctx)
	defer found()
	notice := func(object any) {
		switch object := object.(type) {
		case *corev1.Pod:
			if object.Spec.NodeName != "" {
				return
			}
		case *corev1.Namespace:
			if object.DeletionTimestamp == nil {
				return
			}
		}
		found()
	}
	factory := informers.NewSharedInformerFactory(c.client, 0)
	apps := factory.Apps().V1()
	for _, informer := range []cache.SharedIndexInformer{
		apps.DaemonSets().Informer(), apps.Deployments().Informer(), apps.ReplicaSets().Informer(), apps.StatefulSets().Informer(),
		factory.Batch().V1().Jobs().Informer(), factory.Policy().V1().PodDisruptionBudgets().Informer(),
		factory.Core().V1().Pods().Informer(), factory.Core().V1().Namespaces().Informer(),
	} {
		onChange(informer, notice)
	}
	factory.Start(watching.Done())
	<-watching.Done()
	factory.Shutdown()
	return ctx.Err() == nil
}

// onChange calls handle with each object that is added, updated or deleted.
func onChange(informer cache.SharedIndexInformer, handle func(object any)) {
	// Adding a handler fails only on an informer that has stopped.
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    handle,
		UpdateFunc: func(_, object any) { handle(object) },
		DeleteFunc: handle,
	})
}
