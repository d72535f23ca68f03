package main

// labelPrefix and an add-on's name make the label by which a Cluster asks for it.
const labelPrefix = "addons.capstan.cluster.x-k8s.io/"

// addOn is a Helm release. Its values are in templates/addons, under its name.
type addOn struct {
	Name, Namespace            string
	Repository, Chart, Version string
	// FollowsKubernetes marks a chart that picks its images by the cluster's version when it is rendered.
	FollowsKubernetes bool
}

// Label selects the Clusters that get the add-on.
func (a addOn) Label() string { return labelPrefix + a.Name }

// The names and namespaces are those that the manual gives for plain Helm, so that such a release is taken over.
var (
	diskDriver = addOn{
		Name: "azuredisk-csi-driver", Namespace: "kube-system", Chart: "azuredisk-csi-driver", Version: "1.34.4",
		Repository: "https://raw.githubusercontent.com/kubernetes-sigs/azuredisk-csi-driver/master/charts",
	}
	addOns = []addOn{
		{
			Name: "cloud-provider-azure", Namespace: "kube-system", Chart: "cloud-provider-azure", Version: "1.36.0",
			Repository:        "https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo",
			FollowsKubernetes: true,
		},
		{
			Name: "calico", Namespace: "tigera-operator", Chart: "tigera-operator", Version: "v3.31.5",
			Repository: "https://docs.tigera.io/calico/charts",
		},
		diskDriver,
	}
)
