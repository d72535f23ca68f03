apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: shop-workers
spec:
  clusterName: shop
  replicas: 2
  template:
    spec:
      clusterName: shop
      version: v1.34.2
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AKSMachinePool, name: shop-workers}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePool
metadata:
  name: shop-workers
spec:
  mode: User
  poolName: workers
  templateRef: {name: shop-workers-d4}
---
# Templates are immutable. To change the machines, rename this one and templateRef in one commit.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachineTemplate
metadata:
  name: shop-workers-d4
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
