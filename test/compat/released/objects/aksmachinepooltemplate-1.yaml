apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePoolTemplate
metadata:
  creationTimestamp: "2026-12-25T07:59:52Z"
  generation: 1
  name: capstan-aks-system
  namespace: aks-class-wxqg
  resourceVersion: "15091"
  uid: 65368d48-de0b-4603-85f1-1e3f9fc39b2d
spec:
  template:
    spec:
      machine:
        vmSize: Standard_D4s_v5
      mode: System
