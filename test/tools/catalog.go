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
	tofuVersion       = "1.11.5"
	azurermVersion    = "4.74.0"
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
		"kubeadm":                 kubernetes(p, "kubeadm", "kubernetes-server", "version"),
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
		"tofu": program{
			version: tofuVersion, below: "2.0.0", versionArgs: []string{"version"}, condaPackage: "opentofu",
			release: github("opentofu/opentofu", "v"+tofuVersion,
				fmt.Sprintf("tofu_%s_%s_%s.tar.gz", tofuVersion, p.os, p.arch), "tofu_"+tofuVersion+"_SHA256SUMS"),
		},
		"terraform-plugins": condaFiles{condaPackage: "terraform-provider-azurerm", version: azurermVersion, dir: "plugins"},
		"cloud-init":        debianProgram{"cloud-init"},
		"promtool":          debianProgram{"prometheus"},

		"cloud-controller-manager": cloudProvider("cloud-controller-manager"),
		"cloud-node-manager":       cloudProvider("cloud-node-manager"),
		"kustomize-controller":     goProgram{in: "test/neighbours/kustomize-controller", module: "github.com/fluxcd/kustomize-controller"},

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
		"flux-kustomize-crds": moduleFiles{
			module: "github.com/fluxcd/kustomize-controller", version: "v1.9.6",
			sum:     "h1:XB+G3A0mky0j5uVHZWv4oSlS2RvZBoNIUhstIvY0JKE=",
			pattern: "config/crd/bases/*.yaml",
		},
		"flux-source-crds": moduleFiles{
			module: "github.com/fluxcd/source-controller", version: "v1.9.0",
			sum:     "h1:5msg2yyjVYDULZos+2ve8MZzcSqTpusiXmrOeBhc9yY=",
			pattern: "config/crd/bases/*.yaml",
		},
		"flux-helm-crds": moduleFiles{
			module: "github.com/fluxcd/helm-controller", version: "v1.6.3",
			sum:     "h1:MSiDP/s8xRSkO3g11vBiDStxfmJ5ZVdwDEpW7BSE/UA=",
			pattern: "config/crd/bases/*.yaml",
		},
		"helm-addon-crds": moduleFiles{
			module: "sigs.k8s.io/cluster-api-addon-provider-helm", version: "v0.6.4",
			sum:     "h1:Hc2B7KrnDSJEYzau/SBkft55c72ulSl8j+fHpPtMLD4=",
			pattern: "config/crd/bases/*.yaml",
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

func cloudProvider(name string) goProgram {
	return goProgram{in: "test/neighbours/cloud-provider-azure", module: "sigs.k8s.io/cloud-provider-azure", pkg: "cmd/" + name}
}
