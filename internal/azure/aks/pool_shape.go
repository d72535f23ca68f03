package aks

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

// ShapeHash identifies a shape by what it asks of Azure: letter case, the order of zones and spelt-out
// defaults make no difference. Pools carry it as a tag, so a change in the result would replace them all.
func ShapeHash(shape infrav1.AKSMachineShape) (string, error) {
	want, err := shapeSettings(shape)
	if err != nil {
		return "", err
	}
	var canonical strings.Builder
	for _, pointer := range want.values.Pointers() {
		value := strings.ToLower(string(want.values[pointer]))
		offByDefault := value == "false" && strings.HasPrefix(pointer, "/properties/enable")
		if !offByDefault && value != `"linux"` {
			fmt.Fprintf(&canonical, "%s=%s\n", pointer, value)
		}
	}
	return azure.Hash(canonical.String()), nil
}

// IsWindows reports whether a shape's nodes run Windows.
func IsWindows(shape infrav1.AKSMachineShape) bool {
	return shape.OSType == string(armcontainerservice.OSTypeWindows)
}

func shapeSettings(shape infrav1.AKSMachineShape) (settings, error) {
	properties := poolProperties{
		VMSize:                 &shape.VMSize,
		AvailabilityZones:      texts(slices.Sorted(slices.Values(shape.Zones))),
		OSType:                 text[armcontainerservice.OSType](shape.OSType),
		OSSKU:                  text[armcontainerservice.OSSKU](shape.OSSKU),
		OSDiskSizeGB:           shape.OSDisk.SizeGB,
		OSDiskType:             text[armcontainerservice.OSDiskType](shape.OSDisk.Type),
		VnetSubnetID:           text[string](shape.SubnetID),
		PodSubnetID:            text[string](shape.PodSubnetID),
		MaxPods:                shape.MaxPods,
		KubeletConfig:          kubeletConfig(shape.Kubelet),
		EnableEncryptionAtHost: shape.EncryptionAtHost,
		EnableFIPS:             shape.FIPS,
		EnableUltraSSD:         shape.UltraSSD,
		EnableNodePublicIP:     shape.NodePublicIP,
	}
	if err := setSpot(&properties, shape.Spot); err != nil {
		return settings{}, err
	}
	want, err := settingsOf(armcontainerservice.AgentPool{Properties: &properties}, mergepatch.Raw(shape.Patch), maxPoolPatchBytes, refusedInShapePatch())
	if err != nil {
		return settings{}, fmt.Errorf("in the machine shape, %w", err)
	}
	return want, nil
}

// setSpot leaves Azure's defaults out, so that spelling one out does not change the shape.
func setSpot(properties *poolProperties, spot *infrav1.AKSSpot) error {
	if spot == nil {
		return nil
	}
	properties.ScaleSetPriority = new(armcontainerservice.ScaleSetPrioritySpot)
	if spot.EvictionPolicy != string(armcontainerservice.ScaleSetEvictionPolicyDelete) {
		properties.ScaleSetEvictionPolicy = text[armcontainerservice.ScaleSetEvictionPolicy](spot.EvictionPolicy)
	}
	if spot.MaxPrice == "" || spot.MaxPrice == "-1" {
		return nil
	}
	price, err := strconv.ParseFloat(spot.MaxPrice, 32)
	if err != nil {
		return fmt.Errorf("spot.maxPrice must be a number: %w", err)
	}
	properties.SpotMaxPrice = new(float32(price))
	return nil
}

func kubeletConfig(kubelet *infrav1.AKSKubelet) *armcontainerservice.KubeletConfig {
	if kubelet == nil {
		return nil
	}
	return &armcontainerservice.KubeletConfig{
		AllowedUnsafeSysctls:  texts(slices.Sorted(slices.Values(kubelet.AllowedUnsafeSysctls))),
		CPUManagerPolicy:      text[string](kubelet.CPUManagerPolicy),
		CPUCfsQuota:           kubelet.CPUCFSQuota,
		CPUCfsQuotaPeriod:     text[string](kubelet.CPUCFSQuotaPeriod),
		ImageGcHighThreshold:  kubelet.ImageGCHighThreshold,
		ImageGcLowThreshold:   kubelet.ImageGCLowThreshold,
		TopologyManagerPolicy: text[string](kubelet.TopologyManagerPolicy),
		FailSwapOn:            kubelet.FailSwapOn,
		ContainerLogMaxSizeMB: kubelet.ContainerLogMaxSizeMB,
		ContainerLogMaxFiles:  kubelet.ContainerLogMaxFiles,
		PodMaxPids:            kubelet.PodMaxPids,
	}
}

func refusedInAnyPoolPatch() map[string]string {
	refused := map[string]string{"/id": "Azure sets it", "/type": "Azure sets it", "/name": "set poolName"}
	refusePoolFields(refused, "set the MachinePool's replicas", "count")
	refusePoolFields(refused, "set the MachinePool's version", "orchestratorVersion", "currentOrchestratorVersion")
	refusePoolFields(refused, "set autoscaling", "enableAutoScaling", "minCount", "maxCount")
	refusePoolFields(refused, "set minimumNodeImageVersion", "nodeImageVersion")
	refusePoolFields(refused, "set mode", "mode")
	refusePoolFields(refused, "set nodeTaints", "nodeTaints")
	refusePoolFields(refused, "set nodeLabels", "nodeLabels")
	refusePoolFields(refused, "set the MachinePool's replicas to 0, or stop the cluster", "powerState")
	refusePoolFields(refused, "Azure sets it", "provisioningState", "eTag", "status", "localDNSProfile/state")
	refusePoolFields(refused, "Capstan manages no pool of the type VirtualMachines", "virtualMachinesProfile", "virtualMachineNodesStatus")
	refusePoolFields(refused, "Capstan manages no pool of the mode Gateway", "gatewayProfile")
	refusePoolFields(refused, "the machine shape has a field for it",
		"vmSize", "availabilityZones", "osType", "scaleSetPriority", "vnetSubnetID", "podSubnetID")
	return refused
}

func refusedInShapePatch() map[string]string {
	refused := refusedInAnyPoolPatch()
	refusePoolFields(refused, "it changes in place, so set it on the AKSMachinePool", "tags", "upgradeSettings", "scaleDownMode")
	return refused
}

func refusedInPoolPatch() map[string]string {
	refused := map[string]string{}
	refusePoolFields(refused, "Azure fixes it at creation, so set it in the machine shape or in that shape's patch",
		"capacityReservationGroupID", "creationData", "enableEncryptionAtHost", "enableNodePublicIP", "enableUltraSSD",
		"gpuInstanceProfile", "gpuProfile", "hostGroupID", "kubeletConfig", "kubeletDiskType", "linuxOSConfig", "maxPods",
		"messageOfTheDay", "nodePublicIPPrefixID", "osDiskSizeGB", "osDiskType", "podIPAllocationMode", "proximityPlacementGroupID",
		"scaleSetEvictionPolicy", "spotMaxPrice", "type", "workloadRuntime", "osSKU", "enableFIPS")
	maps.Copy(refused, refusedInAnyPoolPatch())
	return refused
}

func refusePoolFields(refused map[string]string, fix string, names ...string) {
	for _, name := range names {
		refused["/properties/"+name] = fix
	}
}
