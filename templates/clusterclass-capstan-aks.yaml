# AKS clusters. A cluster needs at least one pool of the class system.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: capstan-aks
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: CapstanClusterTemplate
      name: capstan-aks
  controlPlane:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AKSControlPlaneTemplate
      name: capstan-aks
  workers:
    machinePools:
      - class: system
        bootstrap: &bootstrap
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AKSBootstrapConfigTemplate
            name: capstan-aks
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AKSMachinePoolTemplate
            name: capstan-aks-system
      - class: user
        bootstrap: *bootstrap
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AKSMachinePoolTemplate
            name: capstan-aks-user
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
    - name: tier
      required: true
      schema:
        openAPIV3Schema:
          type: string
          description: The pricing tier. Free has no uptime SLA.
          enum: [Free, Standard, Premium]
          default: Free
    - name: vmSize
      required: true
      schema:
        openAPIV3Schema:
          type: string
          description: The VM size of the nodes. A pool can override it. Changing it replaces the pool.
          default: Standard_D4s_v5
    - name: azureResources
      required: true
      schema:
        openAPIV3Schema:
          type: string
          description: What deleting the Cluster, or one of its pools, does in Azure.
          enum: [Delete, Orphan]
          default: Delete
  patches:
    - name: account
      definitions:
        - selector: &infrastructure
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: CapstanClusterTemplate
            matchResources:
              infrastructureCluster: true
          jsonPatches:
            - {op: add, path: /spec/template/spec/identityRef/name, valueFrom: {variable: identity}}
            - {op: add, path: /spec/template/spec/subscriptionID, valueFrom: {variable: subscriptionID}}
            - {op: add, path: /spec/template/spec/location, valueFrom: {variable: location}}
            - {op: add, path: /spec/template/spec/deletion/azureResources, valueFrom: {variable: azureResources}}
    - name: resourceGroup
      enabledIf: '{{ if .resourceGroup }}true{{ end }}'
      definitions:
        - selector: *infrastructure
          jsonPatches:
            - {op: add, path: /spec/template/spec/resourceGroup, valueFrom: {variable: resourceGroup}}
    - name: tier
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AKSControlPlaneTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - {op: add, path: /spec/template/spec/tier, valueFrom: {variable: tier}}
    - name: vmSize
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AKSMachinePoolTemplate
            matchResources:
              machinePoolClass:
                names: [system, user]
          jsonPatches:
            - {op: add, path: /spec/template/spec/machine/vmSize, valueFrom: {variable: vmSize}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanClusterTemplate
metadata:
  name: capstan-aks
spec:
  template:
    spec:
      # Required variables replace all of these.
      identityRef:
        name: unset
      subscriptionID: 00000000-0000-0000-0000-000000000000
      location: unset
      deletion:
        azureResources: Delete
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlaneTemplate
metadata:
  name: capstan-aks
spec:
  template:
    spec:
      tier: Free
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSBootstrapConfigTemplate
metadata:
  name: capstan-aks
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePoolTemplate
metadata:
  name: capstan-aks-system
spec:
  template:
    spec:
      mode: System
      machine:
        vmSize: Standard_D4s_v5
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachinePoolTemplate
metadata:
  name: capstan-aks-user
spec:
  template:
    spec:
      mode: User
      machine:
        vmSize: Standard_D4s_v5
