apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata:
  annotations:
    capstan.cluster.x-k8s.io/applied-fields: '{"/properties/mode":"","/properties/nodeLabels/capstan.cluster.x-k8s.io~1pool":"","/shape/properties/vmSize":""}'
  creationTimestamp: "2026-12-25T07:56:50Z"
  finalizers:
  - capstan.cluster.x-k8s.io/aksmachinepool
  generation: 6
  labels:
    cluster.x-k8s.io/cluster-name: nodes-ns6m
  name: nodes-ns6m-workers
  namespace: nodes-ns6m
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: nodes-ns6m-workers
    uid: 40a3e187-3292-4d6f-b9c6-eb08de207f5f
  resourceVersion: "11459"
  uid: 59a63d2c-e304-4201-80fd-a535370213b1
spec:
  deletion:
    podDisruptionBudgets: Respect
  mode: User
  nodeLabels:
    team: a
  nodeTaints:
  - effect: PreferNoSchedule
    key: k
    value: v
  poolName: workers
  providerIDList:
  - azure:///subscriptions/53c81446-1de9-405b-bd67-ceb2d203956a/resourceGroups/mc_nodes-ns6m_nodes-ns6m_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers-11334816-vmss/virtualMachines/1
  - azure:///subscriptions/53c81446-1de9-405b-bd67-ceb2d203956a/resourceGroups/mc_nodes-ns6m_nodes-ns6m_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers-11334816-vmss/virtualMachines/4
  - azure:///subscriptions/53c81446-1de9-405b-bd67-ceb2d203956a/resourceGroups/mc_nodes-ns6m_nodes-ns6m_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers-11334816-vmss/virtualMachines/5
  tags:
    cost: b
  templateRef:
    name: nodes-ns6m-workers
status:
  availableReplicas: 2
  conditions:
  - lastTransitionTime: "2026-12-25T07:57:38Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:56:57Z"
    message: ""
    observedGeneration: 5
    reason: AgentPoolSettled
    status: "False"
    type: RollingOut
  - lastTransitionTime: "2026-12-25T07:56:52Z"
    message: ""
    observedGeneration: 5
    reason: Available
    status: "True"
    type: TemplateAvailable
  - lastTransitionTime: "2026-12-25T07:56:50Z"
    message: ""
    observedGeneration: 5
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T07:56:50Z"
    message: ""
    observedGeneration: 5
    reason: NotDeleting
    status: "False"
    type: Deleting
  infrastructureMachineKind: AKSMachine
  initialization:
    provisioned: true
  nodeImage:
    current: AKSUbuntu-2204gen2containerd-202512.01.0
    latest: AKSUbuntu-2204gen2containerd-202512.01.0
  observedGeneration: 5
  pools:
  - count: 3
    name: workers
    provisioningState: Succeeded
    shape: bbbddb89
    version: v1.34.2
    vmSize: Standard_D4s_v5
  ready: true
  readyReplicas: 2
  replicas: 3
  versions:
  - replicas: 3
    version: v1.34.2
