package main

import (
	"bytes"
	"context"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/hack/release/repository"
)

var supportedArchitectures = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}

// binary is the manager for one architecture.
type binary struct {
	architecture string
	content      []byte
}

func compile(ctx context.Context, release repository.Release, architectures []string) ([]binary, error) {
	supported := slices.Sorted(maps.Values(supportedArchitectures))
	for _, architecture := range architectures {
		if !slices.Contains(supported, architecture) {
			return nil, fmt.Errorf("the architecture %q is not one of %v", architecture, supported)
		}
	}
	dir, err := os.MkdirTemp("", "capstan-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	var binaries []binary
	for _, architecture := range slices.Compact(slices.Sorted(slices.Values(architectures))) {
		fmt.Println("Compiling the manager for linux/" + architecture)
		path := filepath.Join(dir, architecture)
		if err := build(ctx, release, ".", "linux/"+architecture, path); err != nil {
			return nil, err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		binaries = append(binaries, binary{architecture: architecture, content: content})
	}
	return binaries, nil
}

// build compiles a package of the release for a platform such as linux/amd64. path is absolute.
func build(ctx context.Context, release repository.Release, pkg, platform, path string) error {
	system, architecture, _ := strings.Cut(platform, "/")
	command := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w -X main.version="+release.Version, "-o", path, pkg)
	command.Dir, command.Stderr = release.Source, os.Stderr
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	if err := command.Run(); err != nil {
		return fmt.Errorf("compiling for %s: %w", platform, err)
	}
	return nil
}

func readPrebuilt(path string) ([]binary, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(content))
	if err != nil || supportedArchitectures[file.Machine] == "" {
		return nil, fmt.Errorf("%s is not a Linux program for amd64 or arm64", path)
	}
	if file.Section(".interp") != nil {
		fmt.Fprintf(os.Stderr, "release: warning: %s needs a C library, which the image lacks. Build it with CGO_ENABLED=0 to run it in a container.\n", path)
	}
	return []binary{{architecture: supportedArchitectures[file.Machine], content: content}}, nil
}
