# Written by make generate from templates/addons.
# Add-ons for each Cluster of a namespace that has their labels. It needs Cluster API's Helm add-on provider.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: capstan-cloud-provider-azure
spec:
  clusterSelector:
    matchLabels:
      addons.capstan.cluster.x-k8s.io/cloud-provider-azure: enabled
  repoURL: https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo
  chartName: cloud-provider-azure
  version: 1.36.0
  releaseName: cloud-provider-azure
  namespace: kube-system
  options:
    install:
      createNamespace: true
  valuesTemplate: |
    # Values for the Helm chart cloud-provider-azure, which picks the images for the cluster's minor version.
    infra:
      # With plain Helm, set this to the Cluster's name.
      clusterName: "{{ .Cluster.metadata.name }}"
    cloudControllerManager:
      cloudConfig: /etc/kubernetes/azure.json
      clusterCIDR: "{{ index .Cluster.spec.clusterNetwork.pods.cidrBlocks 0 }}"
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
    # The chart ignores this. When it changes, the chart is rendered again and picks new images.
    controlPlaneVersions: "{{ range .ControlPlane.status.versions }}{{ .version }};{{ end }}"
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: capstan-calico
spec:
  clusterSelector:
    matchLabels:
      addons.capstan.cluster.x-k8s.io/calico: enabled
  repoURL: https://docs.tigera.io/calico/charts
  chartName: tigera-operator
  version: v3.31.5
  releaseName: calico
  namespace: tigera-operator
  options:
    install:
      createNamespace: true
  valuesTemplate: |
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
          - cidr: "{{ index .Cluster.spec.clusterNetwork.pods.cidrBlocks 0 }}"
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
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: capstan-azuredisk-csi-driver
spec:
  clusterSelector:
    matchLabels:
      addons.capstan.cluster.x-k8s.io/azuredisk-csi-driver: enabled
  repoURL: https://raw.githubusercontent.com/kubernetes-sigs/azuredisk-csi-driver/master/charts
  chartName: azuredisk-csi-driver
  version: 1.34.4
  releaseName: azuredisk-csi-driver
  namespace: kube-system
  options:
    install:
      createNamespace: true
  valuesTemplate: |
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
  name: capstan-storage-class
spec:
  clusterSelector:
    matchLabels:
      addons.capstan.cluster.x-k8s.io/azuredisk-csi-driver: enabled
  strategy: ApplyOnce
  resources:
    - {kind: ConfigMap, name: capstan-storage-class}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: capstan-storage-class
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
