apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
  - manager.yaml
  - leader_election.yaml
  - metrics_reader.yaml
  - cluster_autoscaler.yaml
