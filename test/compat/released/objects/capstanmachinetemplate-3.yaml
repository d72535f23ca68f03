apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineTemplate
metadata:
  creationTimestamp: "2026-12-25T07:56:20Z"
  generation: 1
  name: zones-txg6-spot
  namespace: zones-txg6
  resourceVersion: "7409"
  uid: 1fa00508-8dcb-42bf-8b5d-20a486332a16
spec:
  template:
    spec:
      spot: {}
      vmSize: Standard_D2s_v5
status:
  observedGeneration: -1
