apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlane
metadata:
  annotations:
    capstan.cluster.x-k8s.io/applied-fields: '{"/sku/tier":"","/tags/capstan-cluster":""}'
    capstan.cluster.x-k8s.io/managed-cluster: created
  creationTimestamp: "2026-12-25T08:00:54Z"
  finalizers:
  - capstan.cluster.x-k8s.io/akscontrolplane
  generation: 6
  labels:
    cluster.x-k8s.io/cluster-name: aks-power-kwg6
  name: aks-power-kwg6
  namespace: aks-power-kwg6
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    name: aks-power-kwg6
    uid: f8df78cc-954b-4c02-9a12-2c05a719f592
  resourceVersion: "19177"
  uid: 637d82dc-b60c-4b47-b8bc-288293cdf66c
spec:
  controlPlaneEndpoint:
    host: 127.0.0.1
    port: 38755
  powerState: Stopped
  tier: Standard
  version: 1.33.2
status:
  conditions:
  - lastTransitionTime: "2026-12-25T08:01:08Z"
    message: ""
    observedGeneration: 5
    reason: Available
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T08:01:39Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T08:01:08Z"
    message: It holds AKS's admin certificate
    observedGeneration: 5
    reason: Available
    status: "True"
    type: KubeconfigReady
  - lastTransitionTime: "2026-12-25T08:00:54Z"
    message: ""
    observedGeneration: 5
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T08:00:54Z"
    message: ""
    observedGeneration: 5
    reason: NotDeleting
    status: "False"
    type: Deleting
  externalManagedControlPlane: true
  id: /subscriptions/65807dc0-aa39-4241-a5d6-22b0c021962e/resourcegroups/aks-power-kwg6/providers/Microsoft.ContainerService/managedClusters/aks-power-kwg6
  identities:
  - name: cluster
    principalID: f3436c94-cf32-4cc2-af7c-c60ed3e55024
  - clientID: 36a7f24c-2ee4-5a3f-b6bf-52cc66dd9269
    name: kubelet
    principalID: 3c127118-3055-5f26-96f9-8a7a4f9790ea
  initialization:
    controlPlaneInitialized: true
  nodeResourceGroup: MC_aks-power-kwg6_aks-power-kwg6_westeurope
  observedGeneration: 5
  powerState: Running
  provisioningState: Succeeded
  versions:
  - version: v1.33.6
