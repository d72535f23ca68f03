# Values for the Helm chart cloud-provider-azure 1.36.0, on Kubernetes 1.34.
# Keep the images' minor version equal to the cluster's. Also set infra.clusterName.
cloudControllerManager:
  imageRepository: mcr.microsoft.com/oss/v2/kubernetes
  imageTag: v1.34.10
  cloudConfig: /etc/kubernetes/azure.json
  clusterCIDR: 192.168.0.0/16
  # Calico hands out pod addresses and carries pod traffic in VXLAN, so Azure needs no routes.
  allocateNodeCidrs: "false"
  configureCloudRoutes: "false"
  # It must run before its node is ready or initialised.
  tolerations:
    - key: node-role.kubernetes.io/control-plane
      effect: NoSchedule
    - key: node.kubernetes.io/not-ready
      effect: NoSchedule
    - key: node.cloudprovider.kubernetes.io/uninitialized
      operator: Exists
      effect: NoSchedule
cloudNodeManager:
  imageRepository: mcr.microsoft.com/oss/v2/kubernetes
  imageTag: v1.34.10
