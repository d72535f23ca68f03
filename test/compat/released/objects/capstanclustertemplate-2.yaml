apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanClusterTemplate
metadata:
  creationTimestamp: "2026-12-25T07:59:52Z"
  generation: 1
  name: capstan-aks
  namespace: aks-class-wxqg
  resourceVersion: "15088"
  uid: eb01839f-3f7b-424d-8300-ef01716e3cc9
spec:
  template:
    spec:
      deletion:
        azureResources: Delete
      identityRef:
        name: unset
      location: unset
      subscriptionID: 00000000-0000-0000-0000-000000000000
