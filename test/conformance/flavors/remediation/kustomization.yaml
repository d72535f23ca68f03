# The machinedeployment flavor, for a spec that breaks a Node of every health check and expects its replacement.
resources: [../../../../templates/cluster-template-machinedeployment.yaml]
patches:
  # KubeadmControlPlane never replaces its only machine.
  - target: {kind: MachineHealthCheck, name: .*-control-plane}
    patch: |
      $patch: delete
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineHealthCheck
      metadata: {name: ignored}
  # The spec sets the first condition here on the only worker's Node. It is one that no kubelet sets back.
  - target: {kind: MachineHealthCheck, name: .*-workers}
    patch: |
      - {op: remove, path: /spec/remediation/triggerIf}
      - op: replace
        path: /spec/checks/unhealthyNodeConditions
        value: [{type: Broken, status: "True", timeoutSeconds: 5}]
