apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanCluster
metadata:
  creationTimestamp: "2026-12-25T07:53:03Z"
  generation: 1
  name: stuck-nwxx
  namespace: stuck-nwxx
  resourceVersion: "543"
  uid: 034f9b7a-baa1-459b-8f3a-3bbf5fba6c83
spec:
  apiServer:
    privateDNS:
      zoneName: stuck-nwxx.capstan.internal
    type: Internal
  identityRef:
    name: sandbox
  location: westeurope
  resourceGroup: stuck-nwxx
  subscriptionID: 83440e72-040d-466b-a5c2-c7be760717da
status:
  observedGeneration: -1
