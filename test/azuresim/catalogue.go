package azuresim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type region struct {
	name         string
	faultDomains int
	zonal        bool
}

var regions = []region{
	{"eastus", 3, true}, {"eastus2", 3, true}, {"centralus", 3, true}, {"westus2", 3, true},
	{"westeurope", 3, true}, {"northeurope", 3, true}, {"swedencentral", 3, true},
	{"uksouth", 2, true}, {"southeastasia", 2, true}, {"australiaeast", 2, true},
	{"usgovvirginia", 2, true}, {"chinanorth3", 2, true},
	{"westus", 3, false}, {"northcentralus", 3, false}, {"westcentralus", 2, false},
}

func regionName(location string) string { return key(strings.ReplaceAll(location, " ", "")) }

func regionNamed(location string) *region {
	if i := slices.IndexFunc(regions, func(r region) bool { return r.name == regionName(location) }); i >= 0 {
		return &regions[i]
	}
	return nil
}

// zones are out of order, as Azure lists them.
func (r *region) zones() []string {
	if r.zonal {
		return []string{"2", "3", "1"}
	}
	return []string{}
}

func checkZones(location string, zones []string) *refusal {
	for _, zone := range zones {
		if supported := regionNamed(location).zones(); !slices.Contains(supported, zone) {
			return badRequest("AvailabilityZoneNotSupported", "Zone '%s' is not supported in '%s'. The supported zones are '%s'.", zone, location, strings.Join(supported, ","))
		}
	}
	return nil
}

// size is a VM size.
type size struct {
	name                  string
	cores, memoryGB, gpus int
	// localDiskGB is the room for an ephemeral OS disk.
	localDiskGB                   int
	arm, standardDisks, burstable bool
	// partitionsGPUs is NVIDIA's multi-instance GPU.
	partitionsGPUs bool
	// generation2 sizes boot no image of generation 1.
	generation2 bool
}

var sizes = func() []size {
	all := []size{
		{name: "Standard_B2s", cores: 2, memoryGB: 4, localDiskGB: 30, burstable: true},
		{name: "Standard_B2ms", cores: 2, memoryGB: 8, localDiskGB: 30, burstable: true},
		{name: "Standard_B4ms", cores: 4, memoryGB: 16, localDiskGB: 32, burstable: true},
		{name: "Standard_DS2_v2", cores: 2, memoryGB: 7, localDiskGB: 86},
		{name: "Standard_DS3_v2", cores: 4, memoryGB: 14, localDiskGB: 172},
		{name: "Standard_NC6s_v3", cores: 6, memoryGB: 112, localDiskGB: 736, gpus: 1},
		{name: "Standard_NC24ads_A100_v4", cores: 24, memoryGB: 220, localDiskGB: 958, gpus: 1, partitionsGPUs: true, generation2: true},
		{name: "Standard_NC4as_T4_v3", cores: 4, memoryGB: 28, localDiskGB: 176, gpus: 1},
	}
	// Each family is given by its member with two cores.
	for _, family := range []size{
		{name: "D%ds_v3", memoryGB: 8, localDiskGB: 50}, {name: "D%ds_v4", memoryGB: 8},
		{name: "D%ds_v5", memoryGB: 8}, {name: "D%das_v5", memoryGB: 8},
		{name: "D%dds_v4", memoryGB: 8, localDiskGB: 75}, {name: "D%dds_v5", memoryGB: 8, localDiskGB: 75},
		{name: "D%dads_v5", memoryGB: 8, localDiskGB: 75}, {name: "D%d_v3", memoryGB: 8, standardDisks: true},
		{name: "E%ds_v3", memoryGB: 16, localDiskGB: 50}, {name: "E%ds_v5", memoryGB: 16},
		{name: "E%dds_v5", memoryGB: 16, localDiskGB: 75}, {name: "F%ds_v2", memoryGB: 4, localDiskGB: 32},
		{name: "D%dps_v5", memoryGB: 8, arm: true}, {name: "D%dpds_v5", memoryGB: 8, localDiskGB: 75, arm: true},
		{name: "D%ds_v6", memoryGB: 8, generation2: true}, {name: "D%das_v6", memoryGB: 8, generation2: true},
		{name: "D%dds_v6", memoryGB: 8, localDiskGB: 110, generation2: true}, {name: "E%ds_v6", memoryGB: 16, generation2: true},
	} {
		for _, cores := range []int{2, 4, 8, 16, 32} {
			member := family
			member.name, member.cores = "Standard_"+fmt.Sprintf(family.name, cores), cores
			member.memoryGB, member.localDiskGB = family.memoryGB*cores/2, family.localDiskGB*cores/2
			all = append(all, member)
		}
	}
	return all
}()

