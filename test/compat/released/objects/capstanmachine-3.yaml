apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachine
metadata:
  annotations:
    capstan.cluster.x-k8s.io/bootstrap-ref: KubeadmConfig/zones-txg6-zonal
    capstan.cluster.x-k8s.io/stamped-at: "2026-12-25T07:56:13.484114466Z"
  creationTimestamp: "2026-12-25T07:56:13Z"
  finalizers:
  - capstan.cluster.x-k8s.io/machine
  generateName: zones-txg6-zonal-
  generation: 1
  labels:
    capstan.cluster.x-k8s.io/machine-set: zones-txg6-zonal
    cluster.x-k8s.io/cluster-name: zones-txg6
    cluster.x-k8s.io/pool-name: zones-txg6-zonal
  name: zones-txg6-zonal-4mjf2
  namespace: zones-txg6
  ownerReferences:
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: CapstanMachineSet
    name: zones-txg6-zonal
    uid: 8136ad5a-3e6b-48a2-a48a-0e955549df3a
  resourceVersion: "6971"
  uid: 8a339816-899d-449e-81e5-dfd48ca11e74
spec:
  bootstrapDataSecretName: zones-txg6-zonal
  version: v1.34.2
  vmSize: Standard_D2s_v5
  zone: "1"
status:
  observedGeneration: -1
