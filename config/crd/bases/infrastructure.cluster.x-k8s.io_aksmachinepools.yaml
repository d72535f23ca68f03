---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: aksmachinepools.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AKSMachinePool
    listKind: AKSMachinePoolList
    plural: aksmachinepools
    singular: aksmachinepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.pools[0].mode
      name: Mode
      type: string
    - jsonPath: .status.pools[0].name
      name: Agent Pool
      type: string
    - jsonPath: .status.pools[0].vmSize
      name: Size
      type: string
    - jsonPath: .status.replicas
      name: Nodes
      type: integer
    - jsonPath: .status.pools[0].version
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.podDisruptionBudgets
      name: PDB Policy
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: 'AKSMachinePool is the infrastructure of a MachinePool on AKS:
          one node pool, with a Machine for each node.'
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
            description: spec is the desired state.
            properties:
              adoption:
                description: |-
                  adoption takes over the agent pool that poolName names, in a cluster that Capstan manages already, if the
                  CapstanIdentity has allowAdoption. Under Observe nothing is written to this pool, not even when it is deleted,
                  and Ready says what Confirmed would change. An AKSControlPlane that observes overrules it.
                enum:
                - Observe
                - Confirmed
                type: string
              autoscaling:
                description: |-
                  autoscaling hands the node count to AKS's autoscaler. Capstan then writes the live count to the
                  MachinePool's replicas, so leave replicas out of the manifest.
                properties:
                  maxCount:
                    description: maxCount is the most nodes.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  minCount:
                    description: minCount is the fewest nodes.
                    format: int32
                    maximum: 1000
                    minimum: 0
                    type: integer
                required:
                - maxCount
                - minCount
                type: object
                x-kubernetes-validations:
                - message: 'minCount is above maxCount: lower it, or raise maxCount'
                  rule: self.minCount <= self.maxCount
              deletion:
                description: deletion says how nodes are removed, and whether deleting
                  this object deletes them.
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
              machine:
                description: machine gives the nodes' shape inline, in place of templateRef.
                  A different shape replaces the pool.
                properties:
                  encryptionAtHost:
                    description: encryptionAtHost encrypts temporary disks and disk
                      caches on the host.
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
                        description: containerLogMaxFiles is how many log files a
                          container keeps.
                        format: int32
                        minimum: 2
                        type: integer
                      containerLogMaxSizeMB:
                        description: containerLogMaxSizeMB is the size at which a
                          container's log is rotated.
                        format: int32
                        minimum: 1
                        type: integer
                      cpuCFSQuota:
                        description: cpuCFSQuota enforces containers' CPU limits.
                        type: boolean
                      cpuCFSQuotaPeriod:
                        description: cpuCFSQuotaPeriod is the period over which CPU
                          limits are enforced, such as 100ms.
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
                        description: failSwapOn keeps the kubelet from starting on
                          a node with swap.
                        type: boolean
                      imageGCHighThreshold:
                        description: imageGCHighThreshold is the percentage of disk
                          use at which images are always collected.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      imageGCLowThreshold:
                        description: imageGCLowThreshold is the percentage of disk
                          use below which images are never collected.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      podMaxPids:
                        description: podMaxPids is the most processes in a pod, or
                          -1 for no limit.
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
                    description: maxPods is the most pods that a node runs. A System
                      pool needs at least 30. Unset, AKS chooses.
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
                        description: type is Managed, or Ephemeral for the VM's local
                          storage. Unset, AKS chooses Ephemeral where it fits.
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
                    description: podSubnetID is the subnet from which pods get their
                      addresses, with Azure CNI without overlay.
                    maxLength: 1024
                    pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                    type: string
                  spot:
                    description: |-
                      spot makes the nodes Spot VMs, which AKS taints kubernetes.azure.com/scalesetpriority=spot:NoSchedule.
                      Write spot: {} for the defaults. A System pool cannot be Spot.
                    properties:
                      evictionPolicy:
                        description: evictionPolicy is what Azure does with an evicted
                          VM. The default is Delete.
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
                        - message: maxPrice must be "-1" or a positive number with
                            at most 5 decimals, such as "0.05"
                          rule: self == '-1' || (self.matches('^[0-9]+([.][0-9]{1,5})?$')
                            && self.matches('[1-9]'))
                    type: object
                  subnetID:
                    description: subnetID is the nodes' subnet. Unset, it is the cluster's.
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
                      description: Zone is an availability zone, written as a quoted
                        number such as "1".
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
                - message: 'osSKU does not fit osType: use a Windows SKU with osType:
                    Windows, and only then'
                  rule: '!has(self.osSKU) || self.osSKU.startsWith(''Windows'') ==
                    (has(self.osType) && self.osType == ''Windows'')'
              minimumNodeImageVersion:
                description: |-
                  minimumNodeImageVersion asks for a node image upgrade when the pool's image is older. Copy it from
                  status.nodeImage.latest, or give only the numbers, such as 202510.03.0. AKS always installs its latest.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: 'minimumNodeImageVersion must end in a version such as
                    202510.03.0: copy it from status.nodeImage.latest'
                  rule: self.matches('^(.*-)?[0-9]{1,9}([.][0-9]{1,9})+$')
              mode:
                description: mode is System or User. Unset, a new pool is a User pool
                  and an adopted pool keeps its mode.
                enum:
                - System
                - User
                type: string
              nodeLabels:
                additionalProperties:
                  description: AKSLabelValue is the value of a node label or taint.
                    Quote values that look like numbers or booleans.
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                  type: string
                description: nodeLabels are put on every Node, in place.
                maxProperties: 100
                type: object
                x-kubernetes-validations:
                - message: each key of nodeLabels must be a Kubernetes label key,
                    such as team or example.com/team
                  rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                - message: 'labels under kubernetes.azure.com/, kubernetes.io/ and
                    capstan.cluster.x-k8s.io/ are reserved: choose another prefix'
                  rule: self.all(k, !k.matches('^(kubernetes[.]azure[.]com/|kubernetes[.]io/|capstan[.]cluster[.]x-k8s[.]io/)'))
              nodeTaints:
                description: nodeTaints are put on every Node, in place.
                items:
                  description: AKSTaint is a taint on a pool's Nodes.
                  properties:
                    effect:
                      description: effect on pods that do not tolerate the taint.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      description: key of the taint.
                      maxLength: 317
                      pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                    value:
                      description: value of the taint.
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - key
                - effect
                x-kubernetes-list-type: map
              patch:
                description: |-
                  patch is a JSON merge patch on the agent pool's Azure body, for fields that change in place and have
                  no field here, such as {properties: {securityProfile: {enableVTPM: true}}}. An unknown field is an error,
                  and so are the count and the version.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              poolName:
                description: |-
                  poolName is the pool's first name in Azure, or the name of the pool to adopt. A replacement gets
                  another name: see status.pools. Unset, it derives from this object's name. It cannot be changed.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'Azure refuses this poolName: use at most 12 lower-case
                    letters and digits, starting with a letter'
                  rule: self.matches('^[a-z][a-z0-9]{0,11}$')
              providerIDList:
                description: providerIDList holds the provider IDs of the nodes. Capstan
                  writes it for Cluster API.
                items:
                  maxLength: 512
                  type: string
                maxItems: 10000
                type: array
                x-kubernetes-list-type: atomic
              replacement:
                description: replacement says how the nodes are exchanged when their
                  shape changes.
                properties:
                  maxSurge:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      maxSurge is how many nodes may exist beyond replicas, those being deleted included. It is a number, or a
                      percentage of replicas that is rounded up. The default, 100%, makes the whole new pool before any old node is
                      drained. Less replaces the pool in batches, and needs less quota. It can be changed at any time.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: maxSurge must be a number from 1 to 1000, without quotes,
                        or a percentage from 1% to 100%
                      rule: 'type(self) == int ? (self >= 1 && self <= 1000) : self.matches(''^(100|[1-9][0-9]?)%$'')'
                type: object
              tags:
                additionalProperties:
                  description: TagValue is the value of an Azure tag.
                  maxLength: 256
                  type: string
                description: tags are put on the agent pool, in place, over those
                  of the CapstanCluster.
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
                description: templateRef names the AKSMachineTemplate that gives the
                  nodes' shape. A different shape replaces the pool.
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
              upgrade:
                description: upgrade says how AKS rolls the nodes in a Kubernetes
                  or node image upgrade.
                properties:
                  drainTimeoutMinutes:
                    description: |-
                      drainTimeoutMinutes is how long AKS waits for one node to drain before the upgrade fails.
                      AKS's default is 30.
                    format: int32
                    maximum: 1440
                    minimum: 1
                    type: integer
                  maxSurge:
                    description: |-
                      maxSurge is how many extra nodes an upgrade adds, as a quoted number or a percentage.
                      AKS's default is 10%.
                    maxLength: 8
                    type: string
                    x-kubernetes-validations:
                    - message: maxSurge must be a number of nodes such as "2", or
                        a percentage from 1% to 100%
                      rule: self.matches('^([1-9][0-9]{0,2}|1000|([1-9][0-9]?|100)%)$')
                  maxUnavailable:
                    description: |-
                      maxUnavailable is how many nodes an upgrade takes out at once, as a quoted number or a percentage.
                      Above "0" the upgrade adds no node, so it needs no spare quota. System and Spot pools cannot use it.
                    maxLength: 8
                    type: string
                    x-kubernetes-validations:
                    - message: maxUnavailable must be a number of nodes such as "2",
                        or a percentage from 1% to 100%
                      rule: self.matches('^(0|[1-9][0-9]{0,2}|1000|([1-9][0-9]?|100)%)$')
                  nodeSoakMinutes:
                    description: nodeSoakMinutes is how long AKS waits after draining
                      a node before it moves on. AKS's default is 0.
                    format: int32
                    maximum: 30
                    minimum: 0
                    type: integer
                  undrainableNodeBehavior:
                    description: |-
                      undrainableNodeBehavior is what an upgrade does with a node that does not drain in time. Schedule, AKS's
                      default, puts it back in service. Cordon sets it aside and goes on with the others.
                    enum:
                    - Schedule
                    - Cordon
                    type: string
                type: object
                x-kubernetes-validations:
                - message: 'AKS either surges or upgrades in place: remove maxSurge
                    or maxUnavailable'
                  rule: '!has(self.maxSurge) || !has(self.maxUnavailable) || self.maxUnavailable
                    == ''0'''
            type: object
            x-kubernetes-validations:
            - message: 'poolName cannot be added, changed or removed: create another
                MachinePool and AKSMachinePool'
              rule: has(self.poolName) == has(oldSelf.poolName) && (!has(self.poolName)
                || self.poolName == oldSelf.poolName)
            - message: 'set exactly one of templateRef and machine: name an AKSMachineTemplate,
                or give the shape inline'
              rule: has(self.templateRef) != has(self.machine)
            - message: 'a System pool cannot be Spot: remove machine.spot or set mode:
                User'
              rule: '!has(self.mode) || self.mode != ''System'' || !has(self.machine)
                || !has(self.machine.spot)'
            - message: 'a System pool must run Linux: remove machine.osType or set
                mode: User'
              rule: '!has(self.mode) || self.mode != ''System'' || !has(self.machine)
                || !has(self.machine.osType) || self.machine.osType == ''Linux'''
            - message: 'a System pool needs room for system pods: set machine.maxPods
                to 30 or more'
              rule: '!has(self.mode) || self.mode != ''System'' || !has(self.machine)
                || !has(self.machine.maxPods) || self.machine.maxPods >= 30'
            - message: 'a System pool needs a node: set autoscaling.minCount to 1
                or more'
              rule: '!has(self.mode) || self.mode != ''System'' || !has(self.autoscaling)
                || self.autoscaling.minCount >= 1'
            - message: 'Azure allows a Windows pool 6 characters: shorten poolName'
              rule: '!has(self.poolName) || !has(self.machine) || !has(self.machine.osType)
                || self.machine.osType != ''Windows'' || size(self.poolName) <= 6'
            - message: 'a System pool always surges: remove upgrade.maxUnavailable
                or set mode: User'
              rule: '!has(self.mode) || self.mode != ''System'' || !has(self.upgrade)
                || !has(self.upgrade.maxUnavailable) || self.upgrade.maxUnavailable
                == ''0'''
          status:
            default: {}
            description: status is the observed state.
            properties:
              availableReplicas:
                description: availableReplicas is the number of the pool's Machines
                  that are Available.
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
                  capacity is the processors, memory and GPUs of one node, for the cluster autoscaler to scale up from zero.
                  It is missing if the identity may not list the region's VM sizes.
                type: object
              conditions:
                description: conditions are Ready, TemplateAvailable, RollingOut,
                  ScalingDown, AzureDiffers, FieldsIgnored, Deleting and Paused.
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
              infrastructureMachineKind:
                description: infrastructureMachineKind tells Cluster API to make a
                  Machine for each AKSMachine.
                maxLength: 63
                type: string
              initialization:
                description: initialization tells Cluster API that the pool has existed.
                minProperties: 1
                properties:
                  provisioned:
                    description: provisioned turns true when the infrastructure first
                      exists, and stays true. Ready tells the present state.
                    type: boolean
                type: object
              nodeImage:
                description: nodeImage tells whether a node image upgrade is on offer.
                properties:
                  current:
                    description: current is the image that the nodes run. During an
                      upgrade it is the oldest.
                    maxLength: 256
                    type: string
                  latest:
                    description: latest is the image that an upgrade would install.
                    maxLength: 256
                    type: string
                type: object
              nodeInfo:
                description: nodeInfo is the architecture and operating system of
                  one node.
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
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              podDisruptionBudgets:
                description: 'podDisruptionBudgets is the policy in force: that of
                  spec.deletion, or its default.'
                enum:
                - Respect
                - IgnoreAfter
                - Ignore
                type: string
              pools:
                description: pools are the agent pools in Azure, newest first. There
                  are two during a replacement.
                items:
                  description: AKSAgentPoolStatus describes one agent pool in Azure.
                  properties:
                    count:
                      description: count is the number of nodes that Azure aims for.
                      format: int32
                      type: integer
                    mode:
                      description: mode is System or User, as Azure has it.
                      enum:
                      - System
                      - User
                      type: string
                    name:
                      description: name in Azure.
                      maxLength: 63
                      type: string
                    provisioningState:
                      description: provisioningState is Azure's, such as Succeeded,
                        Upgrading or Failed.
                      maxLength: 128
                      type: string
                    shape:
                      description: shape is a hash of the shape from which the pool
                        was made.
                      maxLength: 256
                      type: string
                    stopped:
                      description: stopped is true while the agent pool is stopped
                        in Azure.
                      type: boolean
                    version:
                      description: version is the oldest Kubernetes version that the
                        nodes run. For a pool without nodes it is Azure's.
                      maxLength: 256
                      type: string
                    vmSize:
                      description: vmSize is the size of the nodes.
                      maxLength: 128
                      type: string
                    zones:
                      description: zones are the availability zones of the nodes.
                      items:
                        description: Zone is an availability zone, written as a quoted
                          number such as "1".
                        maxLength: 2
                        pattern: ^[1-9][0-9]?$
                        type: string
                      maxItems: 10
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              ready:
                description: |-
                  ready repeats initialization.provisioned, for Cluster API's MachinePool controller. It stays true;
                  the Ready condition tells the present state.
                type: boolean
              readyReplicas:
                description: readyReplicas is the number of the pool's Machines that
                  are Ready.
                format: int32
                type: integer
              replicas:
                description: replicas is the number of nodes in Azure.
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
              versions:
                description: versions counts the pool's Machines by the version of
                  their kubelet.
                items:
                  description: StatusVersion groups version-related status information.
                  properties:
                    replicas:
                      description: replicas is the number of replicas at this version.
                      format: int32
                      minimum: 1
                      type: integer
                    version:
                      description: version is the Kubernetes version.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - version
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - version
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