func sizeNamed(name string) *size {
	if i := slices.IndexFunc(sizes, func(s size) bool { return strings.EqualFold(s.name, name) }); i >= 0 {
		return &sizes[i]
	}
	return nil
}

func (s *size) maxDataDisks() int { return min(32, 2*s.cores) }

// generations are as recorded in pkg/fake/zz_generated.sku.southcentralus.go of Azure/karpenter-provider-azure.
func (s *size) generations() string {
	if s.arm || s.generation2 {
		return "V2"
	}
	return "V1,V2"
}

func (s *size) capabilities() map[string]string {
	spell := map[bool]string{true: "True", false: "False"}
	capabilities := map[string]string{
		"vCPUs": strconv.Itoa(s.cores), "vCPUsAvailable": strconv.Itoa(s.cores), "MemoryGB": strconv.Itoa(s.memoryGB),
		"MaxDataDiskCount": strconv.Itoa(s.maxDataDisks()), "MaxResourceVolumeMB": strconv.Itoa(s.localDiskGB << 10),
		"CpuArchitectureType": "x64", "HyperVGenerations": s.generations(), "EncryptionAtHostSupported": spell[true],
		"PremiumIO": spell[!s.standardDisks], "EphemeralOSDiskSupported": spell[s.localDiskGB > 0],
		"AcceleratedNetworkingEnabled": spell[!s.burstable], "LowPriorityCapable": spell[!s.burstable],
	}
	if s.arm {
		capabilities["CpuArchitectureType"], capabilities["TrustedLaunchDisabled"] = "Arm64", spell[true]
	}
	if s.gpus > 0 {
		capabilities["GPUs"] = strconv.Itoa(s.gpus)
	}
	return capabilities
}

func (c *call) listSKUs() response {
	filter, refused := c.parseFilter("location")
	if refused != nil {
		return refused
	}
	var skus []document
	for _, r := range regions {
		if filter["location"] != "" && regionName(filter["location"]) != r.name {
			continue
		}
		skus = append(skus,
			describeSKU("availabilitySets", "Classic", r.name, nil, map[string]string{"MaximumPlatformFaultDomainCount": "3"}),
			describeSKU("availabilitySets", "Aligned", r.name, nil, map[string]string{"MaximumPlatformFaultDomainCount": strconv.Itoa(r.faultDomains)}))
		for _, s := range sizes {
			sku := describeSKU("virtualMachines", s.name, r.name, r.zones(), s.capabilities())
			sku["family"], sku["restrictions"] = quotaFamily(s.name), c.restrictions(s.name, r)
			skus = append(skus, sku)
		}
	}
	return valueList(skus)
}

func describeSKU(resourceType, name, location string, zones []string, capabilities map[string]string) document {
	var list []document
	for capability, value := range capabilities {
		list = append(list, document{"name": capability, "value": value})
	}
	return document{
		"resourceType": resourceType, "name": name, "locations": []string{location}, "capabilities": list, "restrictions": []string{},
		"locationInfo": []document{{"location": location, "zones": append([]string{}, zones...)}},
	}
}
