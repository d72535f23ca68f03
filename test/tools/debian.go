package main

import (
	"context"
	"path/filepath"
)

// debianProgram comes from a package of Debian or Ubuntu.
// The package is unpacked and never installed, since that would start its service on this machine.
type debianProgram struct{ debianPackage string }

func (p debianProgram) locate(ctx context.Context, in *installer, name string) (string, error) {
	dir, err := in.cache.ensure("debian-"+p.debianPackage, func(dir string) error {
		in.say("unpacking " + p.debianPackage + " from this system's package archive")
		_, err := output(ctx, "", "hack/unpack-deb.sh", dir, p.debianPackage, name)
		return err
	})
	return filepath.Join(dir, name), err
}
