package aks

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

type poolOption = option[infrav1.AKSMachinePoolSpec]

const (
	inKubelet = "/properties/kubeletConfig/"
	inUpgrade = "/properties/upgradeSettings/"
)

// typedInPool is PoolSpec.settings and shapeSettings backwards.
var typedInPool = map[string]string{
	"/properties/tags/": "/tags/", "/properties/nodeLabels/": "/nodeLabels/",

	surgePointer: "/upgrade/maxSurge", unavailablePointer: "/upgrade/maxUnavailable",
	inUpgrade + "undrainableNodeBehavior":   "/upgrade/undrainableNodeBehavior",
	inUpgrade + "drainTimeoutInMinutes":     "/upgrade/drainTimeoutMinutes",
	inUpgrade + "nodeSoakDurationInMinutes": "/upgrade/nodeSoakMinutes",

	"/properties/availabilityZones": "/machine/zones", "/properties/osType": "/machine/osType", "/properties/osSKU": "/machine/osSKU",
	diskSizePointer: "/machine/osDisk/sizeGB", diskTypePointer: "/machine/osDisk/type", "/properties/maxPods": "/machine/maxPods",
	"/properties/vnetSubnetID": "/machine/subnetID", "/properties/podSubnetID": "/machine/podSubnetID",
	"/properties/enableEncryptionAtHost": "/machine/encryptionAtHost", "/properties/enableFIPS": "/machine/fips",
	"/properties/enableUltraSSD": "/machine/ultraSSD", "/properties/enableNodePublicIP": "/machine/nodePublicIP",
	"/properties/scaleSetEvictionPolicy": "/machine/spot/evictionPolicy",

	inKubelet + "allowedUnsafeSysctls": "/machine/kubelet/allowedUnsafeSysctls", inKubelet + "cpuManagerPolicy": "/machine/kubelet/cpuManagerPolicy",
	inKubelet + "cpuCfsQuota": "/machine/kubelet/cpuCFSQuota", inKubelet + "cpuCfsQuotaPeriod": "/machine/kubelet/cpuCFSQuotaPeriod",
	inKubelet + "imageGcHighThreshold": "/machine/kubelet/imageGCHighThreshold", inKubelet + "imageGcLowThreshold": "/machine/kubelet/imageGCLowThreshold",
	inKubelet + "topologyManagerPolicy": "/machine/kubelet/topologyManagerPolicy", inKubelet + "failSwapOn": "/machine/kubelet/failSwapOn",
	inKubelet + "containerLogMaxSizeMB": "/machine/kubelet/containerLogMaxSizeMB", inKubelet + "containerLogMaxFiles": "/machine/kubelet/containerLogMaxFiles",
	inKubelet + "podMaxPids": "/machine/kubelet/podMaxPids",
}

var (
	// notInPoolSpec is what Azure sets, and what the spec starts with or the MachinePool holds.
	notInPoolSpec = []string{
		"/properties/name", "/properties/eTag", "/properties/provisioningState", "/properties/powerState/*", "/properties/status/*", "/properties/status/*/*",
		"/properties/currentOrchestratorVersion", "/properties/nodeImageVersion", "/properties/localDNSProfile/state", "/properties/enableAutoScaling",
		modePointer, sizePointer, "/properties/nodeLabels/" + mergepatch.Escape(aksPrefix) + "*", "/properties/nodeLabels/" + mergepatch.Escape(infrav1.AKSPoolLabel),
	}
	// speltInPool are kept even at their usual values, since AKS chooses them by version, size and network.
	speltInPool = []string{"/properties/osSKU", diskSizePointer, diskTypePointer, "/properties/maxPods"}
)

func (e *Export) exportPool(pool Pool, profile json.RawMessage) {
	if kind := pool.Unsupported(); kind != "" {
		e.leaveOut(pool.Name, "the whole pool", "Capstan manages no pool of the "+kind)
		return
	}
	all := fields{}
	all.Add("/properties", profile)
	values := maps.Clone(all)
	maps.DeleteFunc(values, func(pointer string, value json.RawMessage) bool {
		return string(value) == null || mergepatch.Matches(pointer, notInPoolSpec...) ||
			(!slices.Contains(speltInPool, pointer) && PoolSpec{}.usualInPool(e.Cluster, all, pointer))
	})
	e.leaveOutSecrets(pool.Name, values)

	spec := infrav1.AKSMachinePoolSpec{
		Mode: infrav1.AKSPoolModeUser, PoolName: pool.Name, Autoscaling: pool.Autoscaling, Machine: &infrav1.AKSMachineShape{VMSize: pool.VMSize},
	}
	if pool.System {
		spec.Mode = infrav1.AKSPoolModeSystem
	}
	choose(&spec, slices.Concat(spotOptions(pool, values), typedOptions[infrav1.AKSMachinePoolSpec](values, typedInPool), taintOptions(pool, values)), values,
		func(spec infrav1.AKSMachinePoolSpec) bool { return e.accepts(&infrav1.AKSMachinePool{Spec: spec}) })
	slices.Sort(spec.Machine.Zones)
	spec.Patch = takePatch[armcontainerservice.AgentPool](values, refusedInPoolPatch())
	spec.Machine.Patch = takePatch[armcontainerservice.AgentPool](values, refusedInShapePatch())
	e.leaveOutRest(pool.Name, values)
	if IsWindows(*spec.Machine) && !slices.ContainsFunc(e.Pools, func(p ExportedPool) bool { return IsWindows(*p.Spec.Machine) }) {
		e.leaveOut("", "windowsProfile", "Azure never returns the administrator's password. A new cluster needs spec.windows for its Windows pools")
	}
	e.Pools = append(e.Pools, ExportedPool{Pool: pool, Spec: spec})
}

func spotOptions(pool Pool, values fields) []poolOption {
	const priority, price = "/properties/scaleSetPriority", "/properties/spotMaxPrice"
	if !spotPriority.holds(values[priority]) {
		return nil
	}
	options := []poolOption{moved[infrav1.AKSMachinePoolSpec](priority, "/machine/spot", json.RawMessage("{}"))}
	if values[price] != nil {
		dollars := strconv.FormatFloat(float64(value(pool.properties.SpotMaxPrice)), 'f', -1, 32)
		options = append(options, moved[infrav1.AKSMachinePoolSpec](price, "/machine/spot/maxPrice", json.RawMessage(strconv.Quote(dollars))))
	}
	return options
}

// taintOptions gives each taint a leaf in values, so that one which is refused gets named.
func taintOptions(pool Pool, values fields) []poolOption {
	var options []poolOption
	for _, text := range withoutAKSMarks(pool.properties).NodeTaints {
		pointer := taintsPointer + "/" + mergepatch.Escape(*text)
		values[pointer] = json.RawMessage("true")
		options = append(options, poolOption{covers: []string{pointer}, set: func(spec *infrav1.AKSMachinePoolSpec) error {
			spec.NodeTaints = append(spec.NodeTaints, parseTaint(*text))
			return nil
		}})
	}
	return options
}
