apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlane
metadata:
  annotations:
    capstan.cluster.x-k8s.io/applied-fields: '{"/properties/oidcIssuerProfile/enabled":"","/sku/tier":"","/tags/capstan-cluster":""}'
    capstan.cluster.x-k8s.io/managed-cluster: created
  creationTimestamp: "2026-12-25T08:01:56Z"
  finalizers:
  - capstan.cluster.x-k8s.io/akscontrolplane
  generation: 5
  labels:
    cluster.x-k8s.io/cluster-name: aks-life-srgn
  name: aks-life-srgn
  namespace: aks-life-srgn
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    name: aks-life-srgn
    uid: 844dbe37-a7ad-4eb9-bf7e-211058824dd2
  resourceVersion: "22007"
  uid: 76c8d720-0672-490b-9f7d-2eca14f9cf58
spec:
  controlPlaneEndpoint:
    host: 127.0.0.1
    port: 32895
  dnsPrefix: other
  oidcIssuer: true
  tier: Standard
  version: v1.34.2
status:
  conditions:
  - lastTransitionTime: "2026-12-25T08:02:09Z"
    message: ""
    observedGeneration: 4
    reason: Available
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T08:02:46Z"
    message: 'spec.patch: properties.workloadAutoScalerProfile.keda.enable is not
      a field of AKS API 2025-02-01: check its spelling and letter case'
    observedGeneration: 4
    reason: ClusterPatchInvalid
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T08:02:09Z"
    message: It holds AKS's admin certificate
    observedGeneration: 4
    reason: Available
    status: "True"
    type: KubeconfigReady
  - lastTransitionTime: "2026-12-25T08:01:56Z"
    message: ""
    observedGeneration: 4
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T08:01:56Z"
    message: ""
    observedGeneration: 4
    reason: NotDeleting
    status: "False"
    type: Deleting
  externalManagedControlPlane: true
  id: /subscriptions/41a71ff7-436f-4acd-9ac7-841357a0a872/resourcegroups/aks-life-srgn/providers/Microsoft.ContainerService/managedClusters/aks-life-srgn
  identities:
  - name: cluster
    principalID: 1e361ff9-8123-49f5-bc24-6ba7b05e6752
  - clientID: 23f97bf2-abda-5dc7-bb0c-00eff4287caa
    name: kubelet
    principalID: 2261394b-fc66-5274-b3fc-5047060de7a8
  initialization:
    controlPlaneInitialized: true
  nodeResourceGroup: MC_aks-life-srgn_aks-life-srgn_westeurope
  observedGeneration: 4
  oidcIssuerURL: https://westeurope.oic.prod-aks.invalid/bab57b63-4aa7-56ff-a1a5-f6a91e37563e/
  powerState: Running
  provisioningState: Succeeded
  versions:
  - version: v1.34.2
