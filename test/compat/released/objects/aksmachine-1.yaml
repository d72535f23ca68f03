apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachine
metadata:
  creationTimestamp: "2026-12-25T07:53:11Z"
  finalizers:
  - capstan.cluster.x-k8s.io/aksmachine
  generation: 1
  labels:
    capstan.cluster.x-k8s.io/pool: shop-system
    cluster.x-k8s.io/cluster-name: shop
    cluster.x-k8s.io/pool-name: shop-system
  name: shop-system-19249295-vmss000001
  namespace: flux-xfl5
  ownerReferences:
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AKSMachinePool
    name: shop-system
    uid: 59262680-1f4c-4b30-83de-179ae1be3bfa
  resourceVersion: "974"
  uid: d09037ac-b71b-4ca2-82b4-41501de96746
spec:
  agentPool: system
  machineName: aks-system-19249295-vmss000001
  providerID: azure:///subscriptions/b97643fc-a248-4a70-a17e-4afd5f64d625/resourceGroups/mc_flux-xfl5_shop_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets/aks-system-19249295-vmss/virtualMachines/1
status:
  conditions:
  - lastTransitionTime: "2026-12-25T07:53:11Z"
    message: The node exists in Azure, and its Node is not Ready
    observedGeneration: 1
    reason: AKSNodesNotReady
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:53:11Z"
    message: ""
    observedGeneration: 1
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T07:53:11Z"
    message: ""
    observedGeneration: 1
    reason: NotDeleting
    status: "False"
    type: Deleting
  initialization:
    provisioned: true
  observedGeneration: 1
