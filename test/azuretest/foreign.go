package azuretest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// Put is a request that makes a resource.
type Put struct{ ID, Body string }

// ForeignCluster returns the requests by which something other than Capstan makes an AKS cluster, with settings
// that a seed picks. The group exists, and what the cluster is given is made in it too.
func ForeignCluster(seed uint64, groupID, name string) []Put {
	random := rand.New(rand.NewPCG(seed, 15))
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	some := func(base string, patches ...string) string {
		for _, patch := range patches {
			if random.IntN(3) == 0 {
				base = merge(base, patch)
			}
		}
		return base
	}
	id, network := groupID+"/providers/Microsoft.ContainerService/managedClusters/"+name, groupID+"/providers/Microsoft.Network/virtualNetworks/given"
	identity := groupID + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
	subnet := oneOf(`{}`, `{"vnetSubnetID": "`+network+`/subnets/nodes"}`)
	pool := func(base string) string {
		return some(merge(base, subnet),
			`{"availabilityZones": ["3", "1"]}`, `{"osSKU": "AzureLinux"}`, `{"osDiskSizeGB": 64, "osDiskType": "Managed"}`, `{"maxPods": 60}`,
			`{"enableAutoScaling": true, "minCount": 1, "maxCount": 4}`, `{"enableEncryptionAtHost": true}`, `{"enableFIPS": true}`,
			`{"tags": {"Cost Center": "7", "on": "yes"}}`, `{"nodeLabels": {"example.com/tier": "1.10", "empty": ""}}`,
			`{"kubeletConfig": {"cpuManagerPolicy": "static", "cpuCfsQuota": false, "imageGcHighThreshold": 70, "allowedUnsafeSysctls": ["net.*", "kernel.msg*"]}}`,
			`{"linuxOSConfig": {"sysctls": {"vmMaxMapCount": 262144, "netIpv4TcpTwReuse": false}, "transparentHugePageEnabled": "madvise"}}`,
			`{"securityProfile": {"enableVTPM": true, "enableSecureBoot": true}}`, `{"upgradeSettings": {"drainTimeoutInMinutes": 15, "nodeSoakDurationInMinutes": 2}}`)
	}
	properties := some(`{"kubernetesVersion": "1.34.2", "dnsPrefix": "`+oneOf("old", "shop-dns")+`", "agentPoolProfiles": [`+
		pool(`{"name": "system", "mode": "System", "count": 1, "vmSize": "Standard_D4ds_v5"}`)+`], "networkProfile": `+
		oneOf(`{}`, `{"networkPlugin": "kubenet", "networkPolicy": "calico"}`, `{"networkPlugin": "azure"}`,
			`{"networkPlugin": "azure", "networkPluginMode": "overlay", "networkDataplane": "cilium", "podCidr": "192.168.0.0/16"}`)+`}`,
		`{"networkProfile": {"serviceCidr": "172.20.0.0/16", "dnsServiceIP": "172.20.0.53"}}`,
		`{"networkProfile": {"loadBalancerProfile": {"managedOutboundIPs": {"count": 2}, "idleTimeoutInMinutes": 10}}}`,
		oneOf(`{"oidcIssuerProfile": {"enabled": false}}`, `{"oidcIssuerProfile": {"enabled": true}, "securityProfile": {"workloadIdentity": {"enabled": true}}}`),
		`{"apiServerAccessProfile": {"authorizedIPRanges": ["198.51.100.0/24", "`+oneOf("203.0.113.7", "203.0.113.7/32")+`"]}}`,
		`{"aadProfile": {"managed": true, "enableAzureRBAC": true, "adminGroupObjectIDs": ["11111111-2222-4333-8444-555555555555"]}}`,
		`{"autoUpgradeProfile": {"upgradeChannel": "patch", "nodeOSUpgradeChannel": "SecurityPatch"}}`,
		`{"addonProfiles": {"azurepolicy": {"enabled": true}, "azureKeyvaultSecretsProvider": {"enabled": true, "config": {"enableSecretRotation": "true"}}}}`,
		`{"autoScalerProfile": {"expander": "`+oneOf("least-waste", "priority,random")+`", "max-empty-bulk-delete": "5", "balance-similar-node-groups": "true", "ignore-daemonsets-utilization": true}}`,
		`{"storageProfile": {"fileCSIDriver": {"enabled": false}, "blobCSIDriver": {"enabled": true}}}`,
		`{"securityProfile": {"imageCleaner": {"enabled": true, "intervalHours": 48}}}`, `{"workloadAutoScalerProfile": {"keda": {"enabled": true}}}`)
	cluster := some(`{"location": "westeurope", "identity": {"type": "SystemAssigned"}, "properties": `+properties+`}`,
		`{"sku": {"name": "Base", "tier": "Standard"}}`, `{"tags": {"team": "payments", "note": "a: b # c", "0755": "1e3"}}`,
		`{"identity": {"type": "UserAssigned", "userAssignedIdentities": {"`+identity+`cluster": {}}}, "properties": {"identityProfile": `+
			oneOf(`{}`, `{"kubeletidentity": {"resourceId": "`+identity+`kubelet"}}`)+`}}`)

	puts := []Put{
		{network, `{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["10.9.0.0/16"]}, "subnets": [{"name": "nodes", "properties": {"addressPrefix": "10.9.0.0/20"}}]}}`},
		{id, cluster},
	}
	for n := range random.IntN(3) {
		user := some(pool(fmt.Sprintf(`{"mode": "User", "count": %d, "vmSize": %q}`, 1+random.IntN(2), oneOf("Standard_D2s_v5", "Standard_E4ds_v5"))),
			`{"nodeTaints": ["dedicated=batch:NoSchedule", "bare:NoExecute"]}`, `{"enableNodePublicIP": true}`,
			oneOf(`{"scaleSetPriority": "Spot", "spotMaxPrice": 0.05}`, `{"upgradeSettings": {"maxSurge": "33%"}}`, `{"upgradeSettings": {"maxSurge": "0", "maxUnavailable": "1"}}`))
		puts = append(puts, Put{fmt.Sprint(id, "/agentPools/user", n), `{"properties": ` + user + `}`})
	}
	for _, window := range []string{"aksManagedAutoUpgradeSchedule", "aksManagedNodeOSUpgradeSchedule"} {
		if random.IntN(2) == 0 {
			puts = append(puts, Put{id + "/maintenanceConfigurations/" + window, `{"properties": {"maintenanceWindow": ` + some(`{"durationHours": 4, "startTime": "01:30", "schedule": `+
				oneOf(`{"daily": {"intervalDays": 2}}`, `{"weekly": {"intervalWeeks": 1, "dayOfWeek": "Sunday"}}`, `{"absoluteMonthly": {"intervalMonths": 3, "dayOfMonth": 9}}`,
					`{"relativeMonthly": {"intervalMonths": 1, "dayOfWeek": "Friday", "weekIndex": "Last"}}`)+`}`,
				`{"utcOffset": "+05:30"}`, `{"notAllowedDates": [{"start": "2030-12-20", "end": "2031-01-03"}]}`) + `}}`})
		}
	}
	return puts
}

