// Command realazure runs Capstan in a subscription, and reports where Azure and the simulator differ.
// Run it with make test-azure. See docs/test-azure.md.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/story"
)

const plan = `This creates resource group %s in %s, in subscription %s at %s.
In it come and go, one after the other:

  1. An AKS cluster with up to four nodes, to put questions to.
  2. A VM with its network, for more questions.
  3. An AKS cluster with four nodes, which Capstan manages.
  4. A cluster of one VM, with a NAT gateway and a public load balancer, which Capstan manages.

AKS makes a group of its own for each cluster's nodes, and deletes it with the cluster.
Each VM is a %s, and at most five run at once. Expect two hours, and roughly 2 US dollars for that default size.
The group is deleted at the end, also if you interrupt this. If this program is killed, run:

  %s

Type yes to start: `

func main() {
	dir := flag.String("dir", filepath.Join(harness.Root(), ".sandbox", "azure"), "the sandbox's directory")
	reportFile := flag.String("report", harness.Bin("azure-report.md"), "where the report goes")
	flag.Parse()
	if err := run(*dir, *reportFile); err != nil {
		fmt.Fprintln(os.Stderr, "\ntest-azure:", err)
		os.Exit(1)
	}
}

func run(dir, reportFile string) (err error) {
	g := group{name: "capstan-test-" + rand.String(6)}
	if g.settings, err = readSettings(); err != nil {
		return err
	}
	if g.client, err = newClient(g.settings); err != nil {
		return err
	}
	fmt.Printf(plan, g.name, g.location, g.subscription, g.Endpoint(), g.size, g.removal())
	if typed, _ := bufio.NewReader(os.Stdin).ReadString('\n'); strings.TrimSpace(typed) != "yes" {
		return errors.New("nothing was sent to Azure")
	}

	// These stay caught to the end, so that neither a second interrupt nor a closed terminal stops the removal.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	if err := g.checkUnused(ctx); err != nil {
		return err
	}
	if g.aksVersion == "" {
		if g.aksVersion, err = g.defaultAKSVersion(ctx); err != nil {
			return err
		}
	}
	defer func() {
		fmt.Printf("\nDeleting resource group %s. This can take some minutes.\n", g.name)
		removeErr := g.remove(context.Background())
		if err = errors.Join(err, removeErr); removeErr == nil {
			fmt.Println("It is gone.")
		}
	}()
	// A creation that was cut off could still arrive after the removal.
	if err := g.create(context.Background()); err != nil {
		return err
	}

	found, err := g.examine(ctx, dir)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	fmt.Printf("\n%s\nThis report is in %s. It holds no secret and no ID.\n", found, reportFile)
	if !found.complete() {
		err = errors.Join(err, errors.New("a story failed, or a question was not answered"))
	}
	return errors.Join(err, os.WriteFile(reportFile, []byte(found.String()), 0o600))
}

// examine has stopped Capstan when it returns, so that nothing is made again while the group is deleted.
func (g group) examine(ctx context.Context, dir string) (*report, error) {
	started, found := time.Now(), &report{aksVersion: g.aksVersion}
	for _, s := range []subject{aksSubject, vmSubject} {
		story.New(started).Say(s.title)
		g.ask(ctx, s, func(a answer) {
			found.answers = append(found.answers, a)
			if ctx.Err() == nil {
				story.Show(a.name + ": " + a.inAzure())
			}
			if ctx.Err() == nil && a.unanswered() {
				story.Show(a.err.Error())
			}
		})
		if ctx.Err() != nil {
			return found, ctx.Err()
		}
	}

	story.New(started).Say("Starting a management cluster, and installing Capstan with clusterctl init.")
	harness.Patience, harness.PollInterval = patience, g.poll
	sandbox, err := g.startSandbox(ctx, dir)
	if sandbox != nil {
		defer sandbox.Stop()
	}
	for i := 0; i < len(chapters) && err == nil; i++ {
		found.outcomes, err = append(found.outcomes, g.tell(ctx, sandbox, chapters[i], started)), ctx.Err()
	}
	if err == nil && len(sandbox.FaultsInManagerLog()) > 0 {
		err = fmt.Errorf("%s/logs/manager.log shows a panic, a refused request or a secret", dir)
	}
	return found, err
}
