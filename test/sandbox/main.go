// Command sandbox runs a local management cluster with Cluster API, Capstan and a simulated Azure.
// See docs/sandbox.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/capstan-provider/capstan/test/sandbox/envfile"
)

const usage = `Usage: sandbox COMMAND [--dir DIR] [options]

  up               Run a sandbox until interrupted. It is ready when DIR/env exists.
  restart-manager  Kill Capstan with SIGKILL and start it again.
  stop-manager     Kill Capstan with SIGKILL and keep it down.
  start-manager    Start Capstan if it is stopped.
  reinstall        Install Capstan again from the checkout, after config/ or templates/ changed.

For a command's options, run: sandbox COMMAND --help`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errors.New("name a command\n" + usage)
	}
	switch command := args[0]; command {
	case "up":
		return up(ctx, args[1:])
	case "restart-manager", "stop-manager", "start-manager", "reinstall":
		return control(ctx, command, args[1:])
	case "help", "-h", "--help":
		fmt.Println(usage)
		return nil
	default:
		return fmt.Errorf("there is no command %q\n%s", command, usage)
	}
}

func newFlags(command string, dir *string) *pflag.FlagSet {
	flags := pflag.NewFlagSet("sandbox "+command, pflag.ContinueOnError)
	flags.StringVar(dir, "dir", ".sandbox", "the sandbox's directory")
	return flags
}

// parse reads args and makes those of paths that are set absolute.
func parse(flags *pflag.FlagSet, args []string, paths ...*string) (err error) {
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: name a directory with --dir", flags.Arg(0))
	}
	for _, path := range paths {
		if *path == "" {
			continue
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	return nil
}

// control sends a command to the running sandbox, and returns when it has been carried out.
func control(ctx context.Context, command string, args []string) error {
	var dir, kubeconfig string
	flags := newFlags(command, &dir)
	if command == "restart-manager" {
		flags.StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig that Capstan uses from now on; $MANAGER_KUBECONFIG is its own")
	}
	if err := parse(flags, args, &dir, &kubeconfig); err != nil {
		return err
	}
	env, err := envfile.Read(dir)
	if err != nil {
		return err
	}
	target := env["SANDBOX_URL"] + "/" + command + "?" + url.Values{"kubeconfig": {kubeconfig}}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("the sandbox in %s does not answer; start it with `sandbox up`: %w", dir, errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s failed: %s", command, reason)
	}
	return nil
}
