# Values for the Helm chart tigera-operator.
# By default the operator and typha tolerate every taint, so they return to a cordoned node and its
# drain never ends. These are the taints that a cluster's first node has before its add-ons run.
tolerations:
  - {effect: NoExecute, operator: Exists}
  - {effect: NoSchedule, operator: Exists, key: node-role.kubernetes.io/control-plane}
  - {effect: NoSchedule, operator: Exists, key: node.kubernetes.io/not-ready}
  - {effect: NoSchedule, operator: Exists, key: node.cloudprovider.kubernetes.io/uninitialized}
installation:
  cni:
    type: Calico
  calicoNetwork:
    # Azure networks drop IP-in-IP and do not speak BGP to VMs.
    bgp: Disabled
    mtu: 1350
    ipPools:
      - cidr: "192.168.0.0/16"
        encapsulation: VXLAN
  typhaDeployment:
    spec:
      template:
        spec:
          tolerations:
            - {effect: NoExecute, operator: Exists}
            - {effect: NoSchedule, operator: Exists, key: node-role.kubernetes.io/control-plane}
            - {effect: NoSchedule, operator: Exists, key: node.kubernetes.io/not-ready}
            - {effect: NoSchedule, operator: Exists, key: node.cloudprovider.kubernetes.io/uninitialized}
