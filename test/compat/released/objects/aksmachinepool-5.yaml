apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata:
  annotations:
    capstan.cluster.x-k8s.io/applied-fields: '{"/properties/mode":"","/properties/nodeLabels/capstan.cluster.x-k8s.io~1pool":"","/shape/properties/availabilityZones":"","/shape/properties/vmSize":""}'
  creationTimestamp: "2026-12-25T07:59:36Z"
  finalizers:
  - capstan.cluster.x-k8s.io/aksmachinepool
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: replace-lnzf
  name: replace-lnzf-workers
  namespace: replace-lnzf
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: replace-lnzf-workers
    uid: f045030a-e7ca-425e-b926-5bdccfc2a4fb
  resourceVersion: "14937"
  uid: adc2568b-6f80-45ce-a52b-11cc59f7549e
spec:
  deletion:
    podDisruptionBudgets: Respect
  mode: User
  poolName: workers
  templateRef:
    name: replace-lnzf-workers
status:
  availableReplicas: 0
  conditions:
  - lastTransitionTime: "2026-12-25T07:59:36Z"
    message: Azure is working on agent pool workers
    observedGeneration: 1
    reason: Provisioning
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:59:45Z"
    message: ""
    observedGeneration: 1
    reason: AgentPoolSettled
    status: "False"
    type: RollingOut
  - lastTransitionTime: "2026-12-25T07:59:38Z"
    message: ""
    observedGeneration: 1
    reason: Available
    status: "True"
    type: TemplateAvailable
  - lastTransitionTime: "2026-12-25T07:59:36Z"
    message: ""
    observedGeneration: 1
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T07:59:36Z"
    message: ""
    observedGeneration: 1
    reason: NotDeleting
    status: "False"
    type: Deleting
  infrastructureMachineKind: AKSMachine
  nodeImage:
    current: AKSUbuntu-2204gen2containerd-202512.01.0
  observedGeneration: 1
  pools:
  - count: 2
    name: workers
    provisioningState: Creating
    shape: 2dad9dae
    version: v1.34.2
    vmSize: Standard_D4s_v5
    zones:
    - "1"
    - "2"
  readyReplicas: 0
  replicas: 0
