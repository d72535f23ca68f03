package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// module is what `go mod download -json` reports.
type module struct{ Version, Dir, Sum string }

func download(ctx context.Context, workDir, query string) (module, error) {
	var m module
	printed, err := output(ctx, workDir, "go", "mod", "download", "-json", query)
	if err != nil {
		return m, err
	}
	return m, json.Unmarshal(printed, &m)
}

// required returns a module at the version that the go.mod in workDir names.
func (in *installer) required(ctx context.Context, workDir, modulePath string) (module, error) {
	if m, ok := in.modules[modulePath]; ok {
		return m, nil
	}
	m, err := download(ctx, workDir, modulePath)
	if err == nil {
		in.modules[modulePath] = m
	}
	return m, err
}

// goProgram is built from a module in go.mod.
type goProgram struct {
	// in is the directory of that go.mod, if it is not the product's.
	in          string
	module, pkg string
	// versionVariable, if set, is a variable in the module that the linker sets to the module's version.
	versionVariable string
}

func (p goProgram) locate(ctx context.Context, in *installer, name string) (string, error) {
	m, err := in.required(ctx, p.in, p.module)
	if err != nil {
		return "", err
	}
	dir, err := in.cache.ensure(name+"-"+m.Version, func(dir string) error {
		in.say("building " + name + " " + m.Version + ", which takes minutes with an empty Go cache")
		ldflags := "-s -w"
		if p.versionVariable != "" {
			ldflags += " -X " + p.module + "/" + p.versionVariable + "=" + m.Version
		}
		_, err := output(ctx, p.in, "go", "build", "-ldflags", ldflags, "-o", filepath.Join(dir, name), path.Join(p.module, p.pkg))
		return err
	})
	return filepath.Join(dir, name), err
}

// moduleFiles is a directory of files taken from a module that need not be in go.mod.
type moduleFiles struct{ module, version, sum, pattern string }

func (f moduleFiles) locate(ctx context.Context, in *installer, name string) (string, error) {
	return in.cache.ensure(name+"-"+f.version, func(dir string) error {
		in.say("fetching " + name + " " + f.version)
		// Outside the checkout, so that go.mod and go.sum stay as they are.
		m, err := download(ctx, os.TempDir(), f.module+"@"+f.version)
		if err != nil {
			return err
		}
		if m.Sum != f.sum {
			return fmt.Errorf("%s@%s has checksum %s, but %s is pinned", f.module, f.version, m.Sum, f.sum)
		}
		files, err := filepath.Glob(filepath.Join(m.Dir, f.pattern))
		if err != nil || len(files) == 0 {
			return fmt.Errorf("%s@%s has no files %s", f.module, f.version, f.pattern)
		}
		for _, file := range files {
			if err := copyFile(file, filepath.Join(dir, filepath.Base(file))); err != nil {
				return err
			}
		}
		return nil
	})
}

// clusterAPIRepository is a local clusterctl repository of stock Cluster API, rendered from its module.
type clusterAPIRepository struct{}

func (clusterAPIRepository) locate(ctx context.Context, in *installer, name string) (string, error) {
	m, err := in.required(ctx, "", clusterAPIModule)
	if err != nil {
		return "", err
	}
	return in.cache.ensure(name+"-"+m.Version, func(dir string) error {
		kustomize, err := in.locate(ctx, "kustomize")
		if err != nil {
			return err
		}
		in.say("rendering the manifests of Cluster API " + m.Version)
		for _, provider := range []struct{ label, pkg, file string }{
			{"cluster-api", "core", "core-components.yaml"},
			{"bootstrap-kubeadm", "bootstrap/kubeadm", "bootstrap-components.yaml"},
			{"control-plane-kubeadm", "controlplane/kubeadm", "control-plane-components.yaml"},
		} {
			components, err := output(ctx, "", kustomize, "build", path.Join(m.Dir, provider.pkg, "config/default"))
			if err != nil {
				return err
			}
			release := filepath.Join(dir, provider.label, m.Version)
			if err := writeFile(filepath.Join(release, provider.file), components); err != nil {
				return err
			}
			if err := copyFile(filepath.Join(m.Dir, "metadata.yaml"), filepath.Join(release, "metadata.yaml")); err != nil {
				return err
			}
		}
		return nil
	})
}
