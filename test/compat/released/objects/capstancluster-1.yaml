apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanCluster
metadata:
  annotations:
    capstan.cluster.x-k8s.io/azure-reached: "true"
  creationTimestamp: "2026-12-25T07:53:03Z"
  finalizers:
  - capstan.cluster.x-k8s.io/capstancluster
  generation: 3
  labels:
    cluster.x-k8s.io/cluster-name: lost-dvcf
  name: lost-dvcf
  namespace: lost-dvcf
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    name: lost-dvcf
    uid: eba8248e-06fd-4bd4-be9c-1b6b63397063
  resourceVersion: "3913"
  uid: 78301659-e64c-4fc6-98e6-851465c808fb
spec:
  apiServer:
    type: Public
  controlPlaneEndpoint:
    host: 127.140.190.4
    port: 6443
  deletion:
    leftovers: Delete
  identityRef:
    name: sandbox
  location: westeurope
  resourceGroup: lost-dvcf
  subscriptionID: a44e7f18-d4f0-44db-88be-8679fffa73c2
status:
  conditions:
  - lastTransitionTime: "2026-12-25T07:53:09Z"
    message: ""
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:53:08Z"
    message: ""
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: LoadBalancerReady
  - lastTransitionTime: "2026-12-25T07:53:09Z"
    message: ""
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: NetworkReady
  - lastTransitionTime: "2026-12-25T07:53:05Z"
    message: ""
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: ResourceGroupReady
  - lastTransitionTime: "2026-12-25T07:53:03Z"
    message: ""
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T07:53:03Z"
    message: ""
    observedGeneration: 2
    reason: NotDeleting
    status: "False"
    type: Deleting
  failureDomains:
  - controlPlane: true
    name: "1"
  - controlPlane: true
    name: "2"
  - controlPlane: true
    name: "3"
  initialization:
    provisioned: true
  leftovers:
  - /subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Compute/disks/lost-dvcf-workers-dttzm_OSDisk
  - /subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Compute/disks/stray
  - /subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Compute/virtualMachines/lost-dvcf-workers-dttzm
  - /subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Network/networkInterfaces/lost-dvcf-workers-dttzm-nic
  network:
    apiServerBackendPoolID: /subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Network/loadBalancers/lost-dvcf-apiserver/backendAddressPools/control-plane
    apiServerIP: 127.140.190.4
    controlPlaneSubnet:
      id: /subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Network/virtualNetworks/lost-dvcf-vnet/subnets/control-plane
      securityGroupID: /subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Network/networkSecurityGroups/lost-dvcf-control-plane
    egressIP: 127.140.190.5
    nodeSubnet:
      id: /subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Network/virtualNetworks/lost-dvcf-vnet/subnets/nodes
      securityGroupID: /subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Network/networkSecurityGroups/lost-dvcf-nodes
    virtualNetworkID: /subscriptions/a44e7f18-d4f0-44db-88be-8679fffa73c2/resourceGroups/lost-dvcf/providers/Microsoft.Network/virtualNetworks/lost-dvcf-vnet
  observedGeneration: 2
  resourceGroup:
    name: lost-dvcf
    owned: true
