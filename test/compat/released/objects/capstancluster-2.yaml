apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanCluster
metadata:
  annotations:
    capstan.cluster.x-k8s.io/applied-cluster-tags: '["site"]'
    capstan.cluster.x-k8s.io/azure-reached: "true"
  creationTimestamp: "2026-12-25T08:01:16Z"
  finalizers:
  - capstan.cluster.x-k8s.io/capstancluster
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: aks-orphan-qwxz
  name: aks-orphan-qwxz
  namespace: aks-orphan-qwxz
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    name: aks-orphan-qwxz
    uid: 21451bb1-6e48-4849-94a4-9fd9f6cbb5b5
  resourceVersion: "18237"
  uid: e1c4a42a-88d9-43b8-a1ee-d6a9c8a5d9c4
spec:
  deletion:
    azureResources: Orphan
  identityRef:
    name: sandbox
  location: westeurope
  resourceGroup: aks-orphan-qwxz
  subscriptionID: a314ea1f-11f1-4d1e-afd9-48163851a02f
  tags:
    site: x
status:
  conditions:
  - lastTransitionTime: "2026-12-25T08:01:16Z"
    message: Waiting for a Cluster whose infrastructureRef names this CapstanCluster
    observedGeneration: 1
    reason: WaitingForCluster
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T08:01:16Z"
    message: ""
    observedGeneration: 1
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T08:01:16Z"
    message: ""
    observedGeneration: 1
    reason: NotDeleting
    status: "False"
    type: Deleting
  observedGeneration: 1
