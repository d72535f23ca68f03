apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineTemplate
metadata:
  creationTimestamp: "2026-12-25T07:53:03Z"
  generation: 1
  name: lost-dvcf-control-plane
  namespace: lost-dvcf
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    name: lost-dvcf
    uid: eba8248e-06fd-4bd4-be9c-1b6b63397063
  resourceVersion: "859"
  uid: 922e7630-750f-4b8e-bca9-480ae731166a
spec:
  template:
    spec:
      dataDisks:
      - lun: 0
        name: etcd
        sizeGiB: 256
      osDisk:
        sizeGiB: 128
      userAssignedIdentityIDs:
      - /subscriptions/5a4db0c5-0000-4000-8000-000000000001/resourceGroups/identities/providers/Microsoft.ManagedIdentity/userAssignedIdentities/control-plane
      vmSize: Standard_D4s_v5
status:
  capacity:
    cpu: "4"
    memory: 16Gi
  conditions:
  - lastTransitionTime: "2026-12-25T07:53:03Z"
    message: ""
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:53:03Z"
    message: ""
    observedGeneration: 1
    reason: NotPaused
    status: "False"
    type: Paused
  nodeInfo:
    architecture: amd64
    operatingSystem: linux
  observedGeneration: 1
