apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSBootstrapConfig
metadata:
  annotations:
    cluster.x-k8s.io/cloned-from-groupkind: AKSBootstrapConfigTemplate.infrastructure.cluster.x-k8s.io
    cluster.x-k8s.io/cloned-from-name: capstan-aks
  creationTimestamp: "2026-12-25T07:59:53Z"
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: aks-class-wxqg
    topology.cluster.x-k8s.io/owned: ""
    topology.cluster.x-k8s.io/pool-name: system
  name: aks-class-wxqg-system-5c87d
  namespace: aks-class-wxqg
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    name: aks-class-wxqg
    uid: 9754e5df-c8d5-4e84-a00b-ba3e4ad423ef
  resourceVersion: "15139"
  uid: 654262e7-ddcd-4640-a11d-c073aa97b4ae
spec: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-25T07:59:53Z"
    message: ""
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:59:53Z"
    message: ""
    observedGeneration: 1
    reason: NotPaused
    status: "False"
    type: Paused
  dataSecretName: ""
  initialization:
    dataSecretCreated: true
  observedGeneration: 1
