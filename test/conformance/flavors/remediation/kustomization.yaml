# The machinedeployment flavor, with a health check.
resources: [../../../../templates/cluster-template-machinedeployment.yaml, health-check.yaml]
