apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineSet
metadata:
  creationTimestamp: "2026-12-25T07:55:04Z"
  finalizers:
  - capstan.cluster.x-k8s.io/machine-set
  generation: 15
  labels:
    cluster.x-k8s.io/cluster-name: zones-txg6
  name: zones-txg6-zonal
  namespace: zones-txg6
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: zones-txg6-zonal
    uid: 6abf7d2f-c709-4ee2-b4ad-46933db2530b
  resourceVersion: "9354"
  uid: 8136ad5a-3e6b-48a2-a48a-0e955549df3a
spec:
  deletion:
    azureResources: Orphan
    ignoreAfterSeconds: 3
    podDisruptionBudgets: IgnoreAfter
  machine:
    vmSize: Standard_D2s_v5
  placement: Zones
  providerIDList:
  - azure:///subscriptions/7c1258be-3b35-4f10-9179-f96fc44461d2/resourceGroups/zones-txg6/providers/Microsoft.Compute/virtualMachines/zones-txg6-zonal-7w855
  rollout:
    maxSurge: 100%
status:
  conditions:
  - lastTransitionTime: "2026-12-25T07:56:54Z"
    message: ""
    observedGeneration: 14
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:56:48Z"
    message: ""
    observedGeneration: 14
    reason: NotRollingOut
    status: "False"
    type: RollingOut
  - lastTransitionTime: "2026-12-25T07:55:06Z"
    message: ""
    observedGeneration: 14
    reason: Available
    status: "True"
    type: TemplateAvailable
  - lastTransitionTime: "2026-12-25T07:55:04Z"
    message: ""
    observedGeneration: 14
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T07:55:06Z"
    message: ""
    observedGeneration: 14
    reason: NotDeleting
    status: "False"
    type: Deleting
  infrastructureMachineKind: CapstanMachine
  initialization:
    provisioned: true
  observedGeneration: 14
  preservedMachines: 0
  ready: true
  readyReplicas: 1
  replicas: 1
  upToDateReplicas: 1
