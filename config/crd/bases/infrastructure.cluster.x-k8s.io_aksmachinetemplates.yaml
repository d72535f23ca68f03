---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: aksmachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AKSMachineTemplate
    listKind: AKSMachineTemplateList
    plural: aksmachinetemplates
    singular: aksmachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.vmSize
      name: Size
      type: string
    - jsonPath: .spec.template.spec.zones
      name: Zones
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AKSMachineTemplate is an immutable shape for the nodes of AKSMachinePools.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec holds the template.
            properties:
              template:
                description: template describes the nodes of the pools that refer
                  to it.
                properties:
                  spec:
                    description: spec is the shape of the nodes.
                    properties:
                      encryptionAtHost:
                        description: encryptionAtHost encrypts temporary disks and
                          disk caches on the host.
                        type: boolean
                      fips:
                        description: fips uses a FIPS-enabled image.
                        type: boolean
                      kubelet:
                        description: kubelet configures each node's kubelet.
                        properties:
                          allowedUnsafeSysctls:
                            description: allowedUnsafeSysctls are the unsafe sysctls,
                              or patterns ending in *, that pods may set.
                            items:
                              maxLength: 253
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: set
                          containerLogMaxFiles:
                            description: containerLogMaxFiles is how many log files
                              a container keeps.
                            format: int32
                            minimum: 2
                            type: integer
                          containerLogMaxSizeMB:
                            description: containerLogMaxSizeMB is the size at which
                              a container's log is rotated.
                            format: int32
                            minimum: 1
                            type: integer
                          cpuCFSQuota:
                            description: cpuCFSQuota enforces containers' CPU limits.
                            type: boolean
                          cpuCFSQuotaPeriod:
                            description: cpuCFSQuotaPeriod is the period over which
                              CPU limits are enforced, such as 100ms.
                            maxLength: 32
                            minLength: 1
                            type: string
                          cpuManagerPolicy:
                            description: cpuManagerPolicy is none or static.
                            enum:
                            - none
                            - static
                            type: string
                          failSwapOn:
                            description: failSwapOn keeps the kubelet from starting
                              on a node with swap.
                            type: boolean
                          imageGCHighThreshold:
                            description: imageGCHighThreshold is the percentage of
                              disk use at which images are always collected.
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                          imageGCLowThreshold:
                            description: imageGCLowThreshold is the percentage of
                              disk use below which images are never collected.
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                          podMaxPids:
                            description: podMaxPids is the most processes in a pod,
                              or -1 for no limit.
                            format: int32
                            minimum: -1
                            type: integer
                          topologyManagerPolicy:
                            description: topologyManagerPolicy aligns a pod's resources
                              to NUMA nodes.
                            enum:
                            - none
                            - best-effort
                            - restricted
                            - single-numa-node
                            type: string
                        type: object
                      maxPods:
                        description: maxPods is the most pods that a node runs. A
                          System pool needs at least 30. Unset, AKS chooses.
                        format: int32
                        maximum: 1000
                        minimum: 10
                        type: integer
                      nodePublicIP:
                        description: nodePublicIP gives each node a public address.
                        type: boolean
                      osDisk:
                        description: osDisk is each node's operating system disk.
                        properties:
                          sizeGB:
                            description: sizeGB is the disk's size. Unset, AKS chooses
                              by VM size.
                            format: int32
                            maximum: 2048
                            minimum: 30
                            type: integer
                          type:
                            description: type is Managed, or Ephemeral for the VM's
                              local storage. Unset, AKS chooses Ephemeral where it
                              fits.
                            enum:
                            - Managed
                            - Ephemeral
                            type: string
                        type: object
                      osSKU:
                        description: osSKU is the distribution, such as Ubuntu, AzureLinux
                          or Windows2022. Unset, AKS chooses.
                        maxLength: 64
                        minLength: 1
                        type: string
                      osType:
                        description: osType is the nodes' operating system. The default
                          is Linux.
                        enum:
                        - Linux
                        - Windows
                        type: string
                      patch:
                        description: |-
                          patch is a JSON merge patch on the agent pool's Azure body, for fields that are fixed at creation
                          and have no field here, such as {properties: {linuxOSConfig: {swapFileSizeMB: 1024}}}.
                          An unknown field is an error.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      podSubnetID:
                        description: podSubnetID is the subnet from which pods get
                          their addresses, with Azure CNI without overlay.
                        maxLength: 1024
                        pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                        type: string
                      spot:
                        description: |-
                          spot makes the nodes Spot VMs, which AKS taints kubernetes.azure.com/scalesetpriority=spot:NoSchedule.
                          Write spot: {} for the defaults. A System pool cannot be Spot.
                        properties:
                          evictionPolicy:
                            description: evictionPolicy is what Azure does with an
                              evicted VM. The default is Delete.
                            enum:
                            - Delete
                            - Deallocate
                            type: string
                          maxPrice:
                            description: |-
                              maxPrice is the most to pay, in US dollars an hour, as a quoted number such as "0.05".
                              Unset or "-1", it is the on-demand price.
                            maxLength: 12
                            type: string
                            x-kubernetes-validations:
                            - message: maxPrice must be "-1" or a positive number
                                with at most 5 decimals, such as "0.05"
                              rule: self == '-1' || (self.matches('^[0-9]+([.][0-9]{1,5})?$')
                                && self.matches('[1-9]'))
                        type: object
                      subnetID:
                        description: subnetID is the nodes' subnet. Unset, it is the
                          cluster's.
                        maxLength: 1024
                        pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                        type: string
                      ultraSSD:
                        description: ultraSSD lets nodes attach Ultra Disks.
                        type: boolean
                      vmSize:
                        description: vmSize is the size of each node, such as Standard_D4s_v5,
                          in any letter case.
                        maxLength: 128
                        minLength: 1
                        type: string
                        x-kubernetes-validations:
                        - message: vmSize must be an Azure size name such as Standard_D4s_v5
                          rule: self.matches('^[A-Za-z0-9_-]+$')
                      zones:
                        description: |-
                          zones are the availability zones over which the nodes spread. Unset, a new agent pool takes the
                          MachinePool's failureDomains.
                        items:
                          description: Zone is an availability zone, written as a
                            quoted number such as "1".
                          maxLength: 2
                          pattern: ^[1-9][0-9]?$
                          type: string
                        maxItems: 10
                        type: array
                        x-kubernetes-list-type: set
                    required:
                    - vmSize
                    type: object
                    x-kubernetes-validations:
                    - message: 'an AKSMachineTemplate cannot be changed: create one
                        with another name and point the pool''s templateRef at it'
                      rule: self == oldSelf
                    - message: 'osSKU does not fit osType: use a Windows SKU with
                        osType: Windows, and only then'
                      rule: '!has(self.osSKU) || self.osSKU.startsWith(''Windows'')
                        == (has(self.osType) && self.osType == ''Windows'')'
                required:
                - spec
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
