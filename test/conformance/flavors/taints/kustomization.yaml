# The machinedeployment flavor, with the taints that the rollout spec expects to find.
resources: [../../../../templates/cluster-template-machinedeployment.yaml]
patches:
  - target: {kind: KubeadmControlPlane}
    patch: |
      - op: add
        path: /spec/machineTemplate/spec/taints
        value:
          - {key: pre-existing-always-taint, value: always-value, effect: PreferNoSchedule, propagation: Always}
          - {key: pre-existing-on-initialization-taint, value: on-initialization-value, effect: PreferNoSchedule, propagation: OnInitialization}
  - target: {kind: MachineDeployment}
    patch: |
      - op: add
        path: /spec/template/spec/taints
        value:
          - {key: pre-existing-always-taint, value: always-value, effect: PreferNoSchedule, propagation: Always}
          - {key: pre-existing-on-initialization-taint, value: on-initialization-value, effect: PreferNoSchedule, propagation: OnInitialization}
