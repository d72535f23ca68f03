# Refuses to delete the control plane, the CapstanCluster and the pools of a protected Cluster. It is evaluated
# once for each protected Cluster in the object's namespace, and so never where there is none.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: protect-parts
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster}
  matchConstraints:
    resourceRules:
      - {operations: [DELETE], apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], resources: [machinepools, machinedeployments]}
      - {operations: [DELETE], apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: ["*"], resources: ["*"], scope: Namespaced}
      - operations: [DELETE]
        apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        resources: [capstanclusters, akscontrolplanes, aksmachinepools, capstanmachinesets]
  matchConditions:
    - name: not-moved
      expression: "!oldObject.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue()"
    - name: not-yet-deleted
      expression: "!has(oldObject.metadata.deletionTimestamp) && !has(params.metadata.deletionTimestamp)"
  variables:
    - name: named
      expression: >-
        [params.spec.?controlPlaneRef, params.spec.?infrastructureRef].exists(ref,
        ref.?kind.orValue('') == request.kind.kind && ref.?name.orValue('') == oldObject.metadata.name)
    - name: pool
      expression: >-
        request.kind.kind in ['MachinePool', 'MachineDeployment'] ? oldObject.spec.clusterName == params.metadata.name :
        request.kind.kind in ['AKSMachinePool', 'CapstanMachineSet'] &&
        oldObject.metadata.?labels[?'cluster.x-k8s.io/cluster-name'].orValue('') == params.metadata.name
    # A pool is two objects. Capstan annotates both when one has the label.
    - name: released
      expression: >-
        oldObject.metadata.?labels[?'capstan.cluster.x-k8s.io/protect'].orValue('') == 'false' ||
        oldObject.metadata.?annotations[?'capstan.cluster.x-k8s.io/unprotected'].hasValue()
  validations:
    - expression: "!variables.named"
      reason: Forbidden
      messageExpression: >-
        'Cluster ' + params.metadata.name + ' is protected. To delete its ' + request.kind.kind + ', first remove the
        label capstan.cluster.x-k8s.io/protect from the Cluster, in a commit of its own if Git holds it'
    - expression: "!variables.pool || variables.released"
      reason: Forbidden
      messageExpression: >-
        'Cluster ' + params.metadata.name + ' is protected. To delete this pool, first give it the label
        capstan.cluster.x-k8s.io/protect=false, in a commit of its own if Git holds it'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: protect-parts
spec:
  policyName: protect-parts
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchLabels:
        capstan.cluster.x-k8s.io/protect: "true"
