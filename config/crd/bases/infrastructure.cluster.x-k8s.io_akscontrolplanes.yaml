---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: akscontrolplanes.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AKSControlPlane
    listKind: AKSControlPlaneList
    plural: akscontrolplanes
    shortNames:
    - akscp
    singular: akscontrolplane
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
    - jsonPath: .status.powerState
      name: Power
      type: string
    - jsonPath: .status.versions[0].version
      name: Version
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AKSControlPlane is an AKS managed cluster, and the control plane
          of a Cluster.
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
            description: spec describes the managed cluster.
            properties:
              addons:
                description: addons are AKS add-ons. One that is removed from the
                  list is disabled.
                items:
                  description: AKSAddon is one AKS add-on.
                  properties:
                    config:
                      additionalProperties:
                        description: AKSAddonValue is the value of an add-on's option.
                        maxLength: 2048
                        type: string
                      description: config holds the add-on's options.
                      maxProperties: 32
                      type: object
                    enabled:
                      description: enabled defaults to true. False keeps the add-on
                        off, whoever turns it on.
                      type: boolean
                    name:
                      description: name is Azure's name for it, such as azurepolicy,
                        omsagent or azureKeyvaultSecretsProvider.
                      maxLength: 128
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              adoption:
                description: |-
                  adoption takes over a cluster that already exists, if the CapstanIdentity has allowAdoption.
                  Start with Observe, read status.differences here and the conditions of each pool, then set Confirmed.
                  While it is set, no cluster is ever created.
                enum:
                - Observe
                - Confirmed
                type: string
              apiServer:
                description: apiServer says who can reach the API server.
                properties:
                  authorizedIPRanges:
                    description: |-
                      authorizedIPRanges are the only sources that a public API server answers. On a network that Capstan
                      manages, the nodes' egress address is added.
                    items:
                      description: AKSAddressRange is an address range in CIDR notation.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: write a range in CIDR notation, such as 192.0.2.0/24,
                          or 192.0.2.7/32 for one address
                        rule: isCIDR(self)
                    maxItems: 200
                    type: array
                    x-kubernetes-list-type: set
                  private:
                    description: |-
                      private gives the API server an address in the nodes' network only. Azure fixes it at creation,
                      except that a cluster with vnetIntegration can turn private later.
                    type: boolean
                  privateDNSZone:
                    description: privateDNSZone is system, none, or the resource ID
                      of a private DNS zone.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  publicFQDN:
                    description: publicFQDN says whether public DNS also has a name
                      for the private address. Azure's default is true.
                    type: boolean
                  subnetID:
                    description: |-
                      subnetID is that subnet, which must be delegated to Microsoft.ContainerService/managedClusters.
                      Only a new cluster in a network that AKS makes can do without it. Azure fixes it once it is set.
                    maxLength: 1024
                    pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                    type: string
                  vnetIntegration:
                    description: |-
                      vnetIntegration puts the API server in a subnet of the nodes' network. Azure cannot turn it off again.
                      An existing cluster must be stopped and started after it is turned on.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: 'a private cluster has no public address to limit: remove
                    authorizedIPRanges'
                  rule: '!has(self.private) || !self.private || !has(self.authorizedIPRanges)
                    || size(self.authorizedIPRanges) == 0'
                - message: 'privateDNSZone and publicFQDN apply to private clusters:
                    set private: true, or remove them'
                  rule: (has(self.private) && self.private) || (!has(self.privateDNSZone)
                    && !has(self.publicFQDN))
                - message: 'subnetID is the API server''s subnet under VNet integration:
                    set vnetIntegration: true, or remove it'
                  rule: '!has(self.subnetID) || (has(self.vnetIntegration) && self.vnetIntegration)'
              autoUpgrade:
                description: autoUpgrade lets AKS upgrade the cluster by itself.
                properties:
                  channel:
                    description: channel is for Kubernetes versions. Azure's default
                      is none.
                    enum:
                    - none
                    - patch
                    - stable
                    - rapid
                    - node-image
                    type: string
                  nodeOSChannel:
                    description: nodeOSChannel is for the nodes' operating system.
                      Azure's default is NodeImage.
                    enum:
                    - None
                    - Unmanaged
                    - SecurityPatch
                    - NodeImage
                    type: string
                type: object
              autoscalerProfile:
                description: autoscalerProfile tunes AKS's cluster autoscaler, for
                  every pool that uses it.
                properties:
                  balanceSimilarNodeGroups:
                    description: balanceSimilarNodeGroups keeps pools of one shape
                      at the same size. Azure's default is false.
                    type: boolean
                  expander:
                    description: expander picks the pool to grow. Azure's default
                      is random.
                    enum:
                    - least-waste
                    - most-pods
                    - priority
                    - random
                    type: string
                  maxEmptyBulkDelete:
                    description: maxEmptyBulkDelete is how many empty nodes may go
                      at once. Azure's default is 10.
                    format: int32
                    minimum: 1
                    type: integer
                  maxGracefulTerminationSeconds:
                    description: maxGracefulTerminationSeconds is how long pods get
                      to stop. Azure's default is 600.
                    format: int32
                    minimum: 0
                    type: integer
                  maxNodeProvisionTime:
                    description: maxNodeProvisionTime is how long to wait for a new
                      node, in minutes. Azure's default is 15m.
                    maxLength: 8
                    pattern: ^[0-9]+[smh]$
                    type: string
                  maxTotalUnreadyPercentage:
                    description: maxTotalUnreadyPercentage is the share of unready
                      nodes at which scaling halts. Azure's default is 45.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  newPodScaleUpDelay:
                    description: newPodScaleUpDelay is how old a pending pod must
                      be to count. Azure's default is 0s.
                    maxLength: 8
                    pattern: ^[0-9]+[smh]$
                    type: string
                  okTotalUnreadyCount:
                    description: okTotalUnreadyCount is how many unready nodes never
                      halt scaling. Azure's default is 3.
                    format: int32
                    minimum: 0
                    type: integer
                  scaleDownDelayAfterAdd:
                    description: scaleDownDelayAfterAdd is the pause after a scale-up,
                      in minutes. Azure's default is 10m.
                    maxLength: 8
                    pattern: ^[0-9]+[smh]$
                    type: string
                  scaleDownDelayAfterDelete:
                    description: scaleDownDelayAfterDelete is the pause after removing
                      a node. Azure's default is 10s.
                    maxLength: 8
                    pattern: ^[0-9]+[smh]$
                    type: string
                  scaleDownDelayAfterFailure:
                    description: scaleDownDelayAfterFailure is the pause after a failed
                      scale-down, in minutes. Azure's default is 3m.
                    maxLength: 8
                    pattern: ^[0-9]+[smh]$
                    type: string
                  scaleDownUnneededTime:
                    description: scaleDownUnneededTime is how long a node is idle
                      before it goes, in minutes. Azure's default is 10m.
                    maxLength: 8
                    pattern: ^[0-9]+[smh]$
                    type: string
                  scaleDownUnreadyTime:
                    description: scaleDownUnreadyTime is the same for an unready node.
                      Azure's default is 20m.
                    maxLength: 8
                    pattern: ^[0-9]+[smh]$
                    type: string
                  scaleDownUtilizationThreshold:
                    description: scaleDownUtilizationThreshold is the requested share
                      below which a node is idle. Azure's default is "0.5".
                    maxLength: 8
                    pattern: ^(0(\.[0-9]+)?|1(\.0+)?)$
                    type: string
                  scanInterval:
                    description: scanInterval is how often the autoscaler looks, in
                      seconds. Azure's default is 10s.
                    maxLength: 8
                    pattern: ^[0-9]+[smh]$
                    type: string
                  skipNodesWithLocalStorage:
                    description: skipNodesWithLocalStorage keeps nodes whose pods
                      use emptyDir or hostPath. Azure's default is false.
                    type: boolean
                  skipNodesWithSystemPods:
                    description: skipNodesWithSystemPods keeps nodes with kube-system
                      pods, DaemonSets aside. Azure's default is true.
                    type: boolean
                type: object
              controlPlaneEndpoint:
                description: controlPlaneEndpoint is the API server's address. Capstan
                  sets it.
                minProperties: 1
                properties:
                  host:
                    description: host is the hostname on which the API server is serving.
                    maxLength: 512
                    minLength: 1
                    type: string
                  port:
                    description: port is the port on which the API server is serving.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                type: object
              dnsPrefix:
                description: |-
                  dnsPrefix starts the API server's host name. By default it derives from the cluster's name.
                  Azure fixes it at creation.
                maxLength: 54
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'Azure refuses this dnsPrefix: use letters, digits and
                    -, with a letter or digit at each end'
                  rule: self.matches('^[a-zA-Z0-9]([-a-zA-Z0-9]*[a-zA-Z0-9])?$')
              entraID:
                description: entraID turns on sign-in through Microsoft Entra ID.
                  Azure cannot turn it off again.
                properties:
                  adminGroupIDs:
                    description: adminGroupIDs are the object IDs of the Entra groups
                      whose members are cluster admins.
                    items:
                      description: GUID is a tenant, client or subscription ID, in
                        either letter case.
                      maxLength: 36
                      pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                  azureRBAC:
                    description: azureRBAC authorizes requests by Azure role assignments
                      as well as by Kubernetes RBAC.
                    type: boolean
                  disableLocalAccounts:
                    description: |-
                      disableLocalAccounts turns off the admin certificate. The kubeconfig Secret then holds an Entra token
                      of the CapstanIdentity, which must be a cluster admin.
                    type: boolean
                type: object
              identity:
                description: identity names user-assigned identities. Without it,
                  AKS makes its own.
                properties:
                  cluster:
                    description: cluster is the identity with which AKS manages load
                      balancers, disks and routes.
                    maxLength: 1024
                    pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                    type: string
                  kubelet:
                    description: kubelet is the identity with which nodes pull images.
                      It can be replaced, but not given back to AKS.
                    maxLength: 1024
                    pattern: ^(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/?#%\s]+/providers(/[^/?#%\s]+){3,}$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: 'a kubelet identity needs a user-assigned cluster identity:
                    set identity.cluster'
                  rule: '!has(self.kubelet) || has(self.cluster)'
              maintenanceWindows:
                description: maintenanceWindows limit when AKS does so.
                items:
                  description: AKSMaintenanceWindow is a recurring time in which AKS
                    may do one kind of work.
                  properties:
                    dayOfMonth:
                      description: dayOfMonth is the date that a Monthly window falls
                        on.
                      format: int32
                      maximum: 31
                      minimum: 1
                      type: integer
                    dayOfWeek:
                      description: dayOfWeek is the day of a Weekly window, or of
                        a Monthly one with weekOfMonth.
                      enum:
                      - Monday
                      - Tuesday
                      - Wednesday
                      - Thursday
                      - Friday
                      - Saturday
                      - Sunday
                      type: string
                    durationHours:
                      description: durationHours is how long the window stays open.
                      format: int32
                      maximum: 24
                      minimum: 4
                      type: integer
                    for:
                      description: for is the work that may happen in the window.
                      enum:
                      - ClusterUpgrades
                      - NodeOSUpgrades
                      - AKSReleases
                      type: string
                    frequency:
                      description: frequency is the unit in which the window recurs.
                      enum:
                      - Daily
                      - Weekly
                      - Monthly
                      type: string
                    interval:
                      description: interval is the number of days, weeks or months
                        between windows. The default is 1.
                      format: int32
                      minimum: 1
                      type: integer
                    notAllowedDates:
                      description: notAllowedDates are freezes in which the window
                        stays shut.
                      items:
                        description: AKSDateSpan is a run of whole days.
                        properties:
                          end:
                            description: end is the last day.
                            format: date
                            maxLength: 10
                            type: string
                          start:
                            description: start is the first day, such as "2027-12-23".
                            format: date
                            maxLength: 10
                            type: string
                        required:
                        - end
                        - start
                        type: object
                        x-kubernetes-validations:
                        - message: 'end is before start: swap them'
                          rule: self.start <= self.end
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    startTime:
                      description: startTime is when the window opens, such as "02:00".
                      maxLength: 5
                      pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                      type: string
                    utcOffset:
                      description: utcOffset is the time zone of startTime and the
                        dates, such as "+05:30". The default is UTC.
                      maxLength: 6
                      pattern: ^[+-](0[0-9]|1[0-4]):[0-5][0-9]$
                      type: string
                    weekOfMonth:
                      description: weekOfMonth says which dayOfWeek of the month a
                        Monthly window falls on.
                      enum:
                      - First
                      - Second
                      - Third
                      - Fourth
                      - Last
                      type: string
                  required:
                  - durationHours
                  - for
                  - frequency
                  - startTime
                  type: object
                  x-kubernetes-validations:
                  - message: 'set dayOfWeek with frequency: Weekly or with weekOfMonth,
                      and not otherwise'
                    rule: (self.frequency == 'Weekly' || has(self.weekOfMonth)) ==
                      has(self.dayOfWeek)
                  - message: 'frequency: Monthly needs exactly one of dayOfMonth and
                      weekOfMonth; other frequencies take neither'
                    rule: 'self.frequency == ''Monthly'' ? has(self.dayOfMonth) !=
                      has(self.weekOfMonth) : !has(self.dayOfMonth) && !has(self.weekOfMonth)'
                  - message: 'lower interval: Azure allows at most 7 days, 4 weeks
                      or 6 months'
                    rule: '!has(self.interval) || self.interval <= (self.frequency
                      == ''Daily'' ? 7 : self.frequency == ''Weekly'' ? 4 : 6)'
                  - message: 'AKS releases every week: set frequency: Weekly on the
                      window for AKSReleases'
                    rule: self.__for__ != 'AKSReleases' || self.frequency == 'Weekly'
                maxItems: 3
                type: array
                x-kubernetes-list-map-keys:
                - for
                x-kubernetes-list-type: map
              managedClusterName:
                description: |-
                  managedClusterName is the cluster's name in Azure. By default it derives from the Cluster's name.
                  It can change only while adoption is Observe and no cluster has been found.
                maxLength: 63
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'Azure refuses this managedClusterName: use letters, digits,
                    - and _, with a letter or digit at each end'
                  rule: self.matches('^[a-zA-Z0-9]([-_a-zA-Z0-9]*[a-zA-Z0-9])?$')
              network:
                description: network configures pod and service networking. Nodes
                  get their subnet from the CapstanCluster or their pool.
                properties:
                  dataplane:
                    description: dataplane can move from azure to cilium, and not
                      back. cilium brings the policy cilium with it.
                    enum:
                    - azure
                    - cilium
                    type: string
                  dnsServiceIP:
                    description: dnsServiceIP is the cluster DNS address, by default
                      the tenth of serviceCIDR. Azure fixes it at creation.
                    maxLength: 45
                    type: string
                    x-kubernetes-validations:
                    - message: write dnsServiceIP as one address, such as 172.16.0.10
                      rule: isIP(self)
                  outboundType:
                    description: |-
                      outboundType is how nodes reach the internet. The default is loadBalancer, or userAssignedNATGateway
                      on a network that Capstan manages.
                    enum:
                    - loadBalancer
                    - managedNATGateway
                    - userAssignedNATGateway
                    - userDefinedRouting
                    - none
                    type: string
                  plugin:
                    description: plugin is the CNI plugin. After creation Azure allows
                      only the move from kubenet to azure with overlay.
                    enum:
                    - azure
                    - kubenet
                    - none
                    type: string
                  pluginMode:
                    description: pluginMode overlay gives pods addresses from podCIDR
                      and not from the nodes' subnet. Azure cannot undo it.
                    enum:
                    - overlay
                    type: string
                  podCIDR:
                    description: |-
                      podCIDR is the range of pod addresses. A new cluster defaults to the Cluster's clusterNetwork.pods.
                      Azure fixes it once it is set.
                    maxLength: 49
                    type: string
                    x-kubernetes-validations:
                    - message: write a range in CIDR notation, such as 192.0.2.0/24,
                        or 192.0.2.7/32 for one address
                      rule: isCIDR(self)
                  policy:
                    description: policy is the engine that enforces NetworkPolicies.
                    enum:
                    - azure
                    - calico
                    - cilium
                    - none
                    type: string
                  serviceCIDR:
                    description: |-
                      serviceCIDR is the range of service addresses. A new cluster defaults to the Cluster's
                      clusterNetwork.services. Azure fixes it at creation.
                    maxLength: 49
                    type: string
                    x-kubernetes-validations:
                    - message: write a range in CIDR notation, such as 192.0.2.0/24,
                        or 192.0.2.7/32 for one address
                      rule: isCIDR(self)
                type: object
                x-kubernetes-validations:
                - message: 'pluginMode: overlay needs plugin: azure'
                  rule: '!has(self.pluginMode) || (has(self.plugin) && self.plugin
                    == ''azure'')'
                - message: 'policy: cilium needs dataplane: cilium'
                  rule: '!has(self.policy) || self.policy != ''cilium'' || (has(self.dataplane)
                    && self.dataplane == ''cilium'')'
                - message: dnsServiceIP must be an address in serviceCIDR
                  rule: '!has(self.dnsServiceIP) || !has(self.serviceCIDR) || cidr(self.serviceCIDR).containsIP(self.dnsServiceIP)'
              nodeProvisioning:
                description: nodeProvisioning lets AKS add and remove nodes outside
                  any pool. Capstan leaves those nodes alone.
                properties:
                  defaultNodePools:
                    description: |-
                      defaultNodePools says whether AKS keeps its own Karpenter NodePools in the cluster. Azure's default
                      is Auto. A change to None drains and deletes their nodes.
                    enum:
                    - Auto
                    - None
                    type: string
                  mode:
                    description: mode Auto turns it on. Azure's default is Manual,
                      to which it returns only once those nodes are gone.
                    enum:
                    - Manual
                    - Auto
                    type: string
                type: object
              nodeResourceGroup:
                description: |-
                  nodeResourceGroup names the group that AKS creates for nodes, and deletes with the cluster.
                  The CapstanIdentity must allow it. Azure fixes it at creation.
                maxLength: 80
                minLength: 1
                type: string
              oidcIssuer:
                description: oidcIssuer publishes an OIDC issuer for service account
                  tokens. Azure cannot turn it off again.
                type: boolean
              patch:
                description: |-
                  patch is a JSON merge patch on the managed cluster, as AKS API 2026-01-01 spells it, for fields that
                  have no setting here. It wins over those that have. An unknown field is an error, and so are the
                  version, agentPoolProfiles, secrets and capstan- tags.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              powerState:
                description: |-
                  powerState keeps the cluster Running or Stopped. Unset, Capstan leaves a stop or start made by
                  others in place, and starts the cluster only if the manifest had stopped it.
                enum:
                - Running
                - Stopped
                type: string
              supportPlan:
                description: supportPlan selects long-term support, under which an
                  upgrade may skip minor versions.
                enum:
                - KubernetesOfficial
                - AKSLongTermSupport
                type: string
              tags:
                additionalProperties:
                  description: TagValue is the value of an Azure tag.
                  maxLength: 256
                  type: string
                description: tags are added to the CapstanCluster's, and win over
                  them.
                maxProperties: 40
                type: object
                x-kubernetes-validations:
                - message: 'tags starting with capstan- are reserved: choose another
                    key'
                  rule: self.all(k, !k.matches('^(?i)capstan-'))
                - message: 'Azure refuses a tag key that is empty, is over 512 characters
                    or holds one of < > % & \ ? /: rename it'
                  rule: self.all(k, k.matches(r'^[^<>%&\\?/]{1,512}$'))
              tier:
                description: tier is the pricing tier. Azure's default is Free, which
                  has no uptime SLA.
                enum:
                - Free
                - Standard
                - Premium
                type: string
              version:
                description: |-
                  version is the least Kubernetes version to run: v1.34.2 or 1.34.2, or "1.34" for any patch of that minor.
                  Raise it to a version that AKS offers, mostly one minor at a time. A cluster that Azure has upgraded further is left as it is.
                maxLength: 32
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: write version as v1.34.2 or 1.34.2, or as "1.34" for any
                    patch of that minor
                  rule: self.matches(r'^v?[1-9][0-9]{0,3}(\.(0|[1-9][0-9]{0,3})){1,2}$')
              windows:
                description: windows gives Windows nodes their administrator. Set
                  it when the cluster is created, since Azure cannot add it later.
                properties:
                  adminPasswordSecretRef:
                    description: adminPasswordSecretRef says where the account's password
                      is. A new password there is sent to Azure.
                    properties:
                      key:
                        description: key in the Secret. The default is password.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: name of the Secret.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  adminUsername:
                    description: adminUsername is the account's name. Azure fixes
                      it at creation.
                    maxLength: 20
                    minLength: 1
                    type: string
                required:
                - adminPasswordSecretRef
                - adminUsername
                type: object
              workloadIdentity:
                description: workloadIdentity lets pods sign in to Entra ID with their
                  service account. It needs oidcIssuer.
                type: boolean
            required:
            - version
            type: object
            x-kubernetes-validations:
            - message: 'managedClusterName cannot change, since Azure cannot rename
                a cluster: restore it, or make a new Cluster'
              rule: (has(oldSelf.adoption) && oldSelf.adoption == 'Observe' && !has(oldSelf.controlPlaneEndpoint))
                || (has(self.managedClusterName) == has(oldSelf.managedClusterName)
                && (!has(self.managedClusterName) || self.managedClusterName == oldSelf.managedClusterName))
            - message: 'workloadIdentity needs the OIDC issuer: set oidcIssuer: true'
              rule: '!has(self.workloadIdentity) || !self.workloadIdentity || (has(self.oidcIssuer)
                && self.oidcIssuer)'
            - message: 'supportPlan: AKSLongTermSupport needs tier: Premium'
              rule: '!has(self.supportPlan) || self.supportPlan != ''AKSLongTermSupport''
                || (has(self.tier) && self.tier == ''Premium'')'
            - message: 'AKS cannot stop a cluster with node auto-provisioning: remove
                powerState: Stopped'
              rule: '!has(self.nodeProvisioning) || !has(self.nodeProvisioning.mode)
                || self.nodeProvisioning.mode != ''Auto'' || !has(self.powerState)
                || self.powerState != ''Stopped'''
          status:
            default: {}
            description: status is what Capstan last saw of it.
            properties:
              conditions:
                description: conditions are Ready, Available, KubeconfigReady, RollingOut,
                  AzureDiffers, FieldsIgnored, Deleting, Paused and Reconciling.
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
              differences:
                description: |-
                  differences are the fields in which Azure differs from the manifest. While adoption is Observe,
                  they are what confirming would change.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              externalManagedControlPlane:
                description: externalManagedControlPlane is always true. It tells
                  Cluster API that there are no control plane Machines.
                type: boolean
              id:
                description: id is the managed cluster's Azure resource ID.
                maxLength: 1024
                type: string
              identities:
                description: identities are the principals to grant roles to.
                items:
                  description: AKSIdentityStatus is one managed identity of a cluster.
                  properties:
                    clientID:
                      description: clientID is the identity's client ID. Azure gives
                        none for a system-assigned identity.
                      maxLength: 64
                      type: string
                    name:
                      description: name is cluster, kubelet, or the name of an add-on.
                      maxLength: 128
                      minLength: 1
                      type: string
                    principalID:
                      description: principalID is the identity's object ID, which
                        role assignments take.
                      maxLength: 64
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                description: initialization is the first-provisioning state that Cluster
                  API reads.
                minProperties: 1
                properties:
                  controlPlaneInitialized:
                    description: controlPlaneInitialized turns true when the cluster
                      first has an API server and a kubeconfig, and stays true.
                    type: boolean
                type: object
              nodeResourceGroup:
                description: nodeResourceGroup is the group in which AKS keeps nodes,
                  load balancers and disks.
                maxLength: 256
                type: string
              observedGeneration:
                default: -1
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              observedSettings:
                description: |-
                  observedSettings is a part of the managed cluster, as Azure spells it: the settings that Azure fixes or that
                  others depend on, the version, and the System pools. The warnings at apply compare a manifest with it.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              oidcIssuerURL:
                description: oidcIssuerURL is the issuer to name in federated credentials
                  for workload identity.
                maxLength: 1024
                type: string
              powerState:
                description: powerState is Running, Stopping, Stopped or Starting.
                maxLength: 64
                type: string
              provisioningState:
                description: provisioningState is Azure's word for the cluster's latest
                  operation, such as Succeeded or Upgrading.
                maxLength: 64
                type: string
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
              undeclared:
                description: |-
                  undeclared is what Azure has and the manifests do not. Capstan leaves it alone, and a cluster that was
                  built again from the manifests would lack it. The command capstan import prints it.
                minProperties: 1
                properties:
                  agentPools:
                    description: agentPools are those that no AKSMachinePool declares.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 200
                    type: array
                    x-kubernetes-list-type: atomic
                  settings:
                    description: |-
                      settings are the first 100 that are not at AKS's default, by Azure's names. Those of a declared pool
                      start with agentPools and its name. Maintenance windows are among them only while adoption is Observe.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              versions:
                description: versions holds the version that the control plane runs.
                  It changes when an upgrade has ended.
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
                minItems: 1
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
