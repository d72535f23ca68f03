# Values for the Helm chart azuredisk-csi-driver.
controller:
  # Only control plane VMs have the identity that may attach disks.
  runOnControlPlane: true
  replicas: 1
windows:
  enabled: false
