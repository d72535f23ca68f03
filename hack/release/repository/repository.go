// Package repository renders a checkout as a clusterctl provider repository.
// Releases and the sandbox both use it, so the sandbox tests what is shipped.
package repository

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/mod/semver"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/yaml"
)

// Names that clusterctl's provider contract fixes.
const (
	Label          = "infrastructure-capstan"
	ComponentsFile = "infrastructure-components.yaml"
	metadataFile   = "metadata.yaml"
)

// Release is one version of the provider.
type Release struct {
	// Source is the checkout, and Kustomize the program that renders its config/default.
	Source, Kustomize string
	Version           string
	// Image replaces the manager's image, if set.
	Image string
}

// Dir is the directory of a version in the repository at root.
func Dir(root, version string) string { return filepath.Join(root, Label, version) }

// DevelopmentVersion is above every release in the newest series of a checkout's metadata.
func DevelopmentVersion(source string) (string, error) {
	series, err := releaseSeries(source)
	if err != nil {
		return "", err
	}
	return series[len(series)-1] + ".99", nil
}

// releaseSeries returns vMAJOR.MINOR for each series, oldest first.
func releaseSeries(source string) ([]string, error) {
	content, err := os.ReadFile(filepath.Join(source, metadataFile))
	if err != nil {
		return nil, fmt.Errorf("%s is not a Capstan checkout: %w", source, err)
	}
	var metadata clusterctlv1.Metadata
	if err := yaml.Unmarshal(content, &metadata); err != nil {
		return nil, fmt.Errorf("reading %s: %w", metadataFile, err)
	}
	var series []string
	for _, s := range metadata.ReleaseSeries {
		series = append(series, fmt.Sprintf("v%d.%d", s.Major, s.Minor))
	}
	if len(series) == 0 {
		return nil, errors.New(metadataFile + " lists no releaseSeries: add one")
	}
	semver.Sort(series)
	return series, nil
}

// Validate refuses a version that clusterctl would not install.
func (r Release) Validate() error {
	if r.Version == "" || semver.Canonical(r.Version) != r.Version {
		return fmt.Errorf("the version %q is not of the form v1.2.3 or v1.2.3-rc.1", r.Version)
	}
	series, err := releaseSeries(r.Source)
	if err != nil {
		return err
	}
	if wanted := semver.MajorMinor(r.Version); !slices.Contains(series, wanted) {
		return fmt.Errorf("%s has no release series %s, so clusterctl would refuse %s: add it, or release one of %v",
			metadataFile, wanted, r.Version, series)
	}
	return nil
}

var imageLine = regexp.MustCompile(`(?m)^(\s+(?:- )?image: )\S+$`)

// Write replaces the release's directory in the repository at root.
func (r Release) Write(ctx context.Context, root string) error {
	if err := r.Validate(); err != nil {
		return err
	}
	var stderr bytes.Buffer
	kustomize := exec.CommandContext(ctx, r.Kustomize, "build", filepath.Join(r.Source, "config", "default"))
	kustomize.Stderr = &stderr
	components, err := kustomize.Output()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", kustomize, err, &stderr)
	}
	if r.Image != "" {
		if n := len(imageLine.FindAll(components, -1)); n != 1 {
			return fmt.Errorf("config/default names %d images, but a release has exactly one", n)
		}
		components = imageLine.ReplaceAll(components, []byte("${1}"+r.Image))
	}

	files := map[string][]byte{ComponentsFile: components}
	if files[metadataFile], err = os.ReadFile(filepath.Join(r.Source, metadataFile)); err != nil {
		return err
	}
	templates := os.DirFS(filepath.Join(r.Source, "templates"))
	names, err := fs.Glob(templates, "*.yaml")
	if err != nil {
		return err
	}
	for _, name := range names {
		if files[name], err = fs.ReadFile(templates, name); err != nil {
			return err
		}
	}

	dir := Dir(root, r.Version)
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
