apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata:
  annotations:
    capstan.cluster.x-k8s.io/applied-fields: '{"/autoscaling":"","/properties/mode":"","/properties/nodeLabels/capstan.cluster.x-k8s.io~1pool":"","/shape/properties/vmSize":""}'
    capstan.cluster.x-k8s.io/retiring: workers6294 2026-12-25T08:00:55Z
  creationTimestamp: "2026-12-25T07:59:36Z"
  finalizers:
  - capstan.cluster.x-k8s.io/aksmachinepool
  generation: 18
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
  resourceVersion: "17165"
  uid: adc2568b-6f80-45ce-a52b-11cc59f7549e
spec:
  autoscaling:
    maxCount: 5
    minCount: 1
  deletion:
    podDisruptionBudgets: Respect
  mode: User
  poolName: workers
  providerIDList:
  - azure:///subscriptions/d8a24c04-2cd4-4020-9754-11a46ceebc6e/resourceGroups/mc_replace-lnzf_replace-lnzf_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers6294-59493418-vmss/virtualMachines/1
  - azure:///subscriptions/d8a24c04-2cd4-4020-9754-11a46ceebc6e/resourceGroups/mc_replace-lnzf_replace-lnzf_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers6294-59493418-vmss/virtualMachines/2
  - azure:///subscriptions/d8a24c04-2cd4-4020-9754-11a46ceebc6e/resourceGroups/mc_replace-lnzf_replace-lnzf_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers6294-59493418-vmss/virtualMachines/3
  - azure:///subscriptions/d8a24c04-2cd4-4020-9754-11a46ceebc6e/resourceGroups/mc_replace-lnzf_replace-lnzf_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers6b04-22257852-vmss/virtualMachines/1
  - azure:///subscriptions/d8a24c04-2cd4-4020-9754-11a46ceebc6e/resourceGroups/mc_replace-lnzf_replace-lnzf_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers6b04-22257852-vmss/virtualMachines/2
  - azure:///subscriptions/d8a24c04-2cd4-4020-9754-11a46ceebc6e/resourceGroups/mc_replace-lnzf_replace-lnzf_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers6b04-22257852-vmss/virtualMachines/3
  templateRef:
    name: standard-e2s-v5
status:
  availableReplicas: 3
  conditions:
  - lastTransitionTime: "2026-12-25T08:00:54Z"
    message: 'Agent pool workers6294 stays until workers6b04 is ready: 2 of 3 nodes
      are Ready'
    observedGeneration: 18
    reason: AgentPoolReplacing
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T08:00:54Z"
    message: 'Agent pool workers6294 stays until workers6b04 is ready: 2 of 3 nodes
      are Ready'
    observedGeneration: 18
    reason: AgentPoolReplacing
    status: "True"
    type: RollingOut
  - lastTransitionTime: "2026-12-25T07:59:38Z"
    message: ""
    observedGeneration: 18
    reason: Available
    status: "True"
    type: TemplateAvailable
  - lastTransitionTime: "2026-12-25T07:59:36Z"
    message: ""
    observedGeneration: 18
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T07:59:36Z"
    message: ""
    observedGeneration: 18
    reason: NotDeleting
    status: "False"
    type: Deleting
  infrastructureMachineKind: AKSMachine
  initialization:
    provisioned: true
  nodeImage:
    current: AKSUbuntu-2204gen2containerd-202512.01.0
    latest: AKSUbuntu-2204gen2containerd-202512.01.0
  observedGeneration: 18
  pools:
  - count: 3
    name: workers6b04
    provisioningState: Succeeded
    shape: f6d8bfaf
    version: v1.34.2
    vmSize: Standard_E2s_v5
  - count: 3
    name: workers6294
    provisioningState: Succeeded
    shape: fbe3c513
    version: v1.34.2
    vmSize: Standard_D2s_v5
  ready: true
  readyReplicas: 3
  replicas: 6
  versions:
  - replicas: 3
    version: v1.34.2
