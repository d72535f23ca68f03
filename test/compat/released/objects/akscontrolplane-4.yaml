apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlane
metadata:
  creationTimestamp: "2026-12-25T08:02:03Z"
  generation: 1
  name: aks-orphan-qwxz-b
  namespace: aks-orphan-qwxz
  resourceVersion: "19956"
  uid: 0ac9eef8-d67e-4215-9a6e-45a624c84436
spec:
  adoption: Confirmed
  managedClusterName: aks-orphan-qwxz
  version: v1.34.2
status:
  observedGeneration: -1
