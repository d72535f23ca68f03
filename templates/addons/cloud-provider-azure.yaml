# Values for the Helm chart cloud-provider-azure, which picks the images for the cluster's minor version.
infra:
  # With plain Helm, set this to the Cluster's name.
  clusterName: "kubernetes"
cloudControllerManager:
  cloudConfig: /etc/kubernetes/azure.json
  clusterCIDR: "192.168.0.0/16"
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
