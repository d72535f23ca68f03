apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineTemplate
metadata:
  creationTimestamp: "2026-12-25T07:56:13Z"
  generation: 1
  name: vm-kj2j-both
  namespace: vm-kj2j
  resourceVersion: "7001"
  uid: e78811ca-40c5-4f1a-bcf0-6200fd5b7579
spec:
  template:
    spec:
      placement: AvailabilitySet
      vmSize: Standard_D2s_v5
status:
  observedGeneration: -1
