package azuresim

import "encoding/json"

func (c *call) adminCredentials(cluster *resource) response {
	if cluster.body.flag("properties.disableLocalAccounts") {
		return badRequest(codeBadRequest, "Getting static credential is not allowed because this cluster is set to disable local accounts.")
	}
	return kubeconfigs(cluster, "clusterAdmin", certificateUser(cluster))
}

// userCredentials equal the admin's without Entra. With it they need the kubelogin program.
func (c *call) userCredentials(cluster *resource) response {
	user := certificateUser(cluster)
	if cluster.body.has("properties.aadProfile") {
		user = document{"exec": document{
			"apiVersion": "client.authentication.k8s.io/v1beta1",
			"command":    "kubelogin",
			"args":       []string{"get-token", "--server-id", audienceAKS, "--tenant-id", cluster.body.text("properties.aadProfile.tenantID"), "--login", "devicecode"},
		}}
	}
	return kubeconfigs(cluster, "clusterUser", user)
}

func certificateUser(cluster *resource) document {
	access := cluster.cluster.access
	return document{"client-certificate-data": access.AdminCertPEM, "client-key-data": access.AdminKeyPEM}
}

func kubeconfigs(cluster *resource, role string, user document) response {
	access, userName := cluster.cluster.access, role+"_"+cluster.group+"_"+cluster.name
	if access.Server == "" {
		return badRequest("ControlPlaneNotFound", "The control plane of '%s' is not provisioned yet.", cluster.name)
	}
	// JSON is YAML, and encodes bytes in base64 as both a kubeconfig and ARM do.
	kubeconfig, _ := json.Marshal(document{
		"apiVersion": "v1", "kind": "Config", "current-context": cluster.name,
		"clusters": []document{{"name": cluster.name, "cluster": document{"server": access.Server, "certificate-authority-data": access.CAPEM}}},
		"contexts": []document{{"name": cluster.name, "context": document{"cluster": cluster.name, "user": userName}}},
		"users":    []document{{"name": userName, "user": user}},
	})
	return ok(document{"kubeconfigs": []document{{"name": role, "value": kubeconfig}}})
}
