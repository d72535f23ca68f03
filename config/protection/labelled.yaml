# Refuses to delete what carries the label itself.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: protect
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchLabels:
        capstan.cluster.x-k8s.io/protect: "true"
    resourceRules:
      - {operations: [DELETE], apiGroups: [""], apiVersions: [v1], resources: [namespaces]}
      - {operations: [DELETE], apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], resources: [clusters, machinepools, machinedeployments]}
      - {operations: [DELETE], apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: ["*"], resources: ["*"]}
      - operations: [DELETE]
        apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        resources: [capstanclusters, akscontrolplanes, aksmachinepools, capstanmachinesets]
  matchConditions:
    - name: not-moved
      expression: "!oldObject.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue()"
    # The label cannot undo a deletion, so it must not keep one from ending.
    - name: not-yet-deleted
      expression: "!has(oldObject.metadata.deletionTimestamp)"
  validations:
    - expression: "false"
      reason: Forbidden
      messageExpression: >-
        request.kind.kind + ' ' + oldObject.metadata.name + ' is protected. To delete it, first remove its label
        capstan.cluster.x-k8s.io/protect, in a commit of its own if Git holds it'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: protect
spec:
  policyName: protect
  validationActions: [Deny]
