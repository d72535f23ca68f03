apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: CapstanCluster, name: shop}
  controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AKSControlPlane, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanCluster
metadata:
  name: shop
spec:
  # Each overlay sets identityRef, subscriptionID and resourceGroup.
  location: westeurope
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlane
metadata:
  name: shop
spec:
  # Take this version, and those of the pools, from az aks get-versions.
  version: v1.34.2
