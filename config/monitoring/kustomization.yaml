# Optional. It needs the Prometheus Operator, so clusterctl does not install it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capstan-system
resources:
  - scrape.yaml
  - alerts.yaml
configMapGenerator:
  - name: capstan-dashboard
    files: [dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
