// Command capstan imports a live AKS cluster, and says what applying manifests would do or what would stop it.
// It writes nothing, to Azure or to Kubernetes. See docs/command.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"
)

// version is set when a release is built.
var version string

// errPending ends a command that has printed changes or findings.
var errPending = errors.New("there are changes or findings")

func main() {
	ctrl.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	code := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (exitCode int) {
	root := &cobra.Command{
		Use:   "capstan",
		Short: "Import an AKS cluster, see a plan, and check before you apply",
		Long: `capstan reads Azure and your manifests, and writes nothing.

It signs in with the Azure CLI's login, or as the CapstanIdentity that --identity names.`,
		Version: version, SilenceUsage: true, SilenceErrors: true,
	}
	if built, known := debug.ReadBuildInfo(); known && version == "" {
		root.Version = built.Main.Version
	}
	access := &access{}
	access.addFlags(root)
	root.AddCommand(importCommand(access), planCommand(access), checkCommand(access))
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, command.CommandPath())
	})
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errPending):
		return 1
	default:
		fmt.Fprintln(stderr, printable("capstan: "+err.Error()))
		return 2
	}
}
