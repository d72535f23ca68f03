apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachineSetTemplate
metadata:
  creationTimestamp: "2026-12-25T07:57:13Z"
  generation: 1
  name: capstan-vm-workers
  namespace: flavor-class-867q
  resourceVersion: "10040"
  uid: 3ec72122-f082-433c-b4b1-0c6d1d6e842f
spec:
  template:
    spec:
      deletion:
        podDisruptionBudgets: Respect
      machine:
        osDisk:
          sizeGiB: 128
        vmSize: Standard_D4s_v5
      placement: AvailabilitySet
