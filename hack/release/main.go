// Command release writes a clusterctl provider repository and the manager's image, without Docker.
// `make release` and `make release-push` run it. See docs/install.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/capstan-provider/capstan/hack/release/repository"
)

const imageName = "capstan"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	var release repository.Release
	flags := flag.NewFlagSet("release", flag.ExitOnError)
	flags.StringVar(&release.Version, "version", "", "version, such as v0.1.0")
	flags.StringVar(&release.Source, "source", ".", "checkout to release")
	flags.StringVar(&release.Kustomize, "kustomize", "kustomize", "kustomize program")
	registry := flags.String("registry", "", "registry, with any path, that will hold the image")
	architectures := flags.String("architectures", "amd64 arm64", "architectures to compile, separated by spaces or commas")
	platforms := flags.String("platforms", "", "platforms to compile the capstan command for, such as linux/amd64, separated by spaces or commas")
	prebuilt := flags.String("manager", "", "Linux binary to package instead of compiling")
	out := flags.String("out", "out", "directory that receives the release")
	pushOnly := flags.Bool("push", false, "push the image of a release that was made before")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if err := release.Validate(); err != nil {
		return err
	}
	release.Image = strings.TrimSuffix(*registry, "/") + "/" + imageName + ":" + release.Version
	tag, err := name.NewTag(release.Image, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("the registry %q is not a host with an optional lower-case path, such as registry.example.com/capi: %w", *registry, err)
	}
	imageDir := filepath.Join(*out, "image", release.Version)
	if *pushOnly {
		return push(ctx, imageDir, tag)
	}

	commands, err := commandFiles(words(*platforms))
	if err != nil {
		return err
	}
	var binaries []binary
	if *prebuilt != "" {
		binaries, err = readPrebuilt(*prebuilt)
	} else {
		binaries, err = compile(ctx, release, words(*architectures))
	}
	if err != nil {
		return err
	}
	if len(binaries) == 0 {
		return errors.New("no architecture was named: name amd64, arm64 or both")
	}
	if err := writeImage(imageDir, tag, binaries); err != nil {
		return fmt.Errorf("writing the image: %w", err)
	}
	if err := release.Write(ctx, *out); err != nil {
		return err
	}
	if err := writeCommands(ctx, release, filepath.Join(*out, "capstan", release.Version), commands); err != nil {
		return err
	}
	components, err := filepath.Abs(filepath.Join(repository.Dir(*out, release.Version), repository.ComponentsFile))
	if err != nil {
		return err
	}
	fmt.Printf(`The image %s is in %s, as an OCI layout. Publish it with "make release-push".
To install it, add this to clusterctl's configuration:

providers:
- name: capstan
  type: InfrastructureProvider
  url: file://%s
`, tag, imageDir, components)
	return nil
}

func words(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
