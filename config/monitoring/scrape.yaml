apiVersion: v1
kind: ServiceAccount
metadata:
  name: capstan-scraper
---
apiVersion: v1
kind: Secret
metadata:
  name: capstan-scraper
  annotations:
    kubernetes.io/service-account.name: capstan-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capstan-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capstan-metrics-reader
subjects:
  - kind: ServiceAccount
    name: capstan-scraper
    namespace: capstan-system
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: capstan
spec:
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: infrastructure-capstan
  podMetricsEndpoints:
    - port: metrics
      scheme: https
      # Samples name the namespace of the object that they describe, not the manager's.
      honorLabels: true
      authorization:
        credentials: {name: capstan-scraper, key: token}
      # The manager serves metrics with a self-signed certificate.
      tlsConfig: {insecureSkipVerify: true}
