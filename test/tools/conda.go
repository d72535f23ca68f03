package main

import (
	"context"
	"path/filepath"
)

func condaKey(condaPackage, version string) string { return "conda-" + condaPackage + "-" + version }

// fromConda returns an environment that has a package of conda-forge.
func (in *installer) fromConda(ctx context.Context, condaPackage, version string) (string, error) {
	return in.cache.ensure(condaKey(condaPackage, version), func(dir string) error {
		in.say("installing " + condaPackage + " " + version + " from conda-forge")
		_, err := output(ctx, "", "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", condaPackage+"=="+version)
		return err
	})
}

// condaFiles is a directory of a package that only conda-forge supplies.
type condaFiles struct{ condaPackage, version, dir string }

func (f condaFiles) locate(ctx context.Context, in *installer, _ string) (string, error) {
	environment, err := in.fromConda(ctx, f.condaPackage, f.version)
	return filepath.Join(environment, f.dir), err
}
