# Written by make generate from templates/addons.
# Add-ons for one Cluster, in its namespace. It needs Flux's helm-controller 1.4 or later.
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: "${CLUSTER_NAME}-cloud-provider-azure"
spec:
  url: https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: "${CLUSTER_NAME}-cloud-provider-azure"
spec:
  kubeConfig:
    secretRef:
      name: "${CLUSTER_NAME}-kubeconfig"
  chart:
    spec:
      chart: cloud-provider-azure
      version: 1.36.0
      sourceRef: {kind: HelmRepository, name: "${CLUSTER_NAME}-cloud-provider-azure"}
  releaseName: cloud-provider-azure
  targetNamespace: kube-system
  storageNamespace: kube-system
  interval: 5m
  install:
    createNamespace: true
    # The add-ons' pods need each other. A failed attempt is repeated, and never uninstalled.
    disableWait: true
    strategy: {name: RetryOnFailure, retryInterval: 1m}
  upgrade:
    strategy: {name: RetryOnFailure, retryInterval: 1m}
  values:
    # Values for the Helm chart cloud-provider-azure, which picks the images for the cluster's minor version.
    infra:
      # With plain Helm, set this to the Cluster's name.
      clusterName: "${CLUSTER_NAME}"
    cloudControllerManager:
      cloudConfig: /etc/kubernetes/azure.json
      clusterCIDR: "${POD_CIDR:=192.168.0.0/16}"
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
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: "${CLUSTER_NAME}-calico"
spec:
  url: https://docs.tigera.io/calico/charts
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: "${CLUSTER_NAME}-calico"
spec:
  kubeConfig:
    secretRef:
      name: "${CLUSTER_NAME}-kubeconfig"
  chart:
    spec:
      chart: tigera-operator
      version: v3.31.5
      sourceRef: {kind: HelmRepository, name: "${CLUSTER_NAME}-calico"}
  releaseName: calico
  targetNamespace: tigera-operator
  storageNamespace: tigera-operator
  interval: 5m
  install:
    createNamespace: true
    # The add-ons' pods need each other. A failed attempt is repeated, and never uninstalled.
    disableWait: true
    strategy: {name: RetryOnFailure, retryInterval: 1m}
  upgrade:
    strategy: {name: RetryOnFailure, retryInterval: 1m}
  values:
    # Values for the Helm chart tigera-operator.
    # By default the operator and typha tolerate every taint, so they return to a cordoned node and its
    # drain never ends. These are the taints that a cluster's first node has before its add-ons run.
    tolerations:
      - {effect: NoExecute, operator: Exists}
      - {effect: NoSchedule, operator: Exists, key: node-role.kubernetes.io/control-plane}
      - {effect: NoSchedule, operator: Exists, key: node.kubernetes.io/not-ready}
      - {effect: NoSchedule, operator: Exists, key: node.cloudprovider.kubernetes.io/uninitialized}
    installation:
      cni:
        type: Calico
      calicoNetwork:
        # Azure networks drop IP-in-IP and do not speak BGP to VMs.
        bgp: Disabled
        mtu: 1350
        ipPools:
          - cidr: "${POD_CIDR:=192.168.0.0/16}"
            encapsulation: VXLAN
      typhaDeployment:
        spec:
          template:
            spec:
              tolerations:
                - {effect: NoExecute, operator: Exists}
                - {effect: NoSchedule, operator: Exists, key: node-role.kubernetes.io/control-plane}
                - {effect: NoSchedule, operator: Exists, key: node.kubernetes.io/not-ready}
                - {effect: NoSchedule, operator: Exists, key: node.cloudprovider.kubernetes.io/uninitialized}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: "${CLUSTER_NAME}-azuredisk-csi-driver"
spec:
  url: https://raw.githubusercontent.com/kubernetes-sigs/azuredisk-csi-driver/master/charts
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: "${CLUSTER_NAME}-azuredisk-csi-driver"
spec:
  kubeConfig:
    secretRef:
      name: "${CLUSTER_NAME}-kubeconfig"
  chart:
    spec:
      chart: azuredisk-csi-driver
      version: 1.34.4
      sourceRef: {kind: HelmRepository, name: "${CLUSTER_NAME}-azuredisk-csi-driver"}
  releaseName: azuredisk-csi-driver
  targetNamespace: kube-system
  storageNamespace: kube-system
  interval: 5m
  install:
    createNamespace: true
    # The add-ons' pods need each other. A failed attempt is repeated, and never uninstalled.
    disableWait: true
    strategy: {name: RetryOnFailure, retryInterval: 1m}
  upgrade:
    strategy: {name: RetryOnFailure, retryInterval: 1m}
  values:
    # Values for the Helm chart azuredisk-csi-driver.
    controller:
      # Only control plane VMs have the identity that may attach disks.
      runOnControlPlane: true
      replicas: 1
    windows:
      enabled: false
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata:
  name: "${CLUSTER_NAME}-storage-class"
spec:
  clusterSelector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: "${CLUSTER_NAME}"
  strategy: ApplyOnce
  resources:
    - {kind: ConfigMap, name: "${CLUSTER_NAME}-storage-class"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: "${CLUSTER_NAME}-storage-class"
data:
  storage-class.yaml: |
    # The disk driver's chart installs no StorageClass. This file is a manifest, and not values.
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata:
      name: managed-csi
      annotations:
        storageclass.kubernetes.io/is-default-class: "true"
    provisioner: disk.csi.azure.com
    parameters:
      # Every VM size can attach this kind of disk.
      skuName: StandardSSD_LRS
    # A disk made before its pod has a node may land in a zone where no worker is.
    volumeBindingMode: WaitForFirstConsumer
    allowVolumeExpansion: true
    reclaimPolicy: Delete
