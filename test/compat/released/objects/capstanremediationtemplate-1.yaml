apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanRemediationTemplate
metadata:
  creationTimestamp: "2026-12-25T07:54:28Z"
  generation: 2
  name: keepmd-h4nq-workers
  namespace: keepmd-h4nq
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    name: keepmd-h4nq
    uid: a48f7e2d-1554-4c92-ae0a-14d107250485
  resourceVersion: "5290"
  uid: 5b4404a3-6144-4269-8b07-8f35fb277309
spec:
  template:
    spec:
      preservation:
        durationSeconds: 3600
        maxMachines: 2
