# Kubeadm clusters on VMs, with a public API server. Workers are CapstanMachineSets or MachineDeployments.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: capstan-vm
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: CapstanClusterTemplate
      name: capstan-vm
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: capstan-vm
    machineInfrastructure:
      templateRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: CapstanMachineTemplate
        name: capstan-vm-control-plane
  workers:
    machinePools:
      - class: machineset
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: capstan-vm-workers
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: CapstanMachineSetTemplate
            name: capstan-vm-workers
    machineDeployments:
      - class: machinedeployment
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: capstan-vm-machinedeployment
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: CapstanMachineTemplate
            name: capstan-vm-workers
  variables:
    - name: identity
      required: true
      schema:
        openAPIV3Schema:
          type: string
          description: The CapstanIdentity that acts for the cluster.
    - name: subscriptionID
      required: true
      schema:
        openAPIV3Schema:
          type: string
          description: The Azure subscription.
    - name: location
      required: true
      schema:
        openAPIV3Schema:
          type: string
          description: The Azure region.
    - name: resourceGroup
      required: false
      schema:
        openAPIV3Schema:
          type: string
          description: The resource group. The default is the Cluster's name.
    - name: controlPlaneIdentityID
      required: true
      schema:
        openAPIV3Schema:
          type: string
          description: The resource ID of the user-assigned identity that the cloud provider runs as.
    - name: controlPlaneVMSize
      required: true
      schema:
        openAPIV3Schema:
          type: string
          description: The VM size of the control plane.
          default: Standard_D4s_v5
    - name: vmSize
      required: true
      schema:
        openAPIV3Schema:
          type: string
          description: The VM size of the workers. A pool or deployment can override it.
          default: Standard_D4s_v5
  patches:
    - name: account
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: CapstanClusterTemplate
            matchResources:
              infrastructureCluster: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/identityRef/name
              valueFrom:
                variable: identity
            - op: add
              path: /spec/template/spec/subscriptionID
              valueFrom:
                variable: subscriptionID
            - op: add
              path: /spec/template/spec/location
              valueFrom:
                variable: location
    - name: resourceGroup
      enabledIf: '{{ if .resourceGroup }}true{{ end }}'
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: CapstanClusterTemplate
            matchResources:
              infrastructureCluster: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/resourceGroup
              valueFrom:
                variable: resourceGroup
    - name: machines
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: CapstanMachineTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/vmSize
              valueFrom:
                variable: controlPlaneVMSize
            - op: add
              path: /spec/template/spec/userAssignedIdentityIDs
              valueFrom:
                template: '[{{ .controlPlaneIdentityID | toJson }}]'
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: CapstanMachineSetTemplate
            matchResources:
              machinePoolClass:
                names: [machineset]
          jsonPatches:
            - op: add
              path: /spec/template/spec/machine/vmSize
              valueFrom:
                variable: vmSize
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: CapstanMachineTemplate
            matchResources:
              machineDeploymentClass:
                names: [machinedeployment]
          jsonPatches:
            - op: add
              path: /spec/template/spec/vmSize
              valueFrom:
                variable: vmSize
    - name: azureJSON
      definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/files
              valueFrom:
                template: |
                  - path: /etc/kubernetes/azure.json
                    owner: root:root
                    permissions: "0644"
                    contentFrom:
                      secret:
                        name: "{{ .builtin.cluster.name }}-azure-json"
                        key: control-plane-azure.json
        - selector:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            matchResources:
              machinePoolClass:
                names: [machineset]
              machineDeploymentClass:
                names: [machinedeployment]
          jsonPatches:
            - op: add
              path: /spec/template/spec/files
              valueFrom:
                template: |
                  - path: /etc/kubernetes/azure.json
                    owner: root:root
                    permissions: "0644"
                    contentFrom:
                      secret:
                        name: "{{ .builtin.cluster.name }}-azure-json"
                        key: worker-node-azure.json
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanClusterTemplate
metadata:
  name: capstan-vm
spec:
  template:
    spec:
      # Required variables replace the identity, the subscription and the location.
      identityRef:
        name: unset
      subscriptionID: 00000000-0000-0000-0000-000000000000
      location: unset
      apiServer:
        type: Public
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: capstan-vm
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          controllerManager:
            extraArgs:
              - name: cloud-provider
                value: external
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
        mounts:
          - [LABEL=etcd_disk, /var/lib/etcddisk]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineTemplate
metadata:
  name: capstan-vm-control-plane
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk:
        sizeGiB: 128
      dataDisks:
        - name: etcd
          lun: 0
          sizeGiB: 256
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineSetTemplate
metadata:
  name: capstan-vm-workers
spec:
  template:
    spec:
      machine:
        vmSize: Standard_D4s_v5
        osDisk:
          sizeGiB: 128
      placement: AvailabilitySet
      deletion:
        podDisruptionBudgets: Respect
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineTemplate
metadata:
  name: capstan-vm-workers
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk:
        sizeGiB: 128
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: capstan-vm-workers
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: '{{ ds.meta_data["local_hostname"] }}'
          kubeletExtraArgs:
            - name: cloud-provider
              value: external
---
# Each class has its own, so that a change to one replaces no machine of the other.
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: capstan-vm-machinedeployment
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: '{{ ds.meta_data["local_hostname"] }}'
          kubeletExtraArgs:
            - name: cloud-provider
              value: external
