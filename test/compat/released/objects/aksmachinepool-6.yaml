apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata:
  annotations:
    capstan.cluster.x-k8s.io/applied-fields: '{"/properties/mode":"","/properties/nodeLabels/capstan.cluster.x-k8s.io~1pool":"","/shape/properties/vmSize":""}'
    capstan.cluster.x-k8s.io/retiring: '* 2026-12-25T08:00:17Z'
  creationTimestamp: "2026-12-25T07:59:38Z"
  deletionGracePeriodSeconds: 0
  deletionTimestamp: "2026-12-25T08:00:17Z"
  finalizers:
  - capstan.cluster.x-k8s.io/aksmachinepool
  generation: 4
  labels:
    cluster.x-k8s.io/cluster-name: orphanpool-spl2
  name: orphanpool-spl2-workers
  namespace: orphanpool-spl2
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: MachinePool
    name: orphanpool-spl2-workers
    uid: f0a201f1-d530-414e-b1d2-5f67bc3adfa9
  resourceVersion: "15603"
  uid: 1efc4227-b99c-4e25-9666-8125031239a3
spec:
  deletion:
    azureResources: Orphan
    podDisruptionBudgets: Respect
  mode: User
  poolName: workers
  providerIDList:
  - azure:///subscriptions/47f4ffb1-f2cc-4859-bd7a-e9e667fc6524/resourceGroups/mc_orphanpool-spl2_orphanpool-spl2_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers-14793567-vmss/virtualMachines/1
  - azure:///subscriptions/47f4ffb1-f2cc-4859-bd7a-e9e667fc6524/resourceGroups/mc_orphanpool-spl2_orphanpool-spl2_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers-14793567-vmss/virtualMachines/2
  templateRef:
    name: orphanpool-spl2-workers
status:
  availableReplicas: 2
  conditions:
  - lastTransitionTime: "2026-12-25T08:00:17Z"
    message: PodDisruptionBudget default/kept blocks the eviction of default/kept-76c89fb46-r47j8,
      default/kept-76c89fb46-t6vrj.
    observedGeneration: 3
    reason: Deleting
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:59:48Z"
    message: ""
    observedGeneration: 2
    reason: AgentPoolSettled
    status: "False"
    type: RollingOut
  - lastTransitionTime: "2026-12-25T07:59:41Z"
    message: ""
    observedGeneration: 2
    reason: Available
    status: "True"
    type: TemplateAvailable
  - lastTransitionTime: "2026-12-25T07:59:38Z"
    message: ""
    observedGeneration: 3
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T08:00:18Z"
    message: PodDisruptionBudget default/kept blocks the eviction of default/kept-76c89fb46-r47j8,
      default/kept-76c89fb46-t6vrj.
    observedGeneration: 3
    reason: BlockedByPodDisruptionBudget
    status: "True"
    type: Deleting
  infrastructureMachineKind: AKSMachine
  initialization:
    provisioned: true
  nodeImage:
    current: AKSUbuntu-2204gen2containerd-202512.01.0
    latest: AKSUbuntu-2204gen2containerd-202512.01.0
  observedGeneration: 3
  pools:
  - count: 2
    name: workers
    provisioningState: Succeeded
    shape: bbbddb89
    version: v1.34.2
    vmSize: Standard_D4s_v5
  ready: true
  readyReplicas: 2
  replicas: 2
  versions:
  - replicas: 2
    version: v1.34.2
