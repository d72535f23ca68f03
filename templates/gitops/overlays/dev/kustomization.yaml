# Development: nothing may block for long, and pruning deletes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop-dev
resources:
  - ../../base
patches:
  - patch: |-
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: CapstanCluster
      metadata: {name: shop}
      spec:
        identityRef: {name: dev}
        subscriptionID: 00000000-0000-0000-0000-000000000000
        resourceGroup: shop-dev
  - target: {kind: AKSMachinePool}
    patch: |-
      - op: add
        path: /spec/deletion
        value: {podDisruptionBudgets: IgnoreAfter, ignoreAfterSeconds: 600}
