---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: capstanremediationtemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: CapstanRemediationTemplate
    listKind: CapstanRemediationTemplateList
    plural: capstanremediationtemplates
    singular: capstanremediationtemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.preservation.maxMachines
      name: Max
      type: integer
    - jsonPath: .spec.template.spec.preservation.maxExtraMachines
      name: Max extra
      type: integer
    - jsonPath: .spec.template.spec.preservation.durationSeconds
      name: Seconds
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          CapstanRemediationTemplate is what a MachineHealthCheck names in spec.remediation.templateRef,
          so that failed machines can be kept for debugging.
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
                description: template describes the requests that a health check makes.
                  It may be edited at any time.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each request.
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
                    description: spec says what to do with a failed machine.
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
