apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlane
metadata:
  annotations:
    capstan.cluster.x-k8s.io/applied-fields: '{"/properties/autoUpgradeProfile/upgradeChannel":"","/tags/capstan-cluster":""}'
    capstan.cluster.x-k8s.io/managed-cluster: created
  creationTimestamp: "2026-12-25T08:01:37Z"
  finalizers:
  - capstan.cluster.x-k8s.io/akscontrolplane
  generation: 4
  labels:
    cluster.x-k8s.io/cluster-name: aks-adopt-85zx
  name: aks-adopt-85zx
  namespace: aks-adopt-85zx
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    name: aks-adopt-85zx
    uid: f7896ee8-37b7-4f2e-a87b-39fa8aecbd45
  resourceVersion: "19291"
  uid: 0db95240-ed77-4066-b0f3-96f31c901f50
spec:
  autoUpgrade:
    channel: patch
  controlPlaneEndpoint:
    host: 127.0.0.1
    port: 38461
  entraID:
    azureRBAC: true
    disableLocalAccounts: true
  version: v1.34.2
status:
  conditions:
  - lastTransitionTime: "2026-12-25T08:01:39Z"
    message: ""
    observedGeneration: 3
    reason: Available
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T08:01:42Z"
    message: ""
    observedGeneration: 3
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T08:01:39Z"
    message: It holds AKS's admin certificate
    observedGeneration: 3
    reason: Available
    status: "True"
    type: KubeconfigReady
  - lastTransitionTime: "2026-12-25T08:01:37Z"
    message: ""
    observedGeneration: 3
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T08:01:37Z"
    message: ""
    observedGeneration: 3
    reason: NotDeleting
    status: "False"
    type: Deleting
  externalManagedControlPlane: true
  id: /subscriptions/1e812b90-c8f0-4e2f-8780-453cf0536d52/resourcegroups/aks-adopt-85zx/providers/Microsoft.ContainerService/managedClusters/aks-adopt-85zx
  identities:
  - name: cluster
    principalID: 29c06b47-50b8-4b01-9b0e-87eaa28fa0cc
  - clientID: b4466f1d-ba79-5584-8999-16df7e2e70a2
    name: kubelet
    principalID: c66d6887-c035-54dc-ad60-52542fde21b9
  initialization:
    controlPlaneInitialized: true
  nodeResourceGroup: MC_aks-adopt-85zx_aks-adopt-85zx_westeurope
  observedGeneration: 3
  powerState: Running
  provisioningState: Succeeded
  versions:
  - version: v1.34.2
