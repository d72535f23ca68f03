package agentpool

import (
	"fmt"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// versionFrom returns the version that a pool now at floor should run. It is never a downgrade,
// and it is not allowed while it is ahead of the control plane.
func (d *decision) versionFrom(floor string) (version string, allowed bool) {
	version = aks.AzureVersion(d.Version)
	if version == "" || (floor != "" && !aks.Newer(version, floor)) {
		return floor, true
	}
	// Given a bare minor, AKS picks its newest patch, which may be ahead of the control plane.
	if strings.HasPrefix(d.ControlPlaneVersion, version+".") {
		version = d.ControlPlaneVersion
	}
	return version, !aks.Newer(version, d.ControlPlaneVersion)
}

func (d *decision) waitForControlPlane() {
	d.plan.explain(infrav1.WaitingForControlPlaneUpgradeReason, fmt.Sprintf(
		"Version %s waits for the control plane, which runs %s: pools never lead it", d.Version, d.ControlPlaneVersion))
}

func (d *decision) wantsImage(pool *Pool) bool { return ImageOlder(pool.NodeImage, d.MinimumNodeImage) }

func (d *decision) imageOffered() bool {
	return d.LatestNodeImage != "" && !ImageOlder(d.LatestNodeImage, d.MinimumNodeImage)
}

// ImageOlder compares node images, such as AKSUbuntu-2204gen2containerd-202510.03.0, by the numbers at their end.
func ImageOlder(a, b string) bool {
	release := func(image string) string { return image[strings.LastIndex(image, "-")+1:] }
	return aks.Newer(release(b), release(a))
}
