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
    healthCheck:
      checks: &checks
        # A Node has no provider ID and is not Ready until the add-ons run, so both get half an hour.
        nodeStartupTimeoutSeconds: 1800
        unhealthyNodeConditions:
          - {type: Ready, status: Unknown, timeoutSeconds: 300}
          - {type: Ready, status: "False", timeoutSeconds: 1800}
      remediation:
        # Several failures at once have a cause that a new machine would not mend.
        triggerIf:
          unhealthyLessThanOrEqualTo: 1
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
        healthCheck:
          checks: *checks
          remediation:
            # More than half is an outage, and nothing is replaced. It rounds down, so a lone worker never is.
            triggerIf:
              unhealthyLessThanOrEqualTo: 50%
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
    - name: revision
      required: false
      schema:
        openAPIV3Schema:
          type: integer
          description: Takes in the changes to this class that replace machines. Give a new cluster the highest.
          minimum: 1
          maximum: 2
    # An object is passed on whole, and Capstan's own API checks it, so that the class follows that API as it grows.
    - name: network
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The CapstanCluster's network. Without it Capstan makes one with default addresses.
          x-kubernetes-preserve-unknown-fields: true
    - name: allowedCIDRs
      required: false
      schema:
        openAPIV3Schema:
          type: array
          description: The only sources that the API server answers.
          minItems: 1
          items: {type: string}
    - name: failureDomains
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: Which zones the control plane and MachineDeployments may use.
          x-kubernetes-preserve-unknown-fields: true
    - name: tags
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: Azure tags, changed in place. A machine pool can override them.
          additionalProperties: {type: string}
    - name: machineTags
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: More Azure tags for workers, and the way to tag one MachineDeployment. A change rolls the workers.
          additionalProperties: {type: string}
    - name: azureResources
      required: false
      schema:
        openAPIV3Schema:
          type: string
          description: What deleting the Cluster, or one of its machine pools, does in Azure. The default is Delete.
          enum: [Delete, Orphan]
    - name: image
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The image of every machine, in place of the reference image. A change rolls them.
          x-kubernetes-preserve-unknown-fields: true
    - name: subnetID
      required: false
      schema:
        openAPIV3Schema:
          type: string
          description: The workers' subnet, in place of the cluster's. A change rolls them.
    - name: placement
      required: false
      schema:
        openAPIV3Schema:
          type: string
          description: How workers are spread. A change rolls them.
          enum: [AvailabilitySet, Zones]
    - name: spot
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: Makes the workers Spot VMs, which no availability set takes. A change rolls them.
          x-kubernetes-preserve-unknown-fields: true
    - name: nodeLabels
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: Labels that workers join with.
          maxProperties: 100
          additionalProperties: {type: string, maxLength: 63, pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'}
          x-kubernetes-validations:
            - rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
              message: each key must be a Kubernetes label key, such as team or example.com/team
            - rule: self.all(k, !k.matches('(^|[.])(kubernetes|k8s)[.]io/') || k.matches('(^|[.])(node|kubelet)[.]kubernetes[.]io/'))
              message: a kubelet does not start with a label under kubernetes.io or k8s.io, such as a node role
    - name: nodeTaints
      required: false
      schema:
        openAPIV3Schema:
          type: array
          description: Taints that workers join with.
          items:
            type: object
            required: [key, effect]
            properties:
              key: {type: string, maxLength: 317, pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'}
              value: {type: string, maxLength: 63, pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'}
              effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
    - name: deletion
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: How a machine pool's nodes are removed, and whether PodDisruptionBudgets hold that up.
          x-kubernetes-preserve-unknown-fields: true
    - name: fallback
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: What a machine pool makes when Azure has no room for its own size.
          x-kubernetes-preserve-unknown-fields: true
  patches:
    - name: account
      definitions:
        - selector: &infrastructure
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
        - selector: *infrastructure
          jsonPatches:
            - op: add
              path: /spec/template/spec/resourceGroup
              valueFrom:
                variable: resourceGroup
    - name: machines
      definitions:
        - selector: &controlPlaneMachines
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
        - selector: &sets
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
        - selector: &deployments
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
        - selector: &controlPlane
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
        - selector: &workerBootstrap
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
    # A variable that is not set patches nothing, so a new one changes no cluster that exists.
    - name: revision2
      enabledIf: '{{ ge (int .revision) 2 }}'
      definitions:
        - selector: *controlPlane
          jsonPatches:
            # Calico hands out pod addresses. A /24 for each Node would use up the pod range at 256 nodes.
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/controllerManager/extraArgs/-
              value: {name: allocate-node-cidrs, value: "false"}
            # The list replaces cloud-init's own, which formats the temporary disk of a size that has one.
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/diskSetup/filesystems/-
              value: {device: ephemeral0.1, filesystem: ext4, label: ephemeral0}
    - name: network
      enabledIf: '{{ hasKey . "network" }}'
      definitions:
        - selector: *infrastructure
          jsonPatches:
            - {op: add, path: /spec/template/spec/network, valueFrom: {variable: network}}
    - name: allowedCIDRs
      enabledIf: '{{ hasKey . "allowedCIDRs" }}'
      definitions:
        - selector: *infrastructure
          jsonPatches:
            - {op: add, path: /spec/template/spec/apiServer/allowedCIDRs, valueFrom: {variable: allowedCIDRs}}
    - name: failureDomains
      enabledIf: '{{ hasKey . "failureDomains" }}'
      definitions:
        - selector: *infrastructure
          jsonPatches:
            - {op: add, path: /spec/template/spec/failureDomains, valueFrom: {variable: failureDomains}}
    - name: tags
      enabledIf: '{{ hasKey . "tags" }}'
      definitions:
        - selector: *infrastructure
          jsonPatches:
            - {op: add, path: /spec/template/spec/tags, valueFrom: {variable: tags}}
        - selector: *sets
          jsonPatches:
            - {op: add, path: /spec/template/spec/tags, valueFrom: {variable: tags}}
    - name: machineTags
      enabledIf: '{{ hasKey . "machineTags" }}'
      definitions:
        - selector: *sets
          jsonPatches:
            - {op: add, path: /spec/template/spec/machine/tags, valueFrom: {variable: machineTags}}
        - selector: *deployments
          jsonPatches:
            - {op: add, path: /spec/template/spec/tags, valueFrom: {variable: machineTags}}
    - name: azureResources
      enabledIf: '{{ hasKey . "azureResources" }}'
      definitions:
        - selector: *infrastructure
          jsonPatches:
            - op: add
              path: /spec/template/spec/deletion
              valueFrom:
                template: '{azureResources: {{ .azureResources }}}'
    - name: image
      enabledIf: '{{ hasKey . "image" }}'
      definitions:
        - selector: *controlPlaneMachines
          jsonPatches:
            - {op: add, path: /spec/template/spec/image, valueFrom: {variable: image}}
        - selector: *sets
          jsonPatches:
            - {op: add, path: /spec/template/spec/machine/image, valueFrom: {variable: image}}
        - selector: *deployments
          jsonPatches:
            - {op: add, path: /spec/template/spec/image, valueFrom: {variable: image}}
    - name: subnetID
      enabledIf: '{{ hasKey . "subnetID" }}'
      definitions:
        - selector: *sets
          jsonPatches:
            - op: add
              path: /spec/template/spec/machine/network
              valueFrom:
                template: '{subnetID: {{ .subnetID | toJson }}}'
        - selector: *deployments
          jsonPatches:
            - op: add
              path: /spec/template/spec/network
              valueFrom:
                template: '{subnetID: {{ .subnetID | toJson }}}'
    - name: spot
      enabledIf: '{{ hasKey . "spot" }}'
      definitions:
        - selector: *sets
          jsonPatches:
            - {op: add, path: /spec/template/spec/machine/spot, valueFrom: {variable: spot}}
            - {op: add, path: /spec/template/spec/placement, value: Zones}
        - selector: *deployments
          jsonPatches:
            - {op: add, path: /spec/template/spec/spot, valueFrom: {variable: spot}}
    - name: placement
      enabledIf: '{{ hasKey . "placement" }}'
      definitions:
        - selector: *sets
          jsonPatches:
            - {op: add, path: /spec/template/spec/placement, valueFrom: {variable: placement}}
        - selector: *deployments
          jsonPatches:
            - op: add
              path: /spec/template/spec/placement
              valueFrom:
                template: '{{ eq .placement "Zones" | ternary "NoAvailabilitySet" "AvailabilitySet" }}'
    - name: nodeLabels
      enabledIf: '{{ not (empty .nodeLabels) }}'
      definitions:
        - selector: *workerBootstrap
          jsonPatches:
            - op: add
              path: /spec/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs/-
              valueFrom:
                template: |
                  {{ $pairs := list }}{{ range $key, $value := .nodeLabels }}{{ $pairs = append $pairs (printf "%s=%s" $key $value) }}{{ end }}
                  {name: node-labels, value: {{ join "," $pairs | toJson }}}
    - name: nodeTaints
      enabledIf: '{{ hasKey . "nodeTaints" }}'
      definitions:
        - selector: *workerBootstrap
          jsonPatches:
            - {op: add, path: /spec/template/spec/joinConfiguration/nodeRegistration/taints, valueFrom: {variable: nodeTaints}}
    - name: deletion
      enabledIf: '{{ hasKey . "deletion" }}'
      definitions:
        - selector: *sets
          jsonPatches:
            - {op: add, path: /spec/template/spec/deletion, valueFrom: {variable: deletion}}
    - name: fallback
      enabledIf: '{{ hasKey . "fallback" }}'
      definitions:
        - selector: *sets
          jsonPatches:
            - {op: add, path: /spec/template/spec/fallback, valueFrom: {variable: fallback}}
    # Delete is not copied, so that a pool follows a CapstanCluster that is set to Orphan while it is being deleted.
    - name: orphan
      enabledIf: '{{ eq (default "Delete" .azureResources) "Orphan" }}'
      definitions:
        - selector: *sets
          jsonPatches:
            - op: add
              path: /spec/template/spec/deletion
              valueFrom:
                template: '{{ merge (default dict .deletion) (dict "azureResources" "Orphan") | toJson }}'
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
