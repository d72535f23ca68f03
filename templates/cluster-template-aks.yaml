# An AKS cluster with a System pool and a User pool.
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
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlane
metadata:
  name: "${CLUSTER_NAME}"
spec:
  version: "${KUBERNETES_VERSION}"
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: "${CLUSTER_NAME}-system"
spec:
  clusterName: "${CLUSTER_NAME}"
  replicas: 1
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
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-system"
spec:
  template:
    spec:
      vmSize: "${AZURE_NODE_MACHINE_TYPE:=Standard_D4s_v5}"
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  replicas: ${WORKER_MACHINE_COUNT}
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
