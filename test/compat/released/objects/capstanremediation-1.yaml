apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanRemediation
metadata:
  annotations:
    cluster.x-k8s.io/cloned-from-groupkind: CapstanRemediationTemplate.infrastructure.cluster.x-k8s.io
    cluster.x-k8s.io/cloned-from-name: keepmd-h4nq-workers
  creationTimestamp: "2026-12-25T07:55:13Z"
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: keepmd-h4nq
  name: keepmd-h4nq-workers-d5fg5-khb6b
  namespace: keepmd-h4nq
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Machine
    name: keepmd-h4nq-workers-d5fg5-khb6b
    uid: d5e9b995-401e-4a53-a29a-682e7155b2b1
  resourceVersion: "5354"
  uid: 65dd97b5-2fe8-45d3-9553-cd7784a8ba5c
spec:
  preservation:
    durationSeconds: 3600
    maxMachines: 2
status:
  conditions:
  - lastTransitionTime: "2026-12-25T07:55:13Z"
    message: The Machine stays until it can be replaced.
    observedGeneration: 1
    reason: WaitingForReplacement
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:55:13Z"
    message: ""
    observedGeneration: 1
    reason: NotPaused
    status: "False"
    type: Paused
  observedGeneration: 1
