---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: capstanmachinesets.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: CapstanMachineSet
    listKind: CapstanMachineSetList
    plural: capstanmachinesets
    singular: capstanmachineset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .status.upToDateReplicas
      name: Up-to-date
      type: integer
    - jsonPath: .status.preservedMachines
      name: Preserved
      type: integer
    - jsonPath: .spec.templateRef.name
      name: Template
      priority: 1
      type: string
    - jsonPath: .status.placement
      name: Placement
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: 'CapstanMachineSet is the infrastructure of a MachinePool: VMs
          in one availability set or spread over zones.'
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
            description: spec describes the VMs.
            properties:
              deletion:
                description: deletion says how nodes are drained, and whether deleting
                  the set deletes its VMs.
                properties:
                  azureResources:
                    description: |-
                      azureResources says whether deleting the pool deletes its machines in Azure.
                      Unset, it follows the CapstanCluster, whose default is Delete.
                    enum:
                    - Delete
                    - Orphan
                    type: string
                  ignoreAfterSeconds:
                    description: ignoreAfterSeconds is how long IgnoreAfter waits,
                      counted from the start of the removal.
                    format: int32
                    maximum: 31536000
                    minimum: 1
                    type: integer
                  podDisruptionBudgets:
                    description: |-
                      podDisruptionBudgets applies whenever a node is removed: by pool deletion, scale-down or replacement.
                      The default is Respect.
                    enum:
                    - Respect
                    - IgnoreAfter
                    - Ignore
                    type: string
                type: object
                x-kubernetes-validations:
                - message: 'podDisruptionBudgets: IgnoreAfter needs a time: set ignoreAfterSeconds'
                  rule: '!has(self.podDisruptionBudgets) || self.podDisruptionBudgets
                    != ''IgnoreAfter'' || has(self.ignoreAfterSeconds)'
                - message: 'ignoreAfterSeconds applies only to podDisruptionBudgets:
                    IgnoreAfter: remove it, or set that policy'
                  rule: '!has(self.ignoreAfterSeconds) || (has(self.podDisruptionBudgets)
                    && self.podDisruptionBudgets == ''IgnoreAfter'')'
              fallback:
                description: fallback says what else to use when Azure has no capacity
                  or quota for a new machine. Changing it replaces no machine.
                properties:
                  onDemand:
                    description: onDemand lets a set of Spot VMs try the same sizes
                      at the full price, once none can be had as Spot. The default
                      is false.
                    type: boolean
                  vmSizes:
                    description: vmSizes are tried in order after the shape's own
                      size. Each must suit the rest of the shape.
                    items:
                      maxLength: 128
                      minLength: 1
                      pattern: ^[A-Za-z0-9_-]+$
                      type: string
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              machine:
                description: machine gives the shape in place of a template. Changing
                  it replaces the machines.
                properties:
                  bootDiagnostics:
                    description: bootDiagnostics says whether Azure keeps the VM's
                      serial log in storage that it manages. The default is Managed.
                    enum:
                    - Managed
                    - Disabled
                    type: string
                  dataDisks:
                    description: dataDisks are empty disks that are created and deleted
                      with the VM.
                    items:
                      description: MachineDataDisk is an empty managed disk that lives
                        as long as its VM.
                      properties:
                        caching:
                          description: caching is how the host caches the disk. The
                            default is None.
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
                          description: lun is the disk's logical unit number. On a
                            SCSI controller the disk is /dev/disk/azure/scsi1/lun<N>.
                          format: int32
                          maximum: 63
                          minimum: 0
                          type: integer
                        name:
                          description: name tells the disk from the machine's others.
                            It ends the disk's name in Azure.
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
                          description: storageAccountType is the kind of managed disk.
                            The default is Premium_LRS, or StandardSSD_LRS for a size
                            without premium storage.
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
                    description: encryptionAtHost encrypts temporary disks and disk
                      caches on the VM's host. The subscription must have the feature
                      enabled.
                    type: boolean
                  image:
                    description: image is the operating system image. The default
                      is Cluster API's reference Ubuntu image for the machine's Kubernetes
                      version.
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
                            description: name is the name of a private gallery or
                              the public name of a community gallery.
                            maxLength: 128
                            minLength: 1
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            type: string
                          resourceGroup:
                            description: resourceGroup holds a private gallery. Leave
                              it unset for a community gallery.
                            maxLength: 90
                            minLength: 1
                            pattern: ^[^/]+$
                            type: string
                          subscriptionID:
                            description: subscriptionID holds a private gallery. The
                              default is the cluster's subscription.
                            maxLength: 36
                            pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                            type: string
                          version:
                            description: version is the image version, or "latest".
                              The default is the machine's Kubernetes version without
                              its "v".
                            maxLength: 128
                            minLength: 1
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            type: string
                        required:
                        - image
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: a private gallery needs resourceGroup; for a community
                            gallery remove subscriptionID
                          rule: '!has(self.subscriptionID) || has(self.resourceGroup)'
                      id:
                        description: id is the resource ID of a managed image or of
                          a gallery image version.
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
                            description: publisher is the organisation that made the
                              image.
                            maxLength: 128
                            minLength: 1
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            type: string
                          purchasePlan:
                            description: purchasePlan sends the purchase plan that
                              third-party images require. The subscription must have
                              accepted its terms.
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
                    - message: set exactly one of gallery, marketplace and id, or
                        remove image to use the reference image
                      rule: '[has(self.gallery), has(self.marketplace), has(self.id)].exists_one(set,
                        set)'
                  network:
                    description: network configures the VM's network interface.
                    properties:
                      acceleratedNetworking:
                        description: acceleratedNetworking gives the VM a hardware
                          network interface. The default is true where the size supports
                          it.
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
                        description: subnetID is a subnet to join in place of the
                          cluster's node or control plane subnet.
                        maxLength: 1024
                        pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                        type: string
                    type: object
                  osDisk:
                    description: osDisk is the disk that the VM boots from. It is
                      deleted with the VM.
                    properties:
                      caching:
                        description: caching is how the host caches the disk. The
                          default is ReadWrite.
                        enum:
                        - None
                        - ReadOnly
                        - ReadWrite
                        type: string
                      diskEncryptionSetID:
                        description: diskEncryptionSetID encrypts the disk with a
                          key that you manage.
                        maxLength: 1024
                        pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                        type: string
                      ephemeral:
                        description: ephemeral puts the disk on the named local storage
                          of the host, and not on a managed disk.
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
                        description: storageAccountType is the kind of managed disk.
                          The default is Premium_LRS, or StandardSSD_LRS for a size
                          without premium storage.
                        enum:
                        - Standard_LRS
                        - StandardSSD_LRS
                        - StandardSSD_ZRS
                        - Premium_LRS
                        - Premium_ZRS
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: 'an ephemeral OS disk lives on the host: remove storageAccountType,
                        caching and diskEncryptionSetID'
                      rule: '!has(self.ephemeral) || !(has(self.storageAccountType)
                        || has(self.caching) || has(self.diskEncryptionSetID))'
                  patch:
                    description: |-
                      patch is a JSON merge patch on the body that creates the VM in Azure, for what has no field here,
                      such as {properties: {licenseType: UBUNTU_PRO}}. An unknown field is an error, and so is one that Capstan depends on.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  spot:
                    description: spot makes the VM a Spot VM, which Azure may evict
                      at any time. Spot VMs cannot join an availability set.
                    properties:
                      evictionPolicy:
                        description: evictionPolicy is what Azure does with an evicted
                          VM. The default is Delete; a deallocated VM keeps its disks
                          and its quota.
                        enum:
                        - Delete
                        - Deallocate
                        type: string
                      maxPrice:
                        description: maxPrice is the most to pay, in US dollars an
                          hour, such as "0.05". The default, "-1", pays up to the
                          on-demand price.
                        maxLength: 16
                        type: string
                        x-kubernetes-validations:
                        - message: maxPrice must be -1, or a price above zero with
                            at most five decimals
                          rule: self == '-1' || (self.matches('^[0-9]+([.][0-9]{1,5})?$')
                            && self.matches('[1-9]'))
                    type: object
                  sshPublicKey:
                    description: sshPublicKey is an OpenSSH public key for the user
                      "capstan". When it is unset or empty, nobody can log in over
                      SSH.
                    maxLength: 16384
                    type: string
                    x-kubernetes-validations:
                    - message: sshPublicKey must be one line of a .pub file, starting
                        with ssh-rsa or ssh-ed25519; do not encode it in base64
                      rule: self == '' || self.matches('^(ssh-rsa|ssh-ed25519) [A-Za-z0-9+/=]+(
                        .*)?[[:space:]]*$')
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
                    - message: 'tags starting with capstan- are reserved: choose another
                        key'
                      rule: self.all(k, !k.matches('^(?i)capstan-'))
                    - message: 'Azure refuses a tag key that is empty, is over 512
                        characters or holds one of < > % & \ ? /: rename it'
                      rule: self.all(k, k.matches(r'^[^<>%&\\?/]{1,512}$'))
                  trustedLaunch:
                    description: trustedLaunch boots the VM with trusted launch, which
                      the size and the image must support.
                    properties:
                      secureBoot:
                        description: secureBoot lets only signed boot loaders, kernels
                          and drivers run. The default is true.
                        type: boolean
                      vTPM:
                        description: vTPM gives the VM a virtual Trusted Platform
                          Module. The default is true.
                        type: boolean
                    type: object
                  userAssignedIdentityIDs:
                    description: userAssignedIdentityIDs are the managed identities
                      that the VM runs as. The generated azure.json names the first.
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
                    - message: vmSize must be the name of an Azure VM size, such as
                        Standard_D4s_v5
                      rule: self.matches('^[A-Za-z0-9_-]+$')
                required:
                - vmSize
                type: object
              placement:
                description: |-
                  placement spreads the VMs over one availability set or over zones. The zones are the MachinePool's
                  failureDomains, or else all of the region's that offer the size. Unset, it is Zones for Spot VMs
                  and for a MachinePool with failureDomains, and otherwise AvailabilitySet. Changing it replaces the machines.
                enum:
                - AvailabilitySet
                - Zones
                type: string
              providerIDList:
                description: 'providerIDList names every VM of the set, preserved
                  ones included. Capstan writes it: leave it out of manifests.'
                items:
                  maxLength: 512
                  minLength: 1
                  type: string
                maxItems: 10000
                type: array
                x-kubernetes-list-type: atomic
              rollout:
                description: rollout bounds the replacement of outdated machines.
                properties:
                  maxSurge:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      maxSurge is how many machines may exist beyond replicas, those being deleted included.
                      It is a number, or a percentage of replicas that is rounded up. The default is 1.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: maxSurge must be a number from 0 to 10000, without
                        quotes, or a percentage such as 25%
                      rule: 'type(self) == int ? (self >= 0 && self <= 10000) : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      maxUnavailable is how far below replicas a rollout may take the number of ready machines.
                      It is a number, or a percentage of replicas that is rounded down. The default is 0.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: maxUnavailable must be a number from 0 to 10000, without
                        quotes, or a percentage such as 25%
                      rule: 'type(self) == int ? (self >= 0 && self <= 10000) : self.matches(''^(100|[1-9]?[0-9])%$'')'
                type: object
                x-kubernetes-validations:
                - message: 'with maxSurge and maxUnavailable both 0 no machine could
                    be replaced: raise one of them'
                  rule: '!has(self.maxSurge) || !(string(self.maxSurge) in [''0'',
                    ''0%'']) || (has(self.maxUnavailable) && !(string(self.maxUnavailable)
                    in [''0'', ''0%'']))'
              tags:
                additionalProperties:
                  description: TagValue is the value of an Azure tag.
                  maxLength: 256
                  type: string
                description: |-
                  tags are put on the VMs, their network interfaces and their disks, over those of the CapstanCluster and
                  of the shape. They change in place, and one that is removed here is removed in Azure.
                maxProperties: 40
                type: object
                x-kubernetes-validations:
                - message: 'tags starting with capstan- are reserved: choose another
                    key'
                  rule: self.all(k, !k.matches('^(?i)capstan-'))
                - message: 'Azure refuses a tag key that is empty, is over 512 characters
                    or holds one of < > % & \ ? /: rename it'
                  rule: self.all(k, k.matches(r'^[^<>%&\\?/]{1,512}$'))
              templateRef:
                description: |-
                  templateRef names the CapstanMachineTemplate that gives the machines their shape.
                  Naming a template of another shape replaces them.
                properties:
                  name:
                    description: name of the template. It need exist only while machines
                      are being made.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
            type: object
            x-kubernetes-validations:
            - message: set exactly one of templateRef and machine
              rule: has(self.templateRef) != has(self.machine)
            - message: 'Azure refuses Spot VMs in an availability set: remove machine.spot,
                or set placement: Zones'
              rule: '!has(self.machine) || !has(self.machine.spot) || !has(self.placement)
                || self.placement != ''AvailabilitySet'''
          status:
            default: {}
            description: status is what Capstan last saw of the set.
            properties:
              availableReplicas:
                description: availableReplicas counts the Machines that are Available,
                  as the MachinePool does.
                format: int32
                type: integer
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity is the processors, memory and GPUs of one machine of the shape's own size, for the cluster
                  autoscaler to scale up from zero.
                type: object
              conditions:
                description: conditions are Ready, TemplateAvailable, AvailabilitySetReady,
                  RollingOut, ScalingDown, Paused and Deleting.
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
              fallbacks:
                description: fallbacks say what was used in place of what, for the
                  machines that Azure had no capacity or quota for.
                items:
                  description: SetFallbackStatus counts the machines that got one
                    thing in place of another.
                  properties:
                    inPlaceOf:
                      description: inPlaceOf is what they would have been.
                      properties:
                        spot:
                          description: spot is true for a Spot VM.
                          type: boolean
                        vmSize:
                          description: vmSize is the Azure VM size.
                          maxLength: 128
                          minLength: 1
                          type: string
                        zone:
                          description: zone is the availability zone. It is unset
                            in an availability set.
                          maxLength: 2
                          pattern: ^[1-9][0-9]?$
                          type: string
                      required:
                      - vmSize
                      type: object
                    machines:
                      description: machines is how many there are.
                      format: int32
                      minimum: 1
                      type: integer
                    used:
                      description: used is what the machines are.
                      properties:
                        spot:
                          description: spot is true for a Spot VM.
                          type: boolean
                        vmSize:
                          description: vmSize is the Azure VM size.
                          maxLength: 128
                          minLength: 1
                          type: string
                        zone:
                          description: zone is the availability zone. It is unset
                            in an availability set.
                          maxLength: 2
                          pattern: ^[1-9][0-9]?$
                          type: string
                      required:
                      - vmSize
                      type: object
                  required:
                  - inPlaceOf
                  - machines
                  - used
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              infrastructureMachineKind:
                description: infrastructureMachineKind makes Cluster API create a
                  Machine for each CapstanMachine.
                maxLength: 256
                type: string
              initialization:
                description: initialization tells Cluster API that the set is in use.
                minProperties: 1
                properties:
                  provisioned:
                    description: provisioned turns true when the infrastructure first
                      exists, and stays true. Ready tells the present state.
                    type: boolean
                type: object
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
              placement:
                description: 'placement is how new machines are spread: as spec.placement
                  says, or by its default.'
                enum:
                - AvailabilitySet
                - Zones
                type: string
              preservedMachines:
                description: preservedMachines counts the machines that are kept for
                  debugging, failed or not.
                format: int32
                type: integer
              ready:
                description: |-
                  ready repeats initialization.provisioned, because Cluster API copies a pool's provider IDs only while
                  it is true. The Ready condition tells the present state.
                type: boolean
              readyReplicas:
                description: readyReplicas counts the Machines that are Ready, as
                  the MachinePool does.
                format: int32
                type: integer
              replicas:
                description: replicas counts the machines, but for preserved failed
                  ones that the set replaces.
                format: int32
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
              upToDateReplicas:
                description: upToDateReplicas counts the machines in service that
                  a rollout would leave alone.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
