# An AKS cluster for production: an uptime SLA, three zones, autoscaling, Entra ID and a fixed egress address.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: CapstanCluster
    name: "${CLUSTER_NAME}"
  controlPlaneRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AKSControlPlane
    name: "${CLUSTER_NAME}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanCluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  identityRef:
    name: "${CAPSTAN_IDENTITY}"
  subscriptionID: "${AZURE_SUBSCRIPTION_ID}"
  location: "${AZURE_LOCATION}"
  resourceGroup: "${AZURE_RESOURCE_GROUP:=${CLUSTER_NAME}}"
  network:
    managed:
      cidrBlock: "${AZURE_NETWORK_CIDR:=10.1.0.0/16}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlane
metadata:
  name: "${CLUSTER_NAME}"
spec:
  version: "${KUBERNETES_VERSION}"
  tier: Standard
  network:
    plugin: azure
    pluginMode: overlay
    dataplane: cilium
    podCIDR: 192.168.0.0/16
    # AKS's default, 10.0.0.0/16, is often the range of a neighbouring network.
    serviceCIDR: 172.20.0.0/16
  apiServer:
    authorizedIPRanges: ${AKS_AUTHORIZED_IP_RANGES:=[]}
  entraID:
    azureRBAC: true
    adminGroupIDs: ${AKS_ADMIN_GROUP_IDS:=[]}
  oidcIssuer: true
  workloadIdentity: true
  autoUpgrade:
    channel: patch
    nodeOSChannel: NodeImage
  maintenanceWindows:
    - {for: ClusterUpgrades, frequency: Weekly, dayOfWeek: Tuesday, startTime: "02:00", durationHours: 4}
    - {for: NodeOSUpgrades, frequency: Weekly, dayOfWeek: Wednesday, startTime: "02:00", durationHours: 4}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: "${CLUSTER_NAME}-system"
spec:
  clusterName: "${CLUSTER_NAME}"
  replicas: 3
  template:
    spec:
      clusterName: "${CLUSTER_NAME}"
      version: "${KUBERNETES_VERSION}"
      bootstrap:
        dataSecretName: ""
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AKSMachinePool
        name: "${CLUSTER_NAME}-system"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata:
  name: "${CLUSTER_NAME}-system"
spec:
  mode: System
  poolName: system
  templateRef:
    name: "${CLUSTER_NAME}-system"
  nodeTaints:
    - {key: CriticalAddonsOnly, value: "true", effect: NoSchedule}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-system"
spec:
  template:
    spec:
      vmSize: "${AZURE_NODE_MACHINE_TYPE:=Standard_D4s_v5}"
      zones: ${AZURE_ZONES:=["1", "2", "3"]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  # The autoscaler owns replicas.
  template:
    spec:
      clusterName: "${CLUSTER_NAME}"
      version: "${KUBERNETES_VERSION}"
      bootstrap:
        dataSecretName: ""
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AKSMachinePool
        name: "${CLUSTER_NAME}-workers"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  mode: User
  poolName: workers
  templateRef:
    name: "${CLUSTER_NAME}-workers"
  autoscaling:
    minCount: ${WORKER_MACHINE_COUNT}
    maxCount: ${AKS_MAX_WORKER_COUNT:=10}
  upgrade:
    maxSurge: 33%
  deletion:
    podDisruptionBudgets: Respect
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      vmSize: "${AZURE_NODE_MACHINE_TYPE:=Standard_D4s_v5}"
      zones: ${AZURE_ZONES:=["1", "2", "3"]}
