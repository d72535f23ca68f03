# An AKS cluster from the ClusterClass capstan-aks, with a System pool and a User pool.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  topology:
    classRef:
      name: capstan-aks
    version: "${KUBERNETES_VERSION}"
    workers:
      machinePools:
        - class: system
          name: system
          replicas: 1
        - class: user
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
      - name: vmSize
        value: "${AZURE_NODE_MACHINE_TYPE:=Standard_D4s_v5}"
