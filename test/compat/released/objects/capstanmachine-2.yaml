apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachine
metadata:
  annotations:
    cluster.x-k8s.io/cloned-from-groupkind: CapstanMachineTemplate.infrastructure.cluster.x-k8s.io
    cluster.x-k8s.io/cloned-from-name: lost-dvcf-control-plane
  creationTimestamp: "2026-12-25T07:53:11Z"
  finalizers:
  - capstan.cluster.x-k8s.io/machine
  generation: 2
  labels:
    cluster.x-k8s.io/cluster-name: lost-dvcf
    cluster.x-k8s.io/control-plane: ""
    cluster.x-k8s.io/control-plane-name: lost-dvcf-control-plane
  name: lost-dvcf-control-plane-swg9j
  namespace: lost-dvcf
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Machine
    name: lost-dvcf-control-plane-swg9j
    uid: fe5f43d1-1053-4c82-8bf6-fb75e9cf10f5
  resourceVersion: "1298"
  uid: 29342465-f1d1-4ec0-bc6c-34775d476671
spec:
  dataDisks:
  - lun: 0
    name: etcd
    sizeGiB: 256
  osDisk:
    sizeGiB: 128
  providerID: azure:///subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Compute/virtualMachines/lost-dvcf-control-plane-swg9j
  userAssignedIdentityIDs:
  - /subscriptions/5a4db0c5-0000-4000-8000-000000000001/resourceGroups/identities/providers/Microsoft.ManagedIdentity/userAssignedIdentities/control-plane
  vmSize: Standard_D4s_v5
status:
  addresses:
  - address: lost-dvcf-control-plane-swg9j
    type: Hostname
  - address: 10.1.0.4
    type: InternalIP
  conditions:
  - lastTransitionTime: "2026-12-25T07:53:16Z"
    message: ""
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:53:16Z"
    message: ""
    observedGeneration: 2
    reason: MatchesSpec
    status: "True"
    type: MatchesSpec
  - lastTransitionTime: "2026-12-25T07:53:11Z"
    message: ""
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T07:53:13Z"
    message: ""
    observedGeneration: 2
    reason: NotDeleting
    status: "False"
    type: Deleting
  failureDomain: "1"
  initialization:
    provisioned: true
  observedGeneration: 2
  powerState: Running
  vmName: lost-dvcf-control-plane-swg9j
