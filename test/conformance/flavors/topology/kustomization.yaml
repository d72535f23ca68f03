# The machineset-topology flavor, with a MachineDeployment beside its MachinePool.
resources: [../../../../templates/cluster-template-machineset-topology.yaml]
patches:
  - target: {kind: Cluster}
    patch: |
      - op: add
        path: /spec/topology/workers/machineDeployments
        value: [{class: machinedeployment, name: deployed, replicas: 1}]
