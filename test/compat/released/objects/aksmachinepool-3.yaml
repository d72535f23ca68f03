apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata:
  annotations:
    cluster.x-k8s.io/cloned-from-groupkind: AKSMachinePoolTemplate.infrastructure.cluster.x-k8s.io
    cluster.x-k8s.io/cloned-from-name: capstan-aks-system
  creationTimestamp: "2026-12-25T07:59:53Z"
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: aks-class-wxqg
    topology.cluster.x-k8s.io/owned: ""
    topology.cluster.x-k8s.io/pool-name: system
  name: aks-class-wxqg-system-8cfnh
  namespace: aks-class-wxqg
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    name: aks-class-wxqg
    uid: 9754e5df-c8d5-4e84-a00b-ba3e4ad423ef
  resourceVersion: "15132"
  uid: cfc88e06-05c1-41c5-b2a7-6539df575efd
spec:
  machine:
    vmSize: Standard_D4s_v5
  mode: System
status:
  observedGeneration: -1
