# The spec sets the first condition here on a Node. It is one that no kubelet sets back.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: "${CLUSTER_NAME}-workers"
  checks:
    unhealthyNodeConditions:
      - {type: Broken, status: "True", timeoutSeconds: 5}
