# The conditions spare the API server a call to which a webhook would have nothing to say, so other providers'
# objects, and most writes by controllers, never wait for Capstan.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validating-webhook-configuration
webhooks:
  - name: cluster.capstan.cluster.x-k8s.io
    matchConditions:
      - name: of-capstan
        expression: "object.spec.?infrastructureRef.?kind.orValue('') == 'CapstanCluster'"
      - name: edited
        expression: >-
          request.dryRun || oldObject == null ||
          object.spec.?clusterNetwork != oldObject.spec.?clusterNetwork || object.spec.?topology != oldObject.spec.?topology
  - name: machinepool.capstan.cluster.x-k8s.io
    matchConditions:
      - name: of-capstan
        expression: "object.spec.template.spec.infrastructureRef.kind in ['AKSMachinePool', 'CapstanMachineSet']"
      - name: edited
        expression: >-
          request.dryRun || oldObject == null || object.spec.template != oldObject.spec.template ||
          object.spec.?replicas != oldObject.spec.?replicas || object.spec.?failureDomains != oldObject.spec.?failureDomains
  - name: capstancluster.capstan.cluster.x-k8s.io
    matchConditions:
      - name: edited
        expression: "request.dryRun || oldObject == null || object.spec != oldObject.spec"
  - name: capstanmachine.capstan.cluster.x-k8s.io
    matchConditions:
      - name: patch-edited
        expression: "object.spec.?patch != oldObject.spec.?patch || object.spec.?network.?patch != oldObject.spec.?network.?patch"
  - name: new-capstanmachine.capstan.cluster.x-k8s.io
    matchConditions:
      - name: by-hand
        expression: >-
          !has(object.metadata.ownerReferences) &&
          !object.metadata.?annotations[?'cluster.x-k8s.io/cloned-from-name'].hasValue()
