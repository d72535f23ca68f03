package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capstan-provider/capstan/test/sandbox/envfile"
	"github.com/capstan-provider/capstan/test/sandbox/stack"
)

func up(ctx context.Context, args []string) error {
	options, err := upOptions(args)
	if err != nil {
		return err
	}
	options.Log = logr.FromSlogHandler(slog.Default().Handler())
	// Client libraries complain whenever a simulated cluster is switched off, which is routine here.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())

	started := time.Now()
	sandbox, err := stack.Up(ctx, options)
	if err != nil {
		if ctx.Err() != nil {
			return fmt.Errorf("interrupted while starting: %w", ctx.Err())
		}
		return err
	}
	defer sandbox.Close()
	fmt.Printf("The sandbox is ready after %s. In another shell:\n\n  . %s\n\nInterrupt this command to stop it.\n",
		time.Since(started).Round(time.Second), envfile.Path(options.Dir))
	select {
	case <-ctx.Done():
		return nil
	case err := <-sandbox.Cluster.Failed:
		return err
	}
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func upOptions(args []string) (o stack.Options, err error) {
	var variables []string
	flags := newFlags("up", &o.Dir)
	flags.StringArrayVar(&variables, "set", nil, "clusterctl variable as NAME=value; may be repeated")
	flags.BoolVar(&o.GatewayAPI, "gateway-api", true, "install the Gateway API's CRDs")
	flags.DurationVar(&o.Simulator.OperationTime, "operation-time", time.Second, "how long a typical Azure operation takes")
	flags.IntVar(&o.Simulator.PageSize, "page-size", 50, "most items on a page of an Azure list")
	flags.DurationVar(&o.Simulator.ListLag, "list-lag", 0, "how long a new Azure resource stays out of lists")
	flags.BoolVar(&o.Simulator.RateLimits, "rate-limits", false, "enforce Azure's documented rate limits")
	flags.BoolVar(&o.ShareAPIServer, "share-api-server", false, "let all AKS clusters use one kube-apiserver, in which each sees its own Nodes")
	flags.StringVar(&o.AzureFrom, "azure-from", "", "directory of a running sandbox whose simulated Azure this one uses")
	flags.BoolVar(&o.WithoutAzure, "without-azure", false, "run no simulator, and let the managers reach any host")
	flags.StringVar(&o.Bin, "bin", "", "directory of programs (default: this program's)")
	flags.StringVar(&o.Source, "source", "", "checkout to install (default: the parent of --bin)")
	flags.StringVar(&o.Release, "release", "", "version directory of a provider repository to install instead of the checkout")
	flags.StringVar(&o.Manager, "manager", "", "Capstan's binary (default: manager in --bin)")
	flags.StringToStringVar(&o.Images, "image", nil, "binary that stands in for one image of Capstan, as IMAGE=PATH; may be repeated")
	if err := parse(flags, args, &o.Dir, &o.AzureFrom, &o.Bin, &o.Source, &o.Release, &o.Manager); err != nil {
		return o, err
	}
	if o.Simulator.OperationTime <= 0 || o.Simulator.PageSize <= 0 {
		return o, fmt.Errorf("--operation-time (%s) and --page-size (%d) must be above zero", o.Simulator.OperationTime, o.Simulator.PageSize)
	}

	o.Variables = map[string]string{}
	for _, assignment := range variables {
		name, value, found := strings.Cut(assignment, "=")
		if !found || !variableName.MatchString(name) {
			return o, fmt.Errorf("--set %q is not of the form NAME=value", assignment)
		}
		o.Variables[name] = value
	}
	self, err := os.Executable()
	if err != nil {
		return o, err
	}
	o.Bin = cmp.Or(o.Bin, filepath.Dir(self))
	o.Source = cmp.Or(o.Source, filepath.Dir(o.Bin))
	o.Manager = cmp.Or(o.Manager, filepath.Join(o.Bin, "manager"))
	return o, nil
}
