package agentpool

import (
	"cmp"
	"regexp"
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
	d.plan.explain(infrav1.WaitingForControlPlaneUpgradeReason, DescribeLead(d.Version, d.ControlPlaneVersion))
}

func (d *decision) wantsImage(pool *Pool) bool { return ImageOlder(pool.NodeImage, d.MinimumNodeImage) }

func (d *decision) imageOffered() bool {
	return d.LatestNodeImage != "" && !ImageOlder(d.LatestNodeImage, d.MinimumNodeImage)
}

// imageRelease finds the numbers that end an image's name, and those that a security patch adds to them.
// https://learn.microsoft.com/azure/aks/auto-upgrade-node-os-image
var imageRelease = regexp.MustCompile(`(?:^|-)(\d+(?:\.\d+)+)(?:-(\d+(?:\.\d+)+))?$`)

// ImageOlder compares node images, such as AKSUbuntu-2204gen2containerd-202510.03.0, by the numbers at their end.
// A patched image, such as …-202510.03.0-2025.11.01, comes after its base and before the next one.
func ImageOlder(a, b string) bool {
	first, second := imageRelease.FindStringSubmatch(a), imageRelease.FindStringSubmatch(b)
	switch {
	case first == nil || second == nil || aks.Newer(first[1], second[1]):
		return false
	case aks.Newer(second[1], first[1]):
		return true
	default:
		return aks.Newer(second[2], cmp.Or(first[2], "0.0"))
	}
}
