# Bind this to the cluster autoscaler, in the namespace of the cluster that it scales. See docs/autoscaler.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cluster-autoscaler
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinepools, machinesets]
    verbs: [get, list, watch]
  # It marks the Machine that a scale-down is to remove.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [get, list, watch, update]
  # Older releases update the scale where newer ones patch it.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments/scale, machinepools/scale, machinesets/scale]
    verbs: [get, patch, update]
  # It reads status.capacity and status.nodeInfo to scale up from zero.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [aksmachinepools, capstanmachinesets, capstanmachinetemplates]
    verbs: [get, list, watch]
