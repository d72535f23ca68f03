package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/hack/release/repository"
)

var commandPlatforms = regexp.MustCompile(`^(linux|darwin|windows)/(amd64|arm64)$`)

// commandFiles names the capstan command's file for each platform.
func commandFiles(platforms []string) (map[string]string, error) {
	files := map[string]string{}
	for _, platform := range platforms {
		if !commandPlatforms.MatchString(platform) {
			return nil, fmt.Errorf("the platform %q is not linux, darwin or windows, followed by /amd64 or /arm64", platform)
		}
		if files[platform] = "capstan-" + strings.ReplaceAll(platform, "/", "-"); strings.HasPrefix(platform, "windows") {
			files[platform] += ".exe"
		}
	}
	return files, nil
}

// writeCommands also writes their checksums, as sha256sum does.
func writeCommands(ctx context.Context, release repository.Release, dir string, files map[string]string) error {
	dir, err := filepath.Abs(dir)
	if err != nil || len(files) == 0 {
		return err
	}
	var sums []byte
	for _, platform := range slices.Sorted(maps.Keys(files)) {
		fmt.Println("Compiling the capstan command for " + platform)
		path := filepath.Join(dir, files[platform])
		if err := build(ctx, release, "./cmd/capstan", platform, path); err != nil {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), files[platform])
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644) //nolint:gosec // It is published.
}
