apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSMachineTemplate
metadata:
  creationTimestamp: "2026-12-25T07:59:36Z"
  generation: 1
  name: replace-lnzf-workers
  namespace: replace-lnzf
  resourceVersion: "14663"
  uid: a73b7348-fb18-4bf3-b442-5959cbbfd154
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      zones:
      - "1"
      - "2"
