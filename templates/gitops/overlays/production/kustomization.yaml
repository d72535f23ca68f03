# Production: budgets always hold, and no commit can delete the cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop-production
resources:
  - ../../base
patches:
  - patch: |-
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata:
        name: shop
        labels:
          capstan.cluster.x-k8s.io/protect: "true"
  - patch: |-
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: CapstanCluster
      metadata: {name: shop}
      spec:
        identityRef: {name: production}
        subscriptionID: 00000000-0000-0000-0000-000000000000
        resourceGroup: shop-production
        # The pools follow this. To really remove one, set its own azureResources to Delete first.
        deletion: {azureResources: Orphan}
  - target: {kind: AKSMachinePool}
    patch: |-
      - op: add
        path: /spec/deletion
        value: {podDisruptionBudgets: Respect}
  - target: {name: "(shop|shop-system)"}
    patch: |-
      apiVersion: any/v1
      kind: Any
      metadata:
        name: any
        annotations:
          kustomize.toolkit.fluxcd.io/prune: disabled
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
