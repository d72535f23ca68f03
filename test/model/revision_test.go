//go:build e2e

package model

import (
	"fmt"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

// workers ends the name of the MachinePool under test.
const workers = "-workers"

// kind is a kind of pool.
type kind struct {
	name, flavor, pool, template string
	// modes are the values of an AKS pool's mode, or of a set's placement.
	modes []string
}

var (
	aks   = &kind{"aks", "aks", "AKSMachinePool", "AKSMachineTemplate", []string{"User", "System"}}
	set   = &kind{"set", "machineset", infrav1.CapstanMachineSetKind, "CapstanMachineTemplate", []string{"AvailabilitySet", "Zones"}}
	kinds = []*kind{aks, set}
)

// policy is a spec.deletion.
type policy string

const (
	respect     policy = "podDisruptionBudgets: Respect"
	ignore      policy = "podDisruptionBudgets: Ignore"
	ignoreSoon  policy = "podDisruptionBudgets: IgnoreAfter, ignoreAfterSeconds: 3"
	ignoreLater policy = "podDisruptionBudgets: IgnoreAfter, ignoreAfterSeconds: 7200"
)

// overrides reports whether the policy can override a budget before a run ends.
func (p policy) overrides() bool { return p == ignore || p == ignoreSoon }

const (
	maxReplicas = 4
	// newestPatch is the last patch of Kubernetes 1.34 that the simulator has.
	newestPatch = 3
)

var (
	sizes = []string{"Standard_D2s_v5", "Standard_D4s_v5", "Standard_D8s_v5"}
	// maxSurges are the values of an AKS pool's replacement.maxSurge. The first leaves it out, and a run's first edit takes the second.
	maxSurges = []string{"", "1", "50%"}
	// poolNames are the poolName of each name that the pool can have. A rename may keep it or change it.
	poolNames = map[string]string{"-a": "workers", "-b": "workers", "-c": "fresh"}
)

// revision is what Git holds for the pool at one commit.
type revision struct {
	// name ends the name of the AKSMachinePool or CapstanMachineSet.
	name string
	// unpruned is an earlier name whose object the commit leaves in place.
	unpruned   string
	replicas   int
	size       string
	noTemplate bool
	patch      int
	mode       string
	policy     policy
	autoscaled bool
	maxSurge   string
}

func version(patch int) string { return fmt.Sprintf("v1.34.%d", patch) }

// fewest is the smallest size that the pool can have.
func (r revision) fewest() int {
	if r.mode == "System" {
		return 1
	}
	return 0
}

func (r revision) String() string {
	text := fmt.Sprintf("pool%s replicas=%d %s %s %s {%s}", r.name, r.replicas, r.size, version(r.patch), r.mode, r.policy)
	if r.autoscaled {
		text += " autoscaled"
	}
	if r.maxSurge != "" {
		text += " maxSurge=" + r.maxSurge
	}
	if r.noTemplate {
		text += " without its template"
	}
	if r.unpruned != "" {
		text += " beside pool" + r.unpruned
	}
	return text
}

// manifest has the template first and the MachinePool last.
func (r revision) manifest(w *harness.World, k *kind) harness.Manifest {
	template := "$NAME-" + strings.ToLower(strings.Split(r.size, "_")[1])
	replicas, settings := fmt.Sprintf("replicas: %d", r.replicas), fmt.Sprintf("placement: %s, fallback: {vmSizes: [%s]}", r.mode, spareSize)
	bootstrap := "configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: $NAME-workers}"
	if k == aks {
		settings, bootstrap = fmt.Sprintf("mode: %s, poolName: %s", r.mode, poolNames[r.name]), `dataSecretName: ""`
	}
	if r.autoscaled {
		replicas, settings = "", fmt.Sprintf("%s, autoscaling: {minCount: 1, maxCount: %d}", settings, maxReplicas)
	}
	if r.maxSurge != "" {
		settings += ", replacement: {maxSurge: " + r.maxSurge + "}"
	}
	manifest := w.Parse(fmt.Sprintf(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: %[1]s
metadata: {name: %[2]s}
spec: {template: {spec: {vmSize: %[3]s}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: $NAME-workers}
spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: %[4]s
metadata: {name: $NAME%[5]s}
spec: {templateRef: {name: %[2]s}, deletion: {%[6]s}, %[7]s}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: $NAME-workers}
spec:
  clusterName: $NAME
  %[8]s
  template:
    spec:
      clusterName: $NAME
      version: %[9]s
      bootstrap: {%[10]s}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: %[4]s, name: $NAME%[5]s}
`, k.template, template, r.size, k.pool, r.name, r.policy, settings, replicas, version(r.patch), bootstrap))
	if k == aks {
		manifest = manifest.Without("KubeadmConfig", "")
	}
	if r.noTemplate {
		manifest = manifest.Without(k.template, "")
	}
	return manifest
}
