# A namespace that is being deleted would take a protected Cluster's Machines and certificates, and Cluster API
# would drain the nodes. So it may delete nothing that has the Cluster's name label.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: protect-from-namespace
spec:
  # This matches every kind, so it must refuse nothing once Cluster API's CRDs are gone.
  failurePolicy: Ignore
  paramKind: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster}
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: cluster.x-k8s.io/cluster-name, operator: Exists}
    resourceRules:
      - {operations: [DELETE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], scope: Namespaced}
  matchConditions:
    - name: not-moved
      expression: "!oldObject.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue()"
    - name: of-the-cluster
      expression: >-
        oldObject.metadata.labels['cluster.x-k8s.io/cluster-name'] == params.metadata.name && !has(params.metadata.deletionTimestamp)
  validations:
    - expression: "namespaceObject.status.phase != 'Terminating'"
      reason: Forbidden
      messageExpression: >-
        'Cluster ' + params.metadata.name + ' is protected, so its namespace cannot finish deleting. Removing the label
        capstan.cluster.x-k8s.io/protect from the Cluster deletes it in Azure too, unless its azureResources are Orphan'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: protect-from-namespace
spec:
  policyName: protect-from-namespace
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchLabels:
        capstan.cluster.x-k8s.io/protect: "true"
