apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capstan-system
namePrefix: capstan-
labels:
  - includeSelectors: true
    pairs:
      cluster.x-k8s.io/provider: infrastructure-capstan
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../manager
  - ../webhook
  - ../protection
  - ../certmanager
patches:
  - target: {kind: ValidatingWebhookConfiguration}
    patch: |-
      - op: add
        path: /metadata/annotations
        value:
          cert-manager.io/inject-ca-from: capstan-system/capstan-serving-cert
