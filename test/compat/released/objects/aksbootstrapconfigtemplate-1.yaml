apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSBootstrapConfigTemplate
metadata:
  creationTimestamp: "2026-12-25T07:59:52Z"
  generation: 1
  name: capstan-aks
  namespace: aks-class-wxqg
  resourceVersion: "15090"
  uid: 6d63fe6f-1e90-4f50-8a58-cb9c3f3f493f
spec:
  template:
    spec: {}
