---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: capstanclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: CapstanCluster
    listKind: CapstanClusterList
    plural: capstanclusters
    singular: capstancluster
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
    - jsonPath: .spec.location
      name: Location
      type: string
    - jsonPath: .status.resourceGroup.name
      name: Group
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      priority: 10
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 10
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          CapstanCluster is the Azure infrastructure that a cluster's machines share: its resource group,
          network and API server load balancer. It serves AKS clusters and clusters of VMs.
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
              apiServer:
                description: |-
                  apiServer publishes the API server of a cluster of VMs. Leave it out for AKS or a hosted control plane.
                  It cannot be added or removed later.
                properties:
                  additionalPorts:
                    description: |-
                      additionalPorts are other TCP ports that the load balancer forwards to the control plane machines, such as
                      9345 for RKE2. On a public load balancer they are open to the same sources as the API server.
                    items:
                      description: AdditionalPort is a TCP port that is the same on
                        the load balancer and on the control plane machines.
                      properties:
                        name:
                          description: name identifies the port. In Azure its rule
                            and probe have the prefix capstan-port-.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        port:
                          description: port is the number, which must not be the API
                            server's.
                          format: int32
                          maximum: 65534
                          minimum: 1
                          type: integer
                      required:
                      - name
                      - port
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: list each port once
                      rule: self.all(a, self.exists_one(b, a.port == b.port))
                  allowedCIDRs:
                    description: |-
                      allowedCIDRs limits who can reach a public API server. Include the management cluster's egress
                      address; the cluster's own is added for you. By default anyone can connect.
                    items:
                      description: CIDR is an IPv4 address range, such as 10.1.0.0/16.
                      maxLength: 18
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IPv4 range that starts at its first address,
                          such as 10.1.0.0/16, or 203.0.113.7/32 for one address
                        rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self)
                          == cidr(self).masked()
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  port:
                    description: |-
                      port is the load balancer's port. The default is the Cluster's clusterNetwork.apiServerPort, or else the
                      port on which the machines listen, normally 6443. It cannot be changed.
                    format: int32
                    maximum: 65534
                    minimum: 1
                    type: integer
                  privateDNS:
                    description: |-
                      privateDNS gives an internal API server a name in a private DNS zone. Without it the endpoint is
                      the load balancer's address.
                    properties:
                      additionalVirtualNetworkIDs:
                        description: additionalVirtualNetworkIDs are other networks
                          that resolve the zone, such as the management cluster's.
                        items:
                          maxLength: 512
                          type: string
                          x-kubernetes-validations:
                          - message: 'must be a virtual network''s resource ID, as
                              printed by: az network vnet show --query id'
                            rule: self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/virtualNetworks/[^/]+$')
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: set
                      recordName:
                        description: |-
                          recordName is the record's name in the zone, apiserver by default. The endpoint is <recordName>.<zone>,
                          so clusters that share a zone each need their own. It cannot be changed.
                        maxLength: 127
                        type: string
                        x-kubernetes-validations:
                        - message: must be a lower-case DNS name without the zone,
                            such as prod or api.prod
                          rule: self.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$')
                      zoneID:
                        description: |-
                          zoneID is the resource ID of a zone of your own. Capstan adds its record, and links for the networks that
                          have none, and removes only those. It cannot be changed.
                        maxLength: 512
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be a private DNS zone''s resource ID, as
                            printed by: az network private-dns zone show --query id'
                          rule: self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/privateDnsZones/[^/]+$')
                      zoneName:
                        description: zoneName is a zone for Capstan to create, such
                          as prod.capstan.internal. It cannot be changed.
                        maxLength: 243
                        type: string
                        x-kubernetes-validations:
                        - message: must be a lower-case DNS name of at least two labels,
                            such as prod.capstan.internal
                          rule: self.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)+$')
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of zoneName, for a zone that Capstan
                        creates, and zoneID, for one that exists
                      rule: has(self.zoneName) != has(self.zoneID)
                    - message: 'zoneName cannot be changed: create a new cluster instead'
                      rule: has(self.zoneName) == has(oldSelf.zoneName) && (!has(self.zoneName)
                        || self.zoneName == oldSelf.zoneName)
                    - message: 'zoneID cannot be changed: create a new cluster instead'
                      rule: '!has(self.zoneID) || !has(oldSelf.zoneID) || self.zoneID.lowerAscii()
                        == oldSelf.zoneID.lowerAscii()'
                    - message: 'recordName cannot be changed: create a new cluster
                        instead'
                      rule: '(has(self.recordName) ? self.recordName : ''apiserver'')
                        == (has(oldSelf.recordName) ? oldSelf.recordName : ''apiserver'')'
                  privateIP:
                    description: |-
                      privateIP is the internal load balancer's address, in the control plane's subnet.
                      By default Azure picks one. It cannot be changed.
                    maxLength: 15
                    type: string
                    x-kubernetes-validations:
                    - message: must be an IPv4 address in the control plane's subnet,
                        such as 10.1.0.10
                      rule: isIP(self) && ip(self).family() == 4
                  probe:
                    description: |-
                      probe is how the load balancer checks an API server: HTTPS asks for /readyz without credentials, and TCP
                      only connects. The default is HTTPS, or TCP if there are additionalPorts and the control plane is not a
                      KubeadmControlPlane, since RKE2 and k0s refuse anonymous requests.
                    enum:
                    - HTTPS
                    - TCP
                    type: string
                  type:
                    description: type is Public, Internal or Gateway. It cannot be
                      changed.
                    enum:
                    - Public
                    - Internal
                    - Gateway
                    type: string
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: 'allowedCIDRs is for type Public: use the control plane
                    subnet''s securityRules instead'
                  rule: self.type == 'Public' || !has(self.allowedCIDRs)
                - message: 'privateIP is for the types Internal and Gateway: remove
                    it'
                  rule: self.type != 'Public' || !has(self.privateIP)
                - message: 'privateDNS is for type Internal: remove it'
                  rule: self.type == 'Internal' || !has(self.privateDNS)
                - message: 'type cannot be changed: create a new cluster instead'
                  rule: self.type == oldSelf.type
                - message: 'port cannot be changed: create a new cluster instead'
                  rule: '(has(self.port) ? self.port : 6443) == (has(oldSelf.port)
                    ? oldSelf.port : 6443)'
                - message: 'privateIP cannot be set, changed or removed later: create
                    a new cluster instead'
                  rule: has(self.privateIP) == has(oldSelf.privateIP) && (!has(self.privateIP)
                    || self.privateIP == oldSelf.privateIP)
                - message: 'privateDNS cannot be added or removed later: create a
                    new cluster instead'
                  rule: has(self.privateDNS) == has(oldSelf.privateDNS)
              controlPlaneEndpoint:
                description: |-
                  controlPlaneEndpoint is where the API server is reached. Capstan fills it in. Set it yourself
                  only to use a DNS name of your own that resolves to the load balancer.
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
              deletion:
                description: deletion says what Capstan may delete in Azure.
                properties:
                  azureResources:
                    description: |-
                      azureResources is Delete (the default) or Orphan, which leaves everything in Azure when the
                      objects are deleted. Pools follow it unless they set their own. It can be set during a deletion.
                    enum:
                    - Delete
                    - Orphan
                    type: string
                  leftovers:
                    description: |-
                      leftovers says what happens, while the cluster lives, to a VM, network interface or disk that has
                      its owner tag and no object: Report (the default) or Delete. Leftovers always go with the cluster.
                    enum:
                    - Report
                    - Delete
                    type: string
                type: object
              failureDomains:
                description: failureDomains selects which of the region's zones are
                  offered to Cluster API. By default all are.
                properties:
                  controlPlane:
                    description: |-
                      controlPlane, if false, keeps control plane machines out of zones, so that they can share an
                      availability set. The default is true.
                    type: boolean
                  zones:
                    description: zones limits the failure domains to these zones of
                      the region.
                    items:
                      description: Zone is an availability zone, written as a quoted
                        number such as "1".
                      maxLength: 2
                      pattern: ^[1-9][0-9]?$
                      type: string
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              identityRef:
                description: identityRef names the CapstanIdentity that acts for this
                  cluster.
                properties:
                  name:
                    description: name of the CapstanIdentity. It must allow this object's
                      namespace.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              location:
                description: location is the Azure region, such as westeurope or West
                  Europe. It cannot be changed.
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: must name an Azure region, such as westeurope
                  rule: self.matches('^ *[A-Za-z][A-Za-z0-9 ]*$')
              network:
                description: |-
                  network is the cluster's virtual network. Unset, a cluster with an apiServer gets a managed network
                  with default addresses, and an AKS cluster gets the network that AKS makes for itself. Workers under
                  a hosted control plane need it set.
                properties:
                  existing:
                    description: existing is a network of your own, which Capstan
                      only reads. Its egress and security rules are yours.
                    properties:
                      controlPlaneSubnetID:
                        description: |-
                          controlPlaneSubnetID is the resource ID of the control plane's subnet, in the same virtual network.
                          The default is nodeSubnetID.
                        maxLength: 512
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be a subnet''s resource ID, as printed by:
                            az network vnet subnet show --query id'
                          rule: self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/virtualNetworks/[^/]+/subnets/[^/]+$')
                      nodeSubnetID:
                        description: nodeSubnetID is the resource ID of the workers'
                          subnet.
                        maxLength: 512
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be a subnet''s resource ID, as printed by:
                            az network vnet subnet show --query id'
                          rule: self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/virtualNetworks/[^/]+/subnets/[^/]+$')
                    required:
                    - nodeSubnetID
                    type: object
                    x-kubernetes-validations:
                    - message: 'nodeSubnetID cannot be changed: create a new cluster
                        instead'
                      rule: self.nodeSubnetID.lowerAscii() == oldSelf.nodeSubnetID.lowerAscii()
                    - message: 'controlPlaneSubnetID cannot be set, changed or removed
                        later: create a new cluster instead'
                      rule: has(self.controlPlaneSubnetID) == has(oldSelf.controlPlaneSubnetID)
                        && (!has(self.controlPlaneSubnetID) || self.controlPlaneSubnetID.lowerAscii()
                        == oldSelf.controlPlaneSubnetID.lowerAscii())
                  managed:
                    description: managed is a virtual network that Capstan creates
                      and deletes, by default with a NAT gateway for egress.
                    properties:
                      cidrBlock:
                        description: cidrBlock is the network's address space, 10.1.0.0/16
                          by default. It cannot be changed.
                        maxLength: 18
                        type: string
                        x-kubernetes-validations:
                        - message: must be an IPv4 range that starts at its first
                            address, such as 10.1.0.0/16, or 203.0.113.7/32 for one
                            address
                          rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self)
                            == cidr(self).masked()
                      controlPlaneSubnet:
                        description: |-
                          controlPlaneSubnet holds the control plane machines and an internal load balancer.
                          By default it is the first /26 of the network.
                        properties:
                          cidrBlock:
                            description: cidrBlock is the subnet's address range.
                              It cannot be changed.
                            maxLength: 18
                            type: string
                            x-kubernetes-validations:
                            - message: must be an IPv4 range that starts at its first
                                address, such as 10.1.0.0/16, or 203.0.113.7/32 for
                                one address
                              rule: isCIDR(self) && cidr(self).ip().family() == 4
                                && cidr(self) == cidr(self).masked()
                          securityRules:
                            description: securityRules are added to the subnet's security
                              group. Rules that others add there are kept.
                            items:
                              description: SecurityRule allows or denies traffic to
                                or from a subnet.
                              properties:
                                access:
                                  description: access is Allow (the default) or Deny.
                                  enum:
                                  - Allow
                                  - Deny
                                  type: string
                                destinations:
                                  description: destinations are address ranges or
                                    a single service tag. The default is any.
                                  items:
                                    maxLength: 80
                                    minLength: 1
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: set
                                direction:
                                  description: direction is Inbound (the default)
                                    or Outbound.
                                  enum:
                                  - Inbound
                                  - Outbound
                                  type: string
                                name:
                                  description: name identifies the rule. In Azure
                                    it has the prefix capstan-rule-.
                                  maxLength: 63
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                  type: string
                                ports:
                                  description: ports are destination ports or ranges,
                                    such as "443" or "30000-32767". The default is
                                    all ports.
                                  items:
                                    maxLength: 11
                                    pattern: ^[0-9]{1,5}(-[0-9]{1,5})?$
                                    type: string
                                  maxItems: 64
                                  type: array
                                  x-kubernetes-list-type: set
                                priority:
                                  description: |-
                                    priority orders the rules, lowest first. 499 is the API server's rule, and cloud-provider-azure
                                    uses 500 and above.
                                  format: int32
                                  maximum: 498
                                  minimum: 100
                                  type: integer
                                protocol:
                                  description: protocol is Tcp (the default), Udp,
                                    Icmp or Any.
                                  enum:
                                  - Tcp
                                  - Udp
                                  - Icmp
                                  - Any
                                  type: string
                                sources:
                                  description: sources are address ranges, or a single
                                    service tag such as VirtualNetwork, or "*" for
                                    any.
                                  items:
                                    maxLength: 80
                                    minLength: 1
                                    type: string
                                  maxItems: 256
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: set
                              required:
                              - name
                              - priority
                              - sources
                              type: object
                            maxItems: 64
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                            x-kubernetes-validations:
                            - message: give each rule its own priority
                              rule: self.all(a, self.exists_one(b, a.priority == b.priority))
                        type: object
                        x-kubernetes-validations:
                        - message: 'cidrBlock cannot be changed: create a new cluster
                            instead'
                          rule: '!has(self.cidrBlock) || !has(oldSelf.cidrBlock) ||
                            self.cidrBlock == oldSelf.cidrBlock'
                      natGateway:
                        description: natGateway carries the outbound traffic that
                          no route sends elsewhere.
                        properties:
                          enabled:
                            description: |-
                              enabled, if false, leaves out the NAT gateway and its public address, so that traffic leaves only by the
                              routeTable. The default is true. It cannot be changed.
                            type: boolean
                        type: object
                      nodeSubnet:
                        description: nodeSubnet holds the workers. By default it is
                          the upper half of the network.
                        properties:
                          cidrBlock:
                            description: cidrBlock is the subnet's address range.
                              It cannot be changed.
                            maxLength: 18
                            type: string
                            x-kubernetes-validations:
                            - message: must be an IPv4 range that starts at its first
                                address, such as 10.1.0.0/16, or 203.0.113.7/32 for
                                one address
                              rule: isCIDR(self) && cidr(self).ip().family() == 4
                                && cidr(self) == cidr(self).masked()
                          securityRules:
                            description: securityRules are added to the subnet's security
                              group. Rules that others add there are kept.
                            items:
                              description: SecurityRule allows or denies traffic to
                                or from a subnet.
                              properties:
                                access:
                                  description: access is Allow (the default) or Deny.
                                  enum:
                                  - Allow
                                  - Deny
                                  type: string
                                destinations:
                                  description: destinations are address ranges or
                                    a single service tag. The default is any.
                                  items:
                                    maxLength: 80
                                    minLength: 1
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: set
                                direction:
                                  description: direction is Inbound (the default)
                                    or Outbound.
                                  enum:
                                  - Inbound
                                  - Outbound
                                  type: string
                                name:
                                  description: name identifies the rule. In Azure
                                    it has the prefix capstan-rule-.
                                  maxLength: 63
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                  type: string
                                ports:
                                  description: ports are destination ports or ranges,
                                    such as "443" or "30000-32767". The default is
                                    all ports.
                                  items:
                                    maxLength: 11
                                    pattern: ^[0-9]{1,5}(-[0-9]{1,5})?$
                                    type: string
                                  maxItems: 64
                                  type: array
                                  x-kubernetes-list-type: set
                                priority:
                                  description: |-
                                    priority orders the rules, lowest first. 499 is the API server's rule, and cloud-provider-azure
                                    uses 500 and above.
                                  format: int32
                                  maximum: 498
                                  minimum: 100
                                  type: integer
                                protocol:
                                  description: protocol is Tcp (the default), Udp,
                                    Icmp or Any.
                                  enum:
                                  - Tcp
                                  - Udp
                                  - Icmp
                                  - Any
                                  type: string
                                sources:
                                  description: sources are address ranges, or a single
                                    service tag such as VirtualNetwork, or "*" for
                                    any.
                                  items:
                                    maxLength: 80
                                    minLength: 1
                                    type: string
                                  maxItems: 256
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: set
                              required:
                              - name
                              - priority
                              - sources
                              type: object
                            maxItems: 64
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                            x-kubernetes-validations:
                            - message: give each rule its own priority
                              rule: self.all(a, self.exists_one(b, a.priority == b.priority))
                        type: object
                        x-kubernetes-validations:
                        - message: 'cidrBlock cannot be changed: create a new cluster
                            instead'
                          rule: '!has(self.cidrBlock) || !has(oldSelf.cidrBlock) ||
                            self.cidrBlock == oldSelf.cidrBlock'
                      peering:
                        description: peering connects the network to others.
                        properties:
                          virtualNetworkIDs:
                            description: |-
                              virtualNetworkIDs are the networks to peer with, such as a hub or the management cluster's. Their ranges
                              must not overlap this network's. Capstan makes both directions where the identity may, and reports
                              the rest. An empty list means none.
                            items:
                              maxLength: 512
                              type: string
                              x-kubernetes-validations:
                              - message: 'must be a virtual network''s resource ID,
                                  as printed by: az network vnet show --query id'
                                rule: self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/virtualNetworks/[^/]+$')
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: set
                        type: object
                      routeTable:
                        description: routeTable is attached to the subnets. It can
                          be added later, and not removed.
                        properties:
                          id:
                            description: |-
                              id is the resource ID of a route table of your own, in the cluster's subscription and region.
                              Capstan attaches it and only reads it. It cannot be changed.
                            maxLength: 512
                            type: string
                            x-kubernetes-validations:
                            - message: 'must be a route table''s resource ID, as printed
                                by: az network route-table show --query id'
                              rule: self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/routeTables/[^/]+$')
                          routes:
                            description: routes go in the table that Capstan creates.
                              Routes that others add there are kept.
                            items:
                              description: Route sends the traffic for some addresses
                                to a next hop.
                              properties:
                                addressPrefix:
                                  description: 'addressPrefix is the destination:
                                    an IPv4 range, such as 0.0.0.0/0, or a service
                                    tag.'
                                  maxLength: 80
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be an IPv4 range that starts at
                                      its first address, such as 0.0.0.0/0, or a service
                                      tag, such as AzureCloud
                                    rule: self.matches('^[A-Za-z][A-Za-z0-9.]*$')
                                      || (isCIDR(self) && cidr(self).ip().family()
                                      == 4 && cidr(self) == cidr(self).masked())
                                name:
                                  description: name identifies the route. In Azure
                                    it has the prefix capstan-.
                                  maxLength: 63
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                  type: string
                                nextHopIPAddress:
                                  description: nextHopIPAddress is the appliance's
                                    private address.
                                  maxLength: 15
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be an IPv4 address, such as 10.0.0.4
                                    rule: isIP(self) && ip(self).family() == 4
                                nextHopType:
                                  description: nextHopType is VirtualAppliance, such
                                    as a firewall, or VirtualNetworkGateway, VnetLocal,
                                    Internet or None.
                                  enum:
                                  - VirtualAppliance
                                  - VirtualNetworkGateway
                                  - VnetLocal
                                  - Internet
                                  - None
                                  type: string
                              required:
                              - addressPrefix
                              - name
                              - nextHopType
                              type: object
                              x-kubernetes-validations:
                              - message: set nextHopIPAddress for the nextHopType
                                  VirtualAppliance, and for no other
                                rule: (self.nextHopType == 'VirtualAppliance') ==
                                  has(self.nextHopIPAddress)
                            maxItems: 64
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                            x-kubernetes-validations:
                            - message: give each route its own addressPrefix
                              rule: self.all(a, self.exists_one(b, a.addressPrefix
                                == b.addressPrefix))
                        type: object
                        x-kubernetes-validations:
                        - message: set id or routes, because Capstan never writes
                            to an existing route table
                          rule: '!has(self.id) || !has(self.routes) || size(self.routes)
                            == 0'
                        - message: 'id cannot be set, changed or removed later: change
                            the table''s routes instead'
                          rule: has(self.id) == has(oldSelf.id) && (!has(self.id)
                            || self.id.lowerAscii() == oldSelf.id.lowerAscii())
                    type: object
                    x-kubernetes-validations:
                    - message: cidrBlock must be a /24 or larger
                      rule: '!has(self.cidrBlock) || !isCIDR(self.cidrBlock) || cidr(self.cidrBlock).prefixLength()
                        <= 24'
                    - message: set cidrBlock to a range that contains nodeSubnet.cidrBlock
                      rule: '!has(self.nodeSubnet) || !has(self.nodeSubnet.cidrBlock)
                        || (has(self.cidrBlock) && cidr(self.cidrBlock).containsCIDR(self.nodeSubnet.cidrBlock))'
                    - message: set cidrBlock to a range that contains controlPlaneSubnet.cidrBlock
                      rule: '!has(self.controlPlaneSubnet) || !has(self.controlPlaneSubnet.cidrBlock)
                        || (has(self.cidrBlock) && cidr(self.cidrBlock).containsCIDR(self.controlPlaneSubnet.cidrBlock))'
                    - message: 'cidrBlock cannot be changed: create a new cluster
                        instead'
                      rule: '!has(self.cidrBlock) || !has(oldSelf.cidrBlock) || self.cidrBlock
                        == oldSelf.cidrBlock'
                    - message: 'without the NAT gateway nothing can leave the network:
                        add a routeTable with a route to your firewall'
                      rule: '!has(self.natGateway) || !has(self.natGateway.enabled)
                        || self.natGateway.enabled || has(self.routeTable)'
                type: object
                x-kubernetes-validations:
                - message: 'set exactly one of managed and existing; managed: {} gives
                    a network with default addresses'
                  rule: has(self.managed) != has(self.existing)
              resourceGroup:
                description: |-
                  resourceGroup holds the cluster's resources, and is the Cluster's name by default. Capstan creates
                  it if it is missing. A group that Capstan did not create is used and never changed or deleted.
                  It cannot be changed.
                maxLength: 90
                type: string
                x-kubernetes-validations:
                - message: must be letters, digits, underscores, hyphens, periods
                    and parentheses, and not end in a period
                  rule: self.matches('^[-_.()\\p{L}\\p{Nd}]+$') && !self.endsWith('.')
              subscriptionID:
                description: subscriptionID is the Azure subscription, in any letter
                  case. It cannot be changed.
                maxLength: 36
                type: string
                x-kubernetes-validations:
                - message: 'must be a subscription''s GUID, as printed by: az account
                    show --query id'
                  rule: self.matches('^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$')
              tags:
                additionalProperties:
                  description: TagValue is the value of an Azure tag.
                  maxLength: 256
                  type: string
                description: tags go on every Azure resource that Capstan creates
                  for this cluster.
                maxProperties: 40
                type: object
                x-kubernetes-validations:
                - message: 'tags starting with capstan- are reserved: choose another
                    key'
                  rule: self.all(k, !k.matches('^(?i)capstan-'))
                - message: 'Azure refuses a tag key that is empty, is over 512 characters
                    or holds one of < > % & \ ? /: rename it'
                  rule: self.all(k, k.matches(r'^[^<>%&\\?/]{1,512}$'))
            required:
            - identityRef
            - location
            - subscriptionID
            type: object
            x-kubernetes-validations:
            - message: 'subscriptionID cannot be changed: create a new cluster instead'
              rule: self.subscriptionID.lowerAscii() == oldSelf.subscriptionID.lowerAscii()
            - message: 'location cannot be changed: create a new cluster instead'
              rule: self.location.lowerAscii().replace(' ', '') == oldSelf.location.lowerAscii().replace('
                ', '')
            - message: 'resourceGroup cannot be set, changed or removed later: create
                a new cluster instead'
              rule: has(self.resourceGroup) == has(oldSelf.resourceGroup) && (!has(self.resourceGroup)
                || self.resourceGroup.lowerAscii() == oldSelf.resourceGroup.lowerAscii())
            - message: 'apiServer cannot be added or removed later: create a new cluster
                instead'
              rule: has(self.apiServer) == has(oldSelf.apiServer)
            - message: 'network cannot be added or removed later: create a new cluster
                instead'
              rule: has(self.apiServer) || has(self.network) == has(oldSelf.network)
            - message: 'network.existing cannot be set or removed later: create a
                new cluster instead'
              rule: self.?network.?existing.hasValue() == oldSelf.?network.?existing.hasValue()
            - message: 'network.managed.cidrBlock cannot be set or removed later,
                unless it is the default 10.1.0.0/16: create a new cluster instead'
              rule: self.?network.?managed.?cidrBlock.hasValue() == oldSelf.?network.?managed.?cidrBlock.hasValue()
                || [self, oldSelf].all(s, s.?network.?managed.?cidrBlock.orValue('10.1.0.0/16')
                == '10.1.0.0/16')
            - message: 'network.managed.nodeSubnet.cidrBlock cannot be set or removed
                later: create a new cluster instead'
              rule: self.?network.?managed.?nodeSubnet.?cidrBlock.hasValue() == oldSelf.?network.?managed.?nodeSubnet.?cidrBlock.hasValue()
            - message: 'network.managed.controlPlaneSubnet.cidrBlock cannot be set
                or removed later: create a new cluster instead'
              rule: self.?network.?managed.?controlPlaneSubnet.?cidrBlock.hasValue()
                == oldSelf.?network.?managed.?controlPlaneSubnet.?cidrBlock.hasValue()
            - message: 'network.managed.natGateway.enabled cannot be changed: create
                a new cluster instead'
              rule: self.?network.?managed.?natGateway.?enabled.orValue(true) == oldSelf.?network.?managed.?natGateway.?enabled.orValue(true)
            - message: 'network.managed.routeTable cannot be removed: remove its routes
                instead'
              rule: self.?network.?managed.?routeTable.hasValue() || !oldSelf.?network.?managed.?routeTable.hasValue()
            - message: 'apiServer.allowedCIDRs needs a managed network, because Capstan
                never writes to an existing one: put the rule in your own security
                group'
              rule: '!has(self.network) || !has(self.network.existing) || !has(self.apiServer)
                || !has(self.apiServer.allowedCIDRs)'
            - message: 'without apiServer the control plane is AKS or hosted, and
                has no subnet: remove controlPlaneSubnet'
              rule: has(self.apiServer) || !has(self.network) || !has(self.network.managed)
                || !has(self.network.managed.controlPlaneSubnet)
            - message: 'the nodes reach a public API server through the NAT gateway:
                enable it, or use apiServer.type Internal'
              rule: '!has(self.apiServer) || self.apiServer.type != ''Public'' ||
                self.?network.?managed.?natGateway.?enabled.orValue(true)'
            - message: 'a route for 0.0.0.0/0 to a firewall drops the replies of a
                public load balancer: use apiServer.type Internal, or route narrower
                ranges'
              rule: '!has(self.apiServer) || self.apiServer.type != ''Public'' ||
                !self.?network.?managed.?routeTable.?routes.hasValue() || self.network.managed.routeTable.routes.all(r,
                r.addressPrefix != ''0.0.0.0/0'' || r.nextHopType == ''Internet'')'
          status:
            default: {}
            description: status is the observed state.
            properties:
              conditions:
                description: |-
                  conditions are Ready, ResourceGroupReady, NetworkReady, LoadBalancerReady, GatewayRouteReady,
                  PeeringIncomplete, SecurityGroupShared, Deleting and Paused.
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
              failureDomains:
                description: failureDomains are the zones that machines can be placed
                  in.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                description: initialization tells Cluster API that the infrastructure
                  has been provisioned once.
                minProperties: 1
                properties:
                  provisioned:
                    description: provisioned turns true when the infrastructure first
                      exists, and stays true. Ready tells the present state.
                    type: boolean
                type: object
              leftovers:
                description: |-
                  leftovers are the first 100 VMs, network interfaces and disks that had this cluster's owner tag and
                  no object at the last scan.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              network:
                description: network is what machines and node pools attach to.
                properties:
                  apiServerBackendPoolID:
                    description: apiServerBackendPoolID is the load balancer pool
                      that control plane machines join.
                    maxLength: 1024
                    type: string
                  apiServerIP:
                    description: 'apiServerIP is the load balancer''s address: public
                      for type Public, private otherwise.'
                    maxLength: 45
                    type: string
                  controlPlaneSubnet:
                    description: controlPlaneSubnet is the subnet for control plane
                      machines.
                    properties:
                      id:
                        description: id is the subnet's resource ID.
                        maxLength: 1024
                        type: string
                      routeTableID:
                        description: routeTableID is the resource ID of the subnet's
                          route table, if it has one.
                        maxLength: 1024
                        type: string
                      securityGroupID:
                        description: securityGroupID is the resource ID of the subnet's
                          security group, if it has one.
                        maxLength: 1024
                        type: string
                    type: object
                  egressIP:
                    description: egressIP is the public address that a managed network's
                      NAT gateway sends from.
                    maxLength: 45
                    type: string
                  nodeSubnet:
                    description: nodeSubnet is the subnet for workers and AKS node
                      pools.
                    properties:
                      id:
                        description: id is the subnet's resource ID.
                        maxLength: 1024
                        type: string
                      routeTableID:
                        description: routeTableID is the resource ID of the subnet's
                          route table, if it has one.
                        maxLength: 1024
                        type: string
                      securityGroupID:
                        description: securityGroupID is the resource ID of the subnet's
                          security group, if it has one.
                        maxLength: 1024
                        type: string
                    type: object
                  virtualNetworkID:
                    description: virtualNetworkID is the resource ID of the virtual
                      network.
                    maxLength: 1024
                    type: string
                type: object
              observedGeneration:
                default: -1
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              resourceGroup:
                description: resourceGroup is the cluster's resource group.
                properties:
                  name:
                    description: name is the group's name in Azure.
                    maxLength: 90
                    type: string
                  owned:
                    description: owned is true if Capstan created the group for this
                      cluster, and so deletes it with the cluster.
                    type: boolean
                type: object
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
