# Values for the Helm chart tigera-operator v3.31.5.
installation:
  cni:
    type: Calico
  calicoNetwork:
    # Azure networks drop IP-in-IP and do not speak BGP to VMs.
    bgp: Disabled
    mtu: 1350
    ipPools:
      - cidr: 192.168.0.0/16
        encapsulation: VXLAN
