---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: capstanidentities.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: CapstanIdentity
    listKind: CapstanIdentityList
    plural: capstanidentities
    singular: capstanidentity
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .spec.clientID
      name: Client
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: CapstanIdentity holds Azure credentials. It is cluster-scoped,
          so that only administrators make one.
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
              allowAdoption:
                description: allowAdoption lets clusters that use this identity take
                  over AKS clusters that Capstan did not create.
                type: boolean
              allowedNamespaces:
                description: allowedNamespaces says whose clusters may use the identity.
                  The default is nobody's.
                properties:
                  names:
                    description: names lists namespaces.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: set
                  selector:
                    description: selector picks namespaces by label. An empty selector,
                      {}, picks them all.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              allowedResourceGroups:
                description: |-
                  allowedResourceGroups limits the identity to these resource groups. A trailing * matches any ending.
                  It covers an AKS cluster's nodeResourceGroup too, unless that has AKS's default name. Unset, there is no limit.
                items:
                  maxLength: 90
                  pattern: ^([^*]+\*?|\*)$
                  type: string
                maxItems: 1000
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              allowedSubscriptions:
                description: allowedSubscriptions limits the identity to these subscriptions.
                  Unset, there is no limit.
                items:
                  description: GUID is a tenant, client or subscription ID, in either
                    letter case.
                  maxLength: 36
                  pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                  type: string
                maxItems: 1000
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              clientID:
                description: clientID is the application or user-assigned identity.
                  A ManagedIdentity without it is the system-assigned one.
                maxLength: 36
                pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                type: string
              cloud:
                description: cloud is the Azure to talk to. The default is Public.
                properties:
                  authorityHost:
                    description: authorityHost is the HTTPS URL of Entra ID.
                    maxLength: 512
                    pattern: ^https://[^\s?#]+$
                    type: string
                  caBundle:
                    description: caBundle holds PEM certificates, in base64, to trust
                      beside the system's.
                    format: byte
                    maxLength: 262144
                    minLength: 1
                    type: string
                  name:
                    description: name of the cloud.
                    enum:
                    - Public
                    - USGovernment
                    - China
                    - Custom
                    type: string
                  resourceManagerAudience:
                    description: resourceManagerAudience is the audience of Resource
                      Manager tokens. The default is the endpoint.
                    maxLength: 512
                    minLength: 1
                    type: string
                  resourceManagerEndpoint:
                    description: resourceManagerEndpoint is the HTTPS URL of Azure
                      Resource Manager.
                    maxLength: 512
                    pattern: ^https://[^\s?#]+$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: 'a Custom cloud needs authorityHost and resourceManagerEndpoint:
                    set both'
                  rule: self.name != 'Custom' || (has(self.authorityHost) && has(self.resourceManagerEndpoint))
                - message: 'endpoints and caBundle apply only to a Custom cloud: remove
                    them, or set name: Custom'
                  rule: self.name == 'Custom' || !(has(self.authorityHost) || has(self.resourceManagerEndpoint)
                    || has(self.resourceManagerAudience) || has(self.caBundle))
              secretRef:
                description: |-
                  secretRef names a Secret in the manager's namespace. It has the key clientSecret, or the keys
                  certificate and, if that needs one, password.
                properties:
                  name:
                    description: name of the Secret.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              tenantID:
                description: tenantID is the Entra tenant.
                maxLength: 36
                pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                type: string
              type:
                description: type is how to sign in.
                enum:
                - WorkloadIdentity
                - ClientSecret
                - Certificate
                - ManagedIdentity
                type: string
            required:
            - type
            type: object
            x-kubernetes-validations:
            - message: 'this identity type needs tenantID and clientID: set both'
              rule: self.type == 'ManagedIdentity' || (has(self.tenantID) && has(self.clientID))
            - message: set secretRef for the types ClientSecret and Certificate, and
                for no other
              rule: has(self.secretRef) == (self.type in ['ClientSecret', 'Certificate'])
          status:
            default: {}
            description: status is the observed state.
            properties:
              conditions:
                description: |-
                  conditions are Ready and Deleting. Ready is false if the credentials cannot be loaded, or if Entra ID
                  refused them when a cluster last signed in. Credentials that no cluster uses are not tried.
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
              observedGeneration:
                default: -1
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              secretResourceVersion:
                description: secretResourceVersion is the version of the Secret last
                  read. A change wakes the clusters that use it.
                maxLength: 256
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
