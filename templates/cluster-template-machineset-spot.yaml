# A kubeadm cluster on VMs, whose workers are a CapstanMachineSet of Spot VMs, spread over the zones.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
  # The add-ons' manifests select by these. Drop the label of an add-on that you bring yourself.
  labels:
    cluster.x-k8s.io/cluster-name: "${CLUSTER_NAME}"
    addons.capstan.cluster.x-k8s.io/cloud-provider-azure: enabled
    addons.capstan.cluster.x-k8s.io/calico: enabled
    addons.capstan.cluster.x-k8s.io/azuredisk-csi-driver: enabled
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: CapstanCluster
    name: "${CLUSTER_NAME}"
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: "${CLUSTER_NAME}-control-plane"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanCluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  identityRef:
    name: "${CAPSTAN_IDENTITY}"
  subscriptionID: "${AZURE_SUBSCRIPTION_ID}"
  location: "${AZURE_LOCATION}"
  resourceGroup: "${AZURE_RESOURCE_GROUP:=${CLUSTER_NAME}}"
  apiServer:
    type: Public
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: "${KUBERNETES_VERSION}"
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: CapstanMachineTemplate
        name: "${CLUSTER_NAME}-control-plane"
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs:
          - name: cloud-provider
            value: external
          # Calico hands out pod addresses. A /24 for each Node would use up the pod range at 256 nodes.
          - name: allocate-node-cidrs
            value: "false"
      etcd:
        local:
          dataDir: /var/lib/etcddisk/etcd
    initConfiguration:
      nodeRegistration:
        name: '{{ ds.meta_data["local_hostname"] }}'
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
      timeouts:
        controlPlaneComponentHealthCheckSeconds: 1200
    joinConfiguration:
      nodeRegistration:
        name: '{{ ds.meta_data["local_hostname"] }}'
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
      timeouts:
        controlPlaneComponentHealthCheckSeconds: 1200
    diskSetup:
      partitions:
        - device: /dev/disk/azure/scsi1/lun0
          tableType: gpt
          layout: true
          overwrite: false
      filesystems:
        - device: /dev/disk/azure/scsi1/lun0
          filesystem: ext4
          label: etcd_disk
        # This list replaces cloud-init's own, which formats the temporary disk of a size that has one.
        - device: ephemeral0.1
          filesystem: ext4
          label: ephemeral0
    mounts:
      - [LABEL=etcd_disk, /var/lib/etcddisk]
    files:
      - path: /etc/kubernetes/azure.json
        owner: root:root
        permissions: "0644"
        contentFrom:
          secret:
            name: "${CLUSTER_NAME}-azure-json"
            key: control-plane-azure.json
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  template:
    spec:
      vmSize: "${AZURE_CONTROL_PLANE_MACHINE_TYPE:=Standard_D4s_v5}"
      osDisk:
        sizeGiB: 128
      dataDisks:
        - name: etcd
          lun: 0
          sizeGiB: 256
      userAssignedIdentityIDs:
        - "${AZURE_CONTROL_PLANE_IDENTITY_ID}"
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  clusterName: "${CLUSTER_NAME}"
  selector:
    matchLabels:
      cluster.x-k8s.io/control-plane: ""
  checks:
    # A Node has no provider ID and is not Ready until the add-ons run, so both get half an hour.
    nodeStartupTimeoutSeconds: 1800
    unhealthyNodeConditions:
      - type: Ready
        status: Unknown
        timeoutSeconds: 300
      - type: Ready
        status: "False"
        timeoutSeconds: 1800
  remediation:
    # Several failures at once have a cause that a new machine would not mend.
    triggerIf:
      unhealthyLessThanOrEqualTo: 1
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  replicas: ${WORKER_MACHINE_COUNT}
  template:
    spec:
      clusterName: "${CLUSTER_NAME}"
      version: "${KUBERNETES_VERSION}"
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfig
          name: "${CLUSTER_NAME}-workers"
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: CapstanMachineSet
        name: "${CLUSTER_NAME}-workers"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineSet
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  templateRef:
    name: "${CLUSTER_NAME}-workers"
  placement: Zones
  deletion:
    podDisruptionBudgets: Respect
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      vmSize: "${AZURE_NODE_MACHINE_TYPE:=Standard_D4s_v5}"
      # It pays up to the on-demand price, and Azure deletes a VM that it evicts.
      spot: {}
      osDisk:
        sizeGiB: 128
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs:
        - name: cloud-provider
          value: external
  files:
    - path: /etc/kubernetes/azure.json
      owner: root:root
      permissions: "0644"
      contentFrom:
        secret:
          name: "${CLUSTER_NAME}-azure-json"
          key: worker-node-azure.json
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  selector:
    matchLabels:
      cluster.x-k8s.io/pool-name: "${CLUSTER_NAME}-workers"
  checks:
    # A Node has no provider ID and is not Ready until the add-ons run, so both get half an hour.
    nodeStartupTimeoutSeconds: 1800
    unhealthyNodeConditions:
      - type: Ready
        status: Unknown
        timeoutSeconds: 300
      - type: Ready
        status: "False"
        timeoutSeconds: 1800
  remediation:
    # More than half is an outage, and nothing is replaced. It rounds down, so a lone worker never is.
    triggerIf:
      unhealthyLessThanOrEqualTo: 50%
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: CapstanRemediationTemplate
      name: "${CLUSTER_NAME}-workers"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanRemediationTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      preservation:
        # An evicted machine has no VM to debug, so none is kept without being asked.
        maxMachines: 0
