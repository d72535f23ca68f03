apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanCluster
metadata:
  creationTimestamp: "2026-12-25T08:01:56Z"
  generation: 1
  name: aks-life-srgn
  namespace: aks-life-srgn
  resourceVersion: "19739"
  uid: 9c606487-64a0-4bfc-b1ff-410341e61225
spec:
  identityRef:
    name: sandbox
  location: westeurope
  network:
    managed: {}
  resourceGroup: aks-life-srgn
  subscriptionID: 41a71ff7-436f-4acd-9ac7-841357a0a872
status:
  observedGeneration: -1
