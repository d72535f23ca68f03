apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachine
metadata:
  annotations:
    capstan.cluster.x-k8s.io/bootstrap-ref: KubeadmConfig/keep-6hjk-workers
    capstan.cluster.x-k8s.io/stamped-at: "2026-12-25T07:55:45.133939914Z"
  creationTimestamp: "2026-12-25T07:55:45Z"
  finalizers:
  - capstan.cluster.x-k8s.io/machine
  generateName: keep-6hjk-workers-
  generation: 2
  labels:
    capstan.cluster.x-k8s.io/machine-set: keep-6hjk-workers
    cluster.x-k8s.io/cluster-name: keep-6hjk
    cluster.x-k8s.io/pool-name: keep-6hjk-workers
  name: keep-6hjk-workers-mqqxj
  namespace: keep-6hjk
  ownerReferences:
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: CapstanMachineSet
    name: keep-6hjk-workers
    uid: 3aac8697-f127-4966-aa07-f6500ff93de9
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Machine
    name: keep-6hjk-workers-mqqxj
    uid: 7d8a5517-2986-4f12-b55a-85a6462d5c65
  resourceVersion: "6516"
  uid: 758436c7-36fa-4f54-99d6-3f5623df37de
spec:
  availabilitySetName: keep-6hjk-workers-set
  bootstrapDataSecretName: keep-6hjk-workers
  osDisk:
    sizeGiB: 128
  providerID: azure:///subscriptions/268f8f7c-b2ec-4583-8173-219f9b59418e/resourceGroups/keep-6hjk/providers/Microsoft.Compute/virtualMachines/keep-6hjk-workers-mqqxj
  version: v1.34.2
  vmSize: Standard_D4s_v5
status:
  addresses:
  - address: keep-6hjk-workers-mqqxj
    type: Hostname
  - address: 10.1.128.4
    type: InternalIP
  availabilitySetName: keep-6hjk-workers-set
  conditions:
  - lastTransitionTime: "2026-12-25T07:55:47Z"
    message: ""
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:55:45Z"
    message: ""
    observedGeneration: 2
    reason: Available
    status: "True"
    type: AvailabilitySetReady
  - lastTransitionTime: "2026-12-25T07:55:47Z"
    message: ""
    observedGeneration: 2
    reason: MatchesSpec
    status: "True"
    type: MatchesSpec
  - lastTransitionTime: "2026-12-25T07:56:02Z"
    message: Kept for debugging (when-failed) until 2026-12-29T07:56:01Z. Waiting
      for default/shop-7dbfc69fb6-nn8hn to leave.
    observedGeneration: 2
    reason: PreservedFailed
    status: "True"
    type: Preserved
  - lastTransitionTime: "2026-12-25T07:55:45Z"
    message: ""
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T07:55:45Z"
    message: ""
    observedGeneration: 2
    reason: NotDeleting
    status: "False"
    type: Deleting
  initialization:
    provisioned: true
  observedGeneration: 2
  powerState: Running
  preservation:
    bootLogSecretName: keep-6hjk-workers-mqqxj-boot-log
    mode: when-failed
    until: "2026-12-29T07:56:01Z"
  vmName: keep-6hjk-workers-mqqxj