func merge(base, patch string) string {
	merged, err := jsonpatch.MergePatch([]byte(base), []byte(patch))
	if err != nil {
		panic(fmt.Errorf("merging %s: %w", patch, err))
	}
	return string(merged)
}

// particular is what differs between any two clusters, and what Capstan adds.
var particular = regexp.MustCompile(`(?i)^/(id|name)$|/value/[^/]+/id$|/(eTag|fqdn|azurePortalFQDN|resourceUID|issuerURL|tenantId|principalId|clientId|objectId|nodeResourceGroup|` +
	`effectiveOutboundIPs/.*|startDate|nodeImageVersion|tags/capstan-.*|nodeLabels/capstan\..*)$`)

// Settings returns Azure's answer as its leaves, by path, so that those of two clusters can be compared. It leaves
// out the order of lists, what is off or empty, and what is in the node group.
func Settings(answer []byte) map[string]string {
	settings := map[string]string{}
	var walk func(path string, raw json.RawMessage)
	walk = func(path string, raw json.RawMessage) {
		var (
			object map[string]json.RawMessage
			list   []json.RawMessage
		)
		switch text := strings.Replace(string(raw), "=:", ":", 1); {
		case json.Unmarshal(raw, &object) == nil:
			for key, child := range object {
				walk(path+"/"+key, child)
			}
		case json.Unmarshal(raw, &list) == nil:
			for _, item := range list {
				var named struct{ Name string }
				if json.Unmarshal(item, &named); named.Name == "" { //nolint:errcheck // An item may be no object.
					named.Name = strings.Replace(string(item), "=:", ":", 1)
				}
				walk(path+"/"+named.Name, item)
			}
		case particular.MatchString(path), strings.Contains(strings.ToLower(text), "/mc_"), slices.Contains([]string{"false", "0", `""`, `"none"`}, text):
		default:
			settings[path] = text
		}
	}
	walk("", answer)
	return settings
}
