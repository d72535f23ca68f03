apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachine
metadata:
  annotations:
    cluster.x-k8s.io/cloned-from-groupkind: CapstanMachineTemplate.infrastructure.cluster.x-k8s.io
    cluster.x-k8s.io/cloned-from-name: vm-kj2j-both
  creationTimestamp: "2026-12-25T07:56:35Z"
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: vm-kj2j
    cluster.x-k8s.io/deployment-name: vm-kj2j-both
    cluster.x-k8s.io/set-name: vm-kj2j-both-zxw9m
    machine-template-hash: 3524838565-zxw9m
  name: vm-kj2j-both-zxw9m-6962m
  namespace: vm-kj2j
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineSet
    name: vm-kj2j-both-zxw9m
    uid: c64425fb-bc0c-4a62-b0ed-f2a64e548f2b
  resourceVersion: "8166"
  uid: 77a2bfb3-cebf-4771-a459-48746e84e338
spec:
  placement: AvailabilitySet
  vmSize: Standard_D2s_v5
status:
  observedGeneration: -1
