apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineSet
metadata:
  annotations:
    capstan.cluster.x-k8s.io/availability-set: lost-dvcf-workers-set
  creationTimestamp: "2026-12-25T07:53:03Z"
  finalizers:
  - capstan.cluster.x-k8s.io/machine-set
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: lost-dvcf
  name: lost-dvcf-workers
  namespace: lost-dvcf
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: lost-dvcf-workers
    uid: 1807896a-b5ad-4aec-a7c1-af764fdf5ae9
  resourceVersion: "3362"
  uid: 91e56bea-e763-40d8-ad06-c82554977347
spec:
  deletion:
    podDisruptionBudgets: Respect
  placement: AvailabilitySet
  templateRef:
    name: lost-dvcf-workers
status:
  conditions:
  - lastTransitionTime: "2026-12-25T07:53:03Z"
    message: New machines are waiting for the bootstrap Secret of KubeadmConfig lost-dvcf-workers.
      If this lasts once the control plane is up, create that config anew
    observedGeneration: 1
    reason: WaitingForBootstrapData
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:53:06Z"
    message: ""
    observedGeneration: 1
    reason: NotRollingOut
    status: "False"
    type: RollingOut
  - lastTransitionTime: "2026-12-25T07:53:06Z"
    message: The availability set is created with the first VM
    observedGeneration: 1
    reason: AvailabilitySetMissing
    status: "False"
    type: AvailabilitySetReady
  - lastTransitionTime: "2026-12-25T07:53:06Z"
    message: ""
    observedGeneration: 1
    reason: Available
    status: "True"
    type: TemplateAvailable
  - lastTransitionTime: "2026-12-25T07:53:03Z"
    message: ""
    observedGeneration: 1
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T07:53:06Z"
    message: ""
    observedGeneration: 1
    reason: NotDeleting
    status: "False"
    type: Deleting
  infrastructureMachineKind: CapstanMachine
  observedGeneration: 1
  preservedMachines: 0
  readyReplicas: 0
  replicas: 0
  upToDateReplicas: 0
