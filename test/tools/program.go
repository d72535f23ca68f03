package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"golang.org/x/mod/semver"
)

// program is a tool that Go cannot build. It comes from PATH, conda-forge or its makers' release, in that order.
type program struct {
	// version is what gets fetched. A copy on PATH suits from version up to, but not including, below.
	version, below string
	versionArgs    []string
	condaPackage   string
	release        release
}

func (p program) locate(ctx context.Context, in *installer, name string) (string, error) {
	if path, ok := p.onPath(ctx, name); ok {
		return path, nil
	}
	releaseKey := name + "-" + p.version
	for _, key := range []string{condaKey(p.condaPackage, p.version), releaseKey} {
		if dir, ok := in.cache.lookup(key); ok {
			return filepath.Join(dir, "bin", name), nil
		}
	}

	if _, err := exec.LookPath("micromamba"); err == nil {
		dir, err := in.fromConda(ctx, p.condaPackage, p.version)
		if err == nil {
			return filepath.Join(dir, "bin", name), nil
		}
		// conda-forge does not build every package for every platform.
		in.say("conda-forge did not supply " + name + ": " + err.Error())
	}

	dir, err := in.cache.ensure(releaseKey, func(dir string) error {
		in.say("downloading " + p.release.url)
		return p.release.fetch(ctx, filepath.Join(dir, "bin", name))
	})
	return filepath.Join(dir, "bin", name), err
}

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+`)

func (p program) onPath(ctx context.Context, name string) (string, bool) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", false
	}
	printed, err := output(ctx, "", path, p.versionArgs...)
	if err != nil {
		return "", false
	}
	found := "v" + string(versionPattern.Find(printed))
	if semver.Compare(found, "v"+p.version) < 0 || semver.Compare(found, "v"+p.below) >= 0 {
		return "", false
	}
	// PATH may hold a checkout's bin/, and we must not link to a link of our own. A link to another
	// name is kept: it is a version manager's shim, which acts on the name that it is called by.
	if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.Base(resolved) == name {
		return resolved, true
	}
	if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) && filepath.Base(target) == name {
		return target, true
	}
	return path, true
}
