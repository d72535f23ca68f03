package main

import "fmt"

// Versions of the programs that Go cannot build. go.mod pins the others.
const (
	kubernetesVersion = "1.34.3"
	etcdVersion       = "3.4.16"
	kustomizeVersion  = "5.8.1"
	traefikVersion    = "3.7.1"
	tiltVersion       = "0.36.3"
	lintVersion       = "2.12.2"
)

const (
	clusterAPIModule = "sigs.k8s.io/cluster-api"
	sandboxGroup     = "sandbox-deps"
)

var sandboxNeeds = []string{
	"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "kustomize",
	"capi-core", "capi-bootstrap", "capi-control-plane", "clusterctl",
	"capi-repository", "cert-manager-crds", "gateway-api-crds",
}

type platform struct{ os, arch string }

func catalog(p platform) map[string]source {
	tiltOS := map[string]string{"linux": "linux", "darwin": "mac"}[p.os]
	tiltArch := map[string]string{"amd64": "x86_64", "arm64": "arm64"}[p.arch]
	return map[string]source{
		"kube-apiserver":          kubernetes(p, "kube-apiserver", "kubernetes-server", "--version"),
		"kube-controller-manager": kubernetes(p, "kube-controller-manager", "kubernetes-server", "--version"),
		"kube-scheduler":          kubernetes(p, "kube-scheduler", "kubernetes-server", "--version"),
		"kubectl":                 kubernetes(p, "kubectl", "kubernetes-client", "version", "--client"),
		"etcd": program{
			version: etcdVersion, below: "4.0.0", versionArgs: []string{"--version"}, condaPackage: "etcd",
			release: github("etcd-io/etcd", "v"+etcdVersion,
				fmt.Sprintf("etcd-v%s-%s-%s.tar.gz", etcdVersion, p.os, p.arch), "SHA256SUMS"),
		},
		"kustomize": program{
			version: kustomizeVersion, below: "6.0.0", versionArgs: []string{"version"}, condaPackage: "kustomize",
			release: github("kubernetes-sigs/kustomize", "kustomize%2Fv"+kustomizeVersion,
				fmt.Sprintf("kustomize_v%s_%s_%s.tar.gz", kustomizeVersion, p.os, p.arch), "checksums.txt"),
		},
		"traefik": program{
			version: traefikVersion, below: "3.8.0", versionArgs: []string{"version"}, condaPackage: "traefik",
			release: github("traefik/traefik", "v"+traefikVersion,
				fmt.Sprintf("traefik_v%s_%s_%s.tar.gz", traefikVersion, p.os, p.arch), "traefik_v"+traefikVersion+"_checksums.txt"),
		},
		"tilt": program{
			version: tiltVersion, below: "1.0.0", versionArgs: []string{"version"}, condaPackage: "tilt",
			release: github("tilt-dev/tilt", "v"+tiltVersion,
				fmt.Sprintf("tilt.%s.%s.%s.tar.gz", tiltVersion, tiltOS, tiltArch), "checksums.txt"),
		},
		"golangci-lint": program{
			version: lintVersion, below: "2.13.0", versionArgs: []string{"version", "--short"}, condaPackage: "golangci-lint",
			release: github("golangci/golangci-lint", "v"+lintVersion,
				fmt.Sprintf("golangci-lint-%s-%s-%s.tar.gz", lintVersion, p.os, p.arch), "golangci-lint-"+lintVersion+"-checksums.txt"),
		},

		"capi-core":          goProgram{module: clusterAPIModule, pkg: "core"},
		"capi-bootstrap":     goProgram{module: clusterAPIModule, pkg: "bootstrap/kubeadm"},
		"capi-control-plane": goProgram{module: clusterAPIModule, pkg: "controlplane/kubeadm"},
		"clusterctl":         goProgram{module: clusterAPIModule, pkg: "cmd/clusterctl", versionVariable: "version.gitVersion"},
		"controller-gen":     goProgram{module: "sigs.k8s.io/controller-tools", pkg: "cmd/controller-gen"},

		"capi-repository": clusterAPIRepository{},
		"cert-manager-crds": moduleFiles{
			module: "github.com/cert-manager/cert-manager", version: "v1.21.3",
			sum:     "h1:s5xNJPfWSiBWLAxMmXw8runfcXMVVWM4kcMpZ1OODbY=",
			pattern: "deploy/crds/cert-manager.io_*.yaml",
		},
		"gateway-api-crds": moduleFiles{
			module: "sigs.k8s.io/gateway-api", version: "v1.6.3",
			sum:     "h1:lKpJa5bGlraC/QeACvCpsHLdmO6y0iKfzVl6gzaFEYc=",
			pattern: "config/crd/standard/*.yaml",
		},
	}
}

func kubernetes(p platform, name, condaPackage string, versionArgs ...string) program {
	url := fmt.Sprintf("https://dl.k8s.io/release/v%s/bin/%s/%s/%s", kubernetesVersion, p.os, p.arch, name)
	return program{
		version: kubernetesVersion, below: "1.35.0", versionArgs: versionArgs, condaPackage: condaPackage,
		release: release{url: url, checksumsURL: url + ".sha256"},
	}
}

func github(repository, tag, asset, checksums string) release {
	base := "https://github.com/" + repository + "/releases/download/" + tag + "/"
	return release{url: base + asset, checksumsURL: base + checksums}
}
