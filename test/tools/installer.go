package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// A source knows where one tool comes from.
type source interface {
	// locate returns the tool's absolute path, fetching or building it if need be.
	locate(ctx context.Context, in *installer, name string) (string, error)
}

type installer struct {
	catalog map[string]source
	cache   cache
	log     io.Writer
	modules map[string]module
}

// install links bin/name to the tool. The link is replaced atomically, since a sandbox may be using it.
func (in *installer) install(ctx context.Context, name, bin string) error {
	target, err := in.locate(ctx, name)
	if err != nil {
		return err
	}
	link, err := filepath.Abs(filepath.Join(bin, name))
	if err != nil {
		return err
	}
	if current, _ := os.Readlink(link); current == target || link == target {
		return nil
	}
	if err := os.MkdirAll(bin, 0o750); err != nil {
		return err
	}
	staged := link + "." + strconv.Itoa(os.Getpid())
	if err := os.Symlink(target, staged); err != nil {
		return err
	}
	return os.Rename(staged, link)
}

func (in *installer) locate(ctx context.Context, name string) (string, error) {
	return in.catalog[name].locate(ctx, in, name)
}

func (in *installer) say(line string) { _, _ = fmt.Fprintln(in.log, "tools:", line) }

// output runs a command in dir and returns its standard output. An error carries all that it printed.
func output(ctx context.Context, dir, path string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, strings.TrimSpace(string(stdout)+stderr.String()))
	}
	return stdout, nil
}
