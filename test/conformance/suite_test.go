//go:build e2e

// Package conformance runs Cluster API's own end-to-end specs, unmodified, in a sandbox.
// Run it with make test-conformance. See docs/outside-programs.md.
package conformance

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	"sigs.k8s.io/cluster-api/test/e2e"
	"sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/cluster-api/test/framework/clusterctl"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

// The specs name an interval for each wait. A config that lacks it leaves the wait to these.
const (
	patience     = 5 * time.Minute
	pollInterval = time.Second
)

var (
	ctx       = context.Background()
	dir       = filepath.Join(harness.Root(), ".sandbox", "conformance")
	artifacts = dir + "-artifacts"

	config = &clusterctl.E2EConfig{
		Variables: map[string]string{
			e2e.KubernetesVersion: "v1.34.2", e2e.KubernetesVersionUpgradeFrom: "v1.33.5", e2e.KubernetesVersionUpgradeTo: "v1.34.2",
		},
		// NodeDrain insists on these.
		Intervals: map[string][]string{
			"node-drain/wait-machine-deleted":      {patience.String(), pollInterval.String()},
			"node-drain/wait-deployment-available": {patience.String(), pollInterval.String()},
		},
	}

	// started is set only in the process that runs the sandbox.
	started          *harness.Sandbox
	proxy            framework.ClusterProxy
	clusterctlConfig string
)

func TestConformance(t *testing.T) {
	gomega.RegisterFailHandler(ginkgo.Fail)
	gomega.SetDefaultEventuallyTimeout(patience)
	gomega.SetDefaultEventuallyPollingInterval(pollInterval)
	klog.SetLogger(ginkgo.GinkgoLogr)
	ginkgo.RunSpecs(t, "Cluster API's specs")
}

var _ = ginkgo.SynchronizedBeforeSuite(func() {
	var err error
	gomega.Expect(os.RemoveAll(artifacts)).To(gomega.Succeed())
	started, err = harness.Start(dir, "--gateway-api=false", "--set", "EXP_MACHINE_TAINT_PROPAGATION=true")
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	addFlavors(started)
}, func() {
	sandbox, err := harness.Attach(dir)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	// clusterctl and the specs prefer the environment to their configuration, and the caller's may name a real subscription.
	for name, value := range sandbox.Env {
		gomega.Expect(os.Setenv(name, value)).To(gomega.Succeed())
	}
	gomega.Expect(os.Unsetenv("AZURE_RESOURCE_GROUP")).To(gomega.Succeed())

	scheme := runtime.NewScheme()
	framework.TryAddDefaultSchemes(scheme)
	gomega.Expect(infrav1.AddToScheme(scheme)).To(gomega.Succeed())
	proxy, clusterctlConfig = framework.NewClusterProxy("sandbox", sandbox.Env["KUBECONFIG"], scheme), sandbox.Env["CLUSTERCTL_CONFIG"]
})

var _ = ginkgo.SynchronizedAfterSuite(func() {}, func() {
	if started == nil {
		return
	}
	defer started.Stop()
	azure := &harness.World{Sandbox: started, T: ginkgo.GinkgoT(), Ctx: ctx, Subscription: started.Env["AZURE_SUBSCRIPTION_ID"]}
	gomega.Expect(azure.Resources()).To(gomega.BeEmpty(), "left in Azure")
	gomega.Expect(started.FaultsInManagerLog()).To(gomega.BeEmpty())
})

// addFlavors puts the overlays in flavors/ beside the shipped flavors that they patch.
func addFlavors(sandbox *harness.Sandbox) {
	release, _ := filepath.Glob(filepath.Join(sandbox.Dir, "repository", "*", "*"))
	gomega.Expect(release).To(gomega.HaveLen(1))
	overlays, err := os.ReadDir("flavors")
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	for _, overlay := range overlays {
		_, err := sandbox.Run("", "kustomize", "build", "--load-restrictor=LoadRestrictionsNone", filepath.Join("flavors", overlay.Name()),
			"--output", filepath.Join(release[0], "cluster-template-"+overlay.Name()+".yaml"))
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
	}
}
