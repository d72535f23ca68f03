apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanClusterTemplate
metadata:
  creationTimestamp: "2026-12-25T07:57:13Z"
  generation: 1
  name: capstan-vm
  namespace: flavor-class-867q
  resourceVersion: "10029"
  uid: db304835-27fb-4fca-882f-47177a706d37
spec:
  template:
    spec:
      apiServer:
        type: Public
      identityRef:
        name: unset
      location: unset
      subscriptionID: 00000000-0000-0000-0000-000000000000
