apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineTemplate
metadata:
  creationTimestamp: "2026-12-25T07:56:40Z"
  generation: 1
  name: machine-input-pnjv
  namespace: machine-input-pnjv
  resourceVersion: "8432"
  uid: b1cba3b7-49fd-4501-b205-28777b5bb2e6
spec:
  template:
    spec:
      sshPublicKey: |
        ssh-ed25519 AAAAC3Nz me@host
      vmSize: Standard_D2s_v5
status:
  observedGeneration: -1
