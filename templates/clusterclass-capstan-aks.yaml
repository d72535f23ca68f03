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
    # An object is passed on whole, and Capstan's own API checks it, so that the class follows that API as it grows.
    - name: network
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The CapstanCluster's network. Without it AKS makes one.
          x-kubernetes-preserve-unknown-fields: true
    - name: tags
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: Azure tags. A pool can override them.
          additionalProperties: {type: string}
    - name: podNetwork
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The AKSControlPlane's network, which has the CNI plugin and the ranges of pods and services.
          x-kubernetes-preserve-unknown-fields: true
    - name: apiServer
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: Who can reach the API server.
          x-kubernetes-preserve-unknown-fields: true
    - name: entraID
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: Sign-in through Microsoft Entra ID. Azure cannot turn it off again.
          x-kubernetes-preserve-unknown-fields: true
    - name: workloadIdentity
      required: false
      schema:
        openAPIV3Schema:
          type: boolean
          description: Lets pods sign in to Entra ID. Either value turns on the OIDC issuer.
    - name: userAssignedIdentities
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The AKSControlPlane's identity, which names the identities of the cluster and of its kubelets.
          x-kubernetes-preserve-unknown-fields: true
    - name: autoUpgrade
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The upgrades that AKS starts by itself.
          x-kubernetes-preserve-unknown-fields: true
    - name: maintenanceWindows
      required: false
      schema:
        openAPIV3Schema:
          type: array
          description: When AKS may start them.
          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - name: subnetID
      required: false
      schema:
        openAPIV3Schema:
          type: string
          description: The nodes' subnet, in place of the cluster's. Changing it replaces the pool.
    - name: zones
      required: false
      schema:
        openAPIV3Schema:
          type: array
          description: The nodes' availability zones. Changing them replaces the pool.
          items: {type: string}
    - name: spot
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: Makes the nodes Spot VMs. Set it as an override, since a System pool cannot be Spot.
          x-kubernetes-preserve-unknown-fields: true
    - name: nodeLabels
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: Labels of the nodes, changed in place.
          additionalProperties: {type: string}
    - name: nodeTaints
      required: false
      schema:
        openAPIV3Schema:
          type: array
          description: Taints of the nodes, changed in place.
          items:
            type: object
            required: [key, effect]
            properties:
              key: {type: string, maxLength: 317, pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'}
              value: {type: string, maxLength: 63, pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'}
              effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
    - name: autoscaling
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The minCount and maxCount of AKS's autoscaler. Leave out the replicas of each pool that has them.
          x-kubernetes-preserve-unknown-fields: true
    - name: deletion
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: How a pool's nodes are removed, and whether PodDisruptionBudgets hold that up.
          x-kubernetes-preserve-unknown-fields: true
    - name: replacement
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: How many nodes a pool may have beyond its replicas while it is replaced.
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
        - selector: &controlPlane
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AKSControlPlaneTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - {op: add, path: /spec/template/spec/tier, valueFrom: {variable: tier}}
    - name: vmSize
      definitions:
        - selector: &pools
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AKSMachinePoolTemplate
            matchResources:
              machinePoolClass:
                names: [system, user]
          jsonPatches:
            - {op: add, path: /spec/template/spec/machine/vmSize, valueFrom: {variable: vmSize}}
    # A variable that is not set patches nothing, so a new one changes no cluster that exists.
    - name: network
      enabledIf: '{{ hasKey . "network" }}'
      definitions:
        - selector: *infrastructure
          jsonPatches:
            - {op: add, path: /spec/template/spec/network, valueFrom: {variable: network}}
    - name: tags
      enabledIf: '{{ hasKey . "tags" }}'
      definitions:
        - selector: *infrastructure
          jsonPatches:
            - {op: add, path: /spec/template/spec/tags, valueFrom: {variable: tags}}
        - selector: *pools
          jsonPatches:
            - {op: add, path: /spec/template/spec/tags, valueFrom: {variable: tags}}
    - name: podNetwork
      enabledIf: '{{ hasKey . "podNetwork" }}'
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - {op: add, path: /spec/template/spec/network, valueFrom: {variable: podNetwork}}
    - name: apiServer
      enabledIf: '{{ hasKey . "apiServer" }}'
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - {op: add, path: /spec/template/spec/apiServer, valueFrom: {variable: apiServer}}
    - name: entraID
      enabledIf: '{{ hasKey . "entraID" }}'
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - {op: add, path: /spec/template/spec/entraID, valueFrom: {variable: entraID}}
    - name: workloadIdentity
      enabledIf: '{{ hasKey . "workloadIdentity" }}'
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - {op: add, path: /spec/template/spec/workloadIdentity, valueFrom: {variable: workloadIdentity}}
            - {op: add, path: /spec/template/spec/oidcIssuer, value: true}
    - name: userAssignedIdentities
      enabledIf: '{{ hasKey . "userAssignedIdentities" }}'
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - {op: add, path: /spec/template/spec/identity, valueFrom: {variable: userAssignedIdentities}}
    - name: autoUpgrade
      enabledIf: '{{ hasKey . "autoUpgrade" }}'
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - {op: add, path: /spec/template/spec/autoUpgrade, valueFrom: {variable: autoUpgrade}}
    - name: maintenanceWindows
      enabledIf: '{{ hasKey . "maintenanceWindows" }}'
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - {op: add, path: /spec/template/spec/maintenanceWindows, valueFrom: {variable: maintenanceWindows}}
    - name: subnetID
      enabledIf: '{{ hasKey . "subnetID" }}'
      definitions:
        - selector: *pools
          jsonPatches:
            - {op: add, path: /spec/template/spec/machine/subnetID, valueFrom: {variable: subnetID}}
    - name: zones
      enabledIf: '{{ hasKey . "zones" }}'
      definitions:
        - selector: *pools
          jsonPatches:
            - {op: add, path: /spec/template/spec/machine/zones, valueFrom: {variable: zones}}
    - name: spot
      enabledIf: '{{ hasKey . "spot" }}'
      definitions:
        - selector: *pools
          jsonPatches:
            - {op: add, path: /spec/template/spec/machine/spot, valueFrom: {variable: spot}}
    - name: nodeLabels
      enabledIf: '{{ hasKey . "nodeLabels" }}'
      definitions:
        - selector: *pools
          jsonPatches:
            - {op: add, path: /spec/template/spec/nodeLabels, valueFrom: {variable: nodeLabels}}
    - name: nodeTaints
      enabledIf: '{{ hasKey . "nodeTaints" }}'
      definitions:
        - selector: *pools
          jsonPatches:
            - {op: add, path: /spec/template/spec/nodeTaints, valueFrom: {variable: nodeTaints}}
    - name: autoscaling
      enabledIf: '{{ hasKey . "autoscaling" }}'
      definitions:
        - selector: *pools
          jsonPatches:
            - {op: add, path: /spec/template/spec/autoscaling, valueFrom: {variable: autoscaling}}
    - name: deletion
      enabledIf: '{{ hasKey . "deletion" }}'
      definitions:
        - selector: *pools
          jsonPatches:
            - {op: add, path: /spec/template/spec/deletion, valueFrom: {variable: deletion}}
    - name: replacement
      enabledIf: '{{ hasKey . "replacement" }}'
      definitions:
        - selector: *pools
          jsonPatches:
            - {op: add, path: /spec/template/spec/replacement, valueFrom: {variable: replacement}}
    # Delete is not copied, so that a pool follows a CapstanCluster that is set to Orphan while it is being deleted.
    - name: orphan
      enabledIf: '{{ eq (default "Delete" .azureResources) "Orphan" }}'
      definitions:
        - selector: *pools
          jsonPatches:
            - op: add
              path: /spec/template/spec/deletion
              valueFrom:
                template: '{{ merge (default dict .deletion) (dict "azureResources" "Orphan") | toJson }}'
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
