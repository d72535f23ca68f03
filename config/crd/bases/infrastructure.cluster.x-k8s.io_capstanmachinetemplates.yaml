---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: capstanmachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: CapstanMachineTemplate
    listKind: CapstanMachineTemplateList
    plural: capstanmachinetemplates
    singular: capstanmachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.vmSize
      name: Size
      type: string
    - jsonPath: .status.capacity.cpu
      name: CPU
      type: string
    - jsonPath: .status.capacity.memory
      name: Memory
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: CapstanMachineTemplate describes the VMs of a CapstanMachineSet,
          a MachineDeployment or a control plane.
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
                description: template describes the CapstanMachines to make.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each CapstanMachine.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    description: 'spec describes each VM. It cannot change: make a
                      new template and refer to that.'
                    properties:
                      bootDiagnostics:
                        description: bootDiagnostics says whether Azure keeps the
                          VM's serial log in storage that it manages. The default
                          is Managed.
                        enum:
                        - Managed
                        - Disabled
                        type: string
                      dataDisks:
                        description: dataDisks are empty disks that are created and
                          deleted with the VM.
                        items:
                          description: MachineDataDisk is an empty managed disk that
                            lives as long as its VM.
                          properties:
                            caching:
                              description: caching is how the host caches the disk.
                                The default is None.
                              enum:
                              - None
                              - ReadOnly
                              - ReadWrite
                              type: string
                            diskEncryptionSetID:
                              description: diskEncryptionSetID encrypts the disk with
                                a key that you manage.
                              maxLength: 1024
                              pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                              type: string
                            lun:
                              description: lun is the disk's logical unit number.
                                On a SCSI controller the disk is /dev/disk/azure/scsi1/lun<N>.
                              format: int32
                              maximum: 63
                              minimum: 0
                              type: integer
                            name:
                              description: name tells the disk from the machine's
                                others. It ends the disk's name in Azure.
                              maxLength: 32
                              minLength: 1
                              pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                              type: string
                            sizeGiB:
                              description: sizeGiB is the size of the disk.
                              format: int32
                              maximum: 65536
                              minimum: 1
                              type: integer
                            storageAccountType:
                              description: storageAccountType is the kind of managed
                                disk. The default is Premium_LRS, or StandardSSD_LRS
                                for a size without premium storage.
                              enum:
                              - Standard_LRS
                              - StandardSSD_LRS
                              - StandardSSD_ZRS
                              - Premium_LRS
                              - Premium_ZRS
                              - PremiumV2_LRS
                              - UltraSSD_LRS
                              type: string
                          required:
                          - lun
                          - name
                          - sizeGiB
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                        x-kubernetes-validations:
                        - message: give each data disk its own lun
                          rule: self.all(a, self.exists_one(b, b.lun == a.lun))
                      encryptionAtHost:
                        description: encryptionAtHost encrypts temporary disks and
                          disk caches on the VM's host. The subscription must have
                          the feature enabled.
                        type: boolean
                      image:
                        description: image is the operating system image. The default
                          is Cluster API's reference Ubuntu image for the machine's
                          Kubernetes version.
                        properties:
                          gallery:
                            description: gallery is an image in an Azure Compute Gallery.
                            properties:
                              image:
                                description: image is the name of the image definition.
                                maxLength: 128
                                minLength: 1
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                type: string
                              name:
                                description: name is the name of a private gallery
                                  or the public name of a community gallery.
                                maxLength: 128
                                minLength: 1
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                type: string
                              resourceGroup:
                                description: resourceGroup holds a private gallery.
                                  Leave it unset for a community gallery.
                                maxLength: 90
                                minLength: 1
                                pattern: ^[^/]+$
                                type: string
                              subscriptionID:
                                description: subscriptionID holds a private gallery.
                                  The default is the cluster's subscription.
                                maxLength: 36
                                pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                                type: string
                              version:
                                description: version is the image version, or "latest".
                                  The default is the machine's Kubernetes version
                                  without its "v".
                                maxLength: 128
                                minLength: 1
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                type: string
                            required:
                            - image
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: a private gallery needs resourceGroup; for
                                a community gallery remove subscriptionID
                              rule: '!has(self.subscriptionID) || has(self.resourceGroup)'
                          id:
                            description: id is the resource ID of a managed image
                              or of a gallery image version.
                            maxLength: 1024
                            pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                            type: string
                          marketplace:
                            description: marketplace is an image in the Azure Marketplace.
                            properties:
                              offer:
                                description: offer is the publisher's name for a family
                                  of images.
                                maxLength: 128
                                minLength: 1
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                type: string
                              publisher:
                                description: publisher is the organisation that made
                                  the image.
                                maxLength: 128
                                minLength: 1
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                type: string
                              purchasePlan:
                                description: purchasePlan sends the purchase plan
                                  that third-party images require. The subscription
                                  must have accepted its terms.
                                type: boolean
                              sku:
                                description: sku is one image of the offer.
                                maxLength: 128
                                minLength: 1
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                type: string
                              version:
                                description: version is the image version, or "latest".
                                maxLength: 128
                                minLength: 1
                                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                                type: string
                            required:
                            - offer
                            - publisher
                            - sku
                            - version
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of gallery, marketplace and id,
                            or remove image to use the reference image
                          rule: '[has(self.gallery), has(self.marketplace), has(self.id)].exists_one(set,
                            set)'
                      network:
                        description: network configures the VM's network interface.
                        properties:
                          acceleratedNetworking:
                            description: acceleratedNetworking gives the VM a hardware
                              network interface. The default is true where the size
                              supports it.
                            type: boolean
                          ipForwarding:
                            description: ipForwarding lets the VM send from addresses
                              that are not its own, as a CNI without an overlay needs.
                              The default is false.
                            type: boolean
                          patch:
                            description: |-
                              patch is a JSON merge patch on the body that creates the network interface in Azure, such as
                              {properties: {dnsSettings: {dnsServers: [10.0.0.4]}}}. An unknown field is an error, and so is one that Capstan depends on.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          subnetID:
                            description: subnetID is a subnet to join in place of
                              the cluster's node or control plane subnet.
                            maxLength: 1024
                            pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                            type: string
                        type: object
                      osDisk:
                        description: osDisk is the disk that the VM boots from. It
                          is deleted with the VM.
                        properties:
                          caching:
                            description: caching is how the host caches the disk.
                              The default is ReadWrite.
                            enum:
                            - None
                            - ReadOnly
                            - ReadWrite
                            type: string
                          diskEncryptionSetID:
                            description: diskEncryptionSetID encrypts the disk with
                              a key that you manage.
                            maxLength: 1024
                            pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                            type: string
                          ephemeral:
                            description: ephemeral puts the disk on the named local
                              storage of the host, and not on a managed disk.
                            enum:
                            - CacheDisk
                            - ResourceDisk
                            - NvmeDisk
                            type: string
                          sizeGiB:
                            description: sizeGiB is the size of the disk. The default
                              is the size of the image.
                            format: int32
                            maximum: 4095
                            minimum: 1
                            type: integer
                          storageAccountType:
                            description: storageAccountType is the kind of managed
                              disk. The default is Premium_LRS, or StandardSSD_LRS
                              for a size without premium storage.
                            enum:
                            - Standard_LRS
                            - StandardSSD_LRS
                            - StandardSSD_ZRS
                            - Premium_LRS
                            - Premium_ZRS
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: 'an ephemeral OS disk lives on the host: remove
                            storageAccountType, caching and diskEncryptionSetID'
                          rule: '!has(self.ephemeral) || !(has(self.storageAccountType)
                            || has(self.caching) || has(self.diskEncryptionSetID))'
                      patch:
                        description: |-
                          patch is a JSON merge patch on the body that creates the VM in Azure, for what has no field here,
                          such as {properties: {licenseType: UBUNTU_PRO}}. An unknown field is an error, and so is one that Capstan depends on.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      placement:
                        description: |-
                          placement applies under a MachineDeployment or a control plane; a CapstanMachineSet has its own.
                          When it is unset, a Machine with a failure domain goes to that zone, a Spot VM goes where Azure
                          chooses, and any other joins the availability set of its MachineDeployment or control plane.
                        enum:
                        - AvailabilitySet
                        - NoAvailabilitySet
                        type: string
                      spot:
                        description: spot makes the VM a Spot VM, which Azure may
                          evict at any time. Spot VMs cannot join an availability
                          set.
                        properties:
                          evictionPolicy:
                            description: evictionPolicy is what Azure does with an
                              evicted VM. The default is Delete; a deallocated VM
                              keeps its disks and its quota.
                            enum:
                            - Delete
                            - Deallocate
                            type: string
                          maxPrice:
                            description: maxPrice is the most to pay, in US dollars
                              an hour, such as "0.05". The default, "-1", pays up
                              to the on-demand price.
                            maxLength: 16
                            type: string
                            x-kubernetes-validations:
                            - message: maxPrice must be -1, or a price above zero
                                with at most five decimals
                              rule: self == '-1' || (self.matches('^[0-9]+([.][0-9]{1,5})?$')
                                && self.matches('[1-9]'))
                        type: object
                      sshPublicKey:
                        description: sshPublicKey is an OpenSSH public key for the
                          user "capstan". When it is unset or empty, nobody can log
                          in over SSH.
                        maxLength: 16384
                        type: string
                        x-kubernetes-validations:
                        - message: sshPublicKey must be one line of a .pub file, starting
                            with ssh-rsa or ssh-ed25519; do not encode it in base64
                          rule: self == '' || self.matches('^(ssh-rsa|ssh-ed25519)
                            [A-Za-z0-9+/=]+( .*)?[[:space:]]*$')
                      tags:
                        additionalProperties:
                          description: TagValue is the value of an Azure tag.
                          maxLength: 256
                          type: string
                        description: tags are put on the VM and its network interface,
                          over those of the CapstanCluster.
                        maxProperties: 40
                        type: object
                        x-kubernetes-validations:
                        - message: 'tags starting with capstan- are reserved: choose
                            another key'
                          rule: self.all(k, !k.matches('^(?i)capstan-'))
                        - message: 'Azure refuses a tag key that is empty, is over
                            512 characters or holds one of < > % & \ ? /: rename it'
                          rule: self.all(k, k.matches(r'^[^<>%&\\?/]{1,512}$'))
                      trustedLaunch:
                        description: trustedLaunch boots the VM with trusted launch,
                          which the size and the image must support.
                        properties:
                          secureBoot:
                            description: secureBoot lets only signed boot loaders,
                              kernels and drivers run. The default is true.
                            type: boolean
                          vTPM:
                            description: vTPM gives the VM a virtual Trusted Platform
                              Module. The default is true.
                            type: boolean
                        type: object
                      userAssignedIdentityIDs:
                        description: userAssignedIdentityIDs are the managed identities
                          that the VM runs as. The generated azure.json names the
                          first.
                        items:
                          description: ResourceID is a full Azure resource ID, starting
                            with /subscriptions/.
                          maxLength: 1024
                          pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: 'each entry must be the resource ID of a user-assigned
                            identity, as printed by: az identity show --query id'
                          rule: self.all(id, id.matches('(?i)/providers/Microsoft[.]ManagedIdentity/userAssignedIdentities/[^/]+$'))
                      vmSize:
                        description: vmSize is the Azure VM size, such as Standard_D4s_v5,
                          in any letter case.
                        maxLength: 128
                        minLength: 1
                        type: string
                        x-kubernetes-validations:
                        - message: vmSize must be the name of an Azure VM size, such
                            as Standard_D4s_v5
                          rule: self.matches('^[A-Za-z0-9_-]+$')
                    required:
                    - vmSize
                    type: object
                    x-kubernetes-validations:
                    - message: 'Azure refuses Spot VMs in an availability set: remove
                        spot or placement'
                      rule: '!has(self.spot) || !has(self.placement) || self.placement
                        != ''AvailabilitySet'''
                required:
                - spec
                type: object
            required:
            - template
            type: object
          status:
            default: {}
            description: status describes one machine of the template.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: capacity is the processors, memory and GPUs of one machine.
                  It is known once a Cluster uses the template.
                type: object
              conditions:
                description: conditions are Ready and Paused.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              nodeInfo:
                description: nodeInfo is the architecture and operating system of
                  one machine.
                properties:
                  architecture:
                    description: architecture is the processor architecture.
                    enum:
                    - amd64
                    - arm64
                    type: string
                  operatingSystem:
                    description: operatingSystem is the operating system.
                    maxLength: 32
                    type: string
                type: object
              observedGeneration:
                default: -1
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              troubles:
                description: troubles are the reasons among the conditions that need
                  a person, or will if they last.
                items:
                  description: Trouble is a reason that needs a person, or will if
                    it lasts.
                  properties:
                    absentSince:
                      description: absentSince is when it left the conditions. It
                        stays listed for two minutes more, in case a retry brings
                        it back.
                      format: date-time
                      type: string
                    needsPerson:
                      description: needsPerson is true once it is not expected to
                        pass by itself.
                      type: boolean
                    reason:
                      description: reason is that of one or more of the conditions,
                        whose messages say more.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    since:
                      description: since is when it began.
                      format: date-time
                      type: string
                  required:
                  - reason
                  - since
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - reason
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
