apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlaneTemplate
metadata:
  creationTimestamp: "2026-12-25T07:59:52Z"
  generation: 1
  name: capstan-aks
  namespace: aks-class-wxqg
  resourceVersion: "15089"
  uid: fe0fc95e-9c0b-4cb3-94b3-91f462847bcd
spec:
  template:
    spec:
      tier: Free
