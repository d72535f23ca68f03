apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop-dev
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: clusters}
  path: ./overlays/dev
  interval: 10m
  prune: true
  wait: true
  timeout: 45m
  # Capstan's kinds need no help. A MachinePool has no Ready condition, so without this
  # Flux would take a change of its replicas or version for done at once.
  healthCheckExprs:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachinePool
      current: >-
        has(status.replicas) && status.replicas == spec.replicas &&
        (spec.replicas == 0 || (status.readyReplicas == spec.replicas && status.upToDateReplicas == spec.replicas &&
        has(status.versions) && status.versions.all(v, v.version == spec.template.spec.version)))
