apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineSet
metadata:
  annotations:
    cluster.x-k8s.io/cloned-from-groupkind: CapstanMachineSetTemplate.infrastructure.cluster.x-k8s.io
    cluster.x-k8s.io/cloned-from-name: capstan-vm-workers
  creationTimestamp: "2026-12-25T07:57:15Z"
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: flavor-class-867q
    topology.cluster.x-k8s.io/owned: ""
    topology.cluster.x-k8s.io/pool-name: workers
  name: flavor-class-867q-workers-gk57h
  namespace: flavor-class-867q
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    name: flavor-class-867q
    uid: 31a3c993-1025-4b72-85bd-c7bd4c1be234
  resourceVersion: "10149"
  uid: 1f1cdea8-5b1d-432c-bb7c-f55e18963ffa
spec:
  deletion:
    podDisruptionBudgets: Respect
  machine:
    osDisk:
      sizeGiB: 128
    vmSize: Standard_D4s_v5
  placement: AvailabilitySet
status:
  observedGeneration: -1
