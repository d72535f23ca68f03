apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: clusters
  namespace: flux-system
spec:
  url: https://git.example.com/platform/clusters.git
  ref: {branch: main}
  interval: 1m
