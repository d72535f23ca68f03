apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata:
  creationTimestamp: "2026-12-25T07:53:03Z"
  generation: 1
  labels:
    kustomize.toolkit.fluxcd.io/name: flux-xfl5
    kustomize.toolkit.fluxcd.io/namespace: flux-system
  name: shop-system
  namespace: flux-xfl5
  resourceVersion: "540"
  uid: 59262680-1f4c-4b30-83de-179ae1be3bfa
spec:
  deletion:
    ignoreAfterSeconds: 600
    podDisruptionBudgets: IgnoreAfter
  mode: System
  poolName: system
  templateRef:
    name: shop-system-d4
status:
  observedGeneration: -1
