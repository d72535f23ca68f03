# A kubeadm cluster on VMs from the ClusterClass capstan-vm, whose workers are a CapstanMachineSet.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
  # The add-ons' manifests select by these. Drop the label of an add-on that you bring yourself.
  labels:
    cluster.x-k8s.io/cluster-name: "${CLUSTER_NAME}"
    addons.capstan.cluster.x-k8s.io/cloud-provider-azure: enabled
    addons.capstan.cluster.x-k8s.io/calico: enabled
    addons.capstan.cluster.x-k8s.io/azuredisk-csi-driver: enabled
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  topology:
    classRef:
      name: capstan-vm
    version: "${KUBERNETES_VERSION}"
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machinePools:
        - class: machineset
          name: workers
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      - name: revision
        value: 2
      - name: identity
        value: "${CAPSTAN_IDENTITY}"
      - name: subscriptionID
        value: "${AZURE_SUBSCRIPTION_ID}"
      - name: location
        value: "${AZURE_LOCATION}"
      - name: resourceGroup
        value: "${AZURE_RESOURCE_GROUP:=${CLUSTER_NAME}}"
      - name: controlPlaneIdentityID
        value: "${AZURE_CONTROL_PLANE_IDENTITY_ID}"
      - name: controlPlaneVMSize
        value: "${AZURE_CONTROL_PLANE_MACHINE_TYPE:=Standard_D4s_v5}"
      - name: vmSize
        value: "${AZURE_NODE_MACHINE_TYPE:=Standard_D4s_v5}"
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  # A class cannot have health checks for machine pools, so this one covers them all.
  selector:
    matchExpressions:
      - {key: topology.cluster.x-k8s.io/pool-name, operator: Exists}
  checks:
    # A Node has no provider ID and is not Ready until the add-ons run, so both get half an hour.
    nodeStartupTimeoutSeconds: 1800
    unhealthyNodeConditions:
      - type: Ready
        status: Unknown
        timeoutSeconds: 300
      - type: Ready
        status: "False"
        timeoutSeconds: 1800
  remediation:
    # More than half is an outage, and nothing is replaced. It rounds down, so a lone worker never is.
    triggerIf:
      unhealthyLessThanOrEqualTo: 50%
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: CapstanRemediationTemplate
      name: "${CLUSTER_NAME}-workers"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanRemediationTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      preservation:
        # How many failed machines to keep for debugging without being asked.
        maxMachines: 0
