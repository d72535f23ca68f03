// Command tools puts the pinned programs and manifests that development needs into bin/.
//
//	go run ./test/tools install [-bin DIR] NAME...
//
// Each name becomes a link into a cache that all checkouts share: $CAPSTAN_TOOLS_CACHE,
// or capstan/tools in the user's cache directory.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "tools:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	known := catalog(platform{os: runtime.GOOS, arch: runtime.GOARCH})
	usage := errors.New("usage: tools install [-bin DIR] NAME...\nnames: " +
		strings.Join(append(slices.Sorted(maps.Keys(known)), sandboxGroup), ", "))
	if len(args) < 2 || args[0] != "install" {
		return usage
	}
	flags := flag.NewFlagSet("install", flag.ExitOnError)
	bin := flags.String("bin", "bin", "directory that receives the links")
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	var names []string
	for _, name := range flags.Args() {
		switch {
		case name == sandboxGroup:
			names = append(names, sandboxNeeds...)
		case known[name] == nil:
			return fmt.Errorf("there is no tool named %q\n%w", name, usage)
		default:
			names = append(names, name)
		}
	}

	cacheDir, err := cacheDirectory()
	if err != nil {
		return err
	}
	in := &installer{catalog: known, cache: cache{dir: cacheDir}, log: os.Stderr, modules: map[string]module{}}
	for _, name := range names {
		if err := in.install(ctx, name, *bin); err != nil {
			return fmt.Errorf("installing %s: %w", name, err)
		}
	}
	return nil
}

func cacheDirectory() (string, error) {
	if dir := os.Getenv("CAPSTAN_TOOLS_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set CAPSTAN_TOOLS_CACHE to a directory for downloads", err)
	}
	return filepath.Join(dir, "capstan", "tools"), nil
}
