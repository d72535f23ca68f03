# The disk driver's chart installs no StorageClass. This file is a manifest, and not values.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: managed-csi
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
provisioner: disk.csi.azure.com
parameters:
  # Every VM size can attach this kind of disk.
  skuName: StandardSSD_LRS
# A disk made before its pod has a node may land in a zone where no worker is.
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
reclaimPolicy: Delete
