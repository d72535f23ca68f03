---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: capstanremediations.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: CapstanRemediation
    listKind: CapstanRemediationList
    plural: capstanremediations
    singular: capstanremediation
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
      name: Outcome
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          CapstanRemediation is a MachineHealthCheck's request to preserve or replace the Machine of the same name.
          The health check creates it, and deletes it when the Machine recovers.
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
            description: spec is a copy of the template's at the time of the request.
            properties:
              preservation:
                description: |-
                  preservation says which failed machines are kept. The others are deleted, so that they are replaced.
                  Capstan follows the template's present values, and a request's copy only while the template is missing.
                properties:
                  durationSeconds:
                    description: |-
                      durationSeconds is how long a preservation lasts. A change applies to later preservations only.
                      The default is 345600, which is 96 hours.
                    format: int32
                    maximum: 31536000
                    minimum: 1
                    type: integer
                  maxExtraMachines:
                    description: |-
                      maxExtraMachines is how many preserved failed machines a CapstanMachineSet replaces while it keeps them.
                      Any more hold a replica each, so that a bad image cannot pile up VMs. The default is 3.
                    format: int32
                    maximum: 10000
                    minimum: 0
                    type: integer
                  maxMachines:
                    description: |-
                      maxMachines is how many failed machines of one MachinePool or MachineDeployment are kept without being
                      annotated. Lowering it releases those that expire first. The default is 0.
                    format: int32
                    maximum: 10000
                    minimum: 0
                    type: integer
                type: object
            type: object
          status:
            default: {}
            description: status is what became of the request.
            properties:
              conditions:
                description: conditions are Ready, which is true once the machine
                  is preserved or being deleted, and Paused.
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
        type: object
    served: true
    storage: true
    subresources:
      status: {}
