# A kubeadm cluster on VMs from the ClusterClass capstan-vm, whose workers are a CapstanMachineSet.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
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
  selector:
    matchLabels:
      topology.cluster.x-k8s.io/pool-name: workers
  checks:
    nodeStartupTimeoutSeconds: 1800
    unhealthyNodeConditions:
      - type: Ready
        status: Unknown
        timeoutSeconds: 300
      - type: Ready
        status: "False"
        timeoutSeconds: 300
  remediation:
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
