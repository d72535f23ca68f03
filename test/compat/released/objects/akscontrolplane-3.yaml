apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlane
metadata:
  creationTimestamp: "2026-12-25T08:01:16Z"
  generation: 1
  name: aks-orphan-qwxz
  namespace: aks-orphan-qwxz
  resourceVersion: "18128"
  uid: 05bf258f-91c5-4ce4-abb0-5af26ba2d252
spec:
  addons:
  - name: azurepolicy
  maintenanceWindows:
  - dayOfWeek: Friday
    durationHours: 4
    for: ClusterUpgrades
    frequency: Monthly
    startTime: "02:00"
    weekOfMonth: Last
  patch:
    properties:
      workloadAutoScalerProfile:
        keda:
          enabled: true
  tier: Standard
  version: v1.34.2
status:
  observedGeneration: -1
