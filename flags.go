package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	logsv1 "k8s.io/component-base/logs/api/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/flags"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/manager"
)

type options struct {
	controllers manager.Settings
	azure       azure.Settings
	manager     flags.ManagerOptions
	webhook     webhook.Options
	logs        *logsv1.LoggingConfiguration

	gateway                                   string
	healthAddress, profilerAddress            string
	kubeQPS                                   float32
	kubeBurst                                 int
	leaseName                                 string
	leaderElect                               bool
	leaseDuration, renewDeadline, retryPeriod time.Duration
}

func (o *options) addFlags(set *pflag.FlagSet) {
	logsv1.AddFlags(o.logs, set)
	flags.AddManagerOptions(set, &o.manager)

	c := &o.controllers
	set.StringVar(&c.WatchNamespace, "namespace", "", "Reconcile only clusters in this namespace. The default is all.")
	set.StringVar(&c.WatchFilter, "watch-filter", "", "Reconcile only the Clusters whose "+clusterv1.WatchLabel+" label has this value, with all their objects.")
	set.IntVar(&c.Concurrency, "concurrency", 10, "How many objects of each kind are reconciled at once. A pass that takes over a second counts only against its own subscription.")
	set.DurationVar(&c.SyncPeriod, "sync-period", 10*time.Minute, "How often Azure is compared with the manifests when nothing is happening.")
	set.DurationVar(&c.PollInterval, "poll-interval", 10*time.Second, "How often something that is changing is looked at.")
	set.DurationVar(&c.LeftoverScanPeriod, "leftover-scan-period", time.Hour, "How often Azure is searched for a cluster's resources that have no object.")
	set.StringVar(&o.gateway, "gateway", "", "The Gateway, as namespace/name, that publishes API servers of type Gateway.")
	set.Int32Var(&c.Gateway.Port, "gateway-port", 443, "The port at which clients reach the Gateway's TLS passthrough listener.")
	set.StringVar(&c.Gateway.Domain, "gateway-domain", "", "The DNS domain whose subdomains resolve to the Gateway.")

	set.Float64Var(&o.azure.RateFactor, "azure-rate-factor", 1, "Scales Azure's documented rate limits. Lower it to leave room for other clients of the same identity.")
	set.StringVar(&o.azure.TokenFile, "azure-federated-token-file", cmp.Or(os.Getenv("AZURE_FEDERATED_TOKEN_FILE"), "/var/run/secrets/azure/tokens/azure-identity-token"),
		"The service account token that identities of type WorkloadIdentity exchange.")

	set.IntVar(&o.webhook.Port, "webhook-port", 9443, "The webhook server's port.")
	set.StringVar(&o.webhook.Host, "webhook-host", "", "The address that the webhook server binds to. The default is all.")
	set.StringVar(&o.webhook.CertDir, "webhook-cert-dir", "/tmp/k8s-webhook-server/serving-certs", "The directory with the webhook server's tls.crt and tls.key.")
	set.StringVar(&o.healthAddress, "health-addr", ":9440", "The address of the health probes.")
	set.StringVar(&o.profilerAddress, "profiler-address", "", "The address of an unauthenticated pprof server, such as localhost:6060.")
	set.Float32Var(&o.kubeQPS, "kube-api-qps", 100, "The most requests a second to the management cluster, for each kind.")
	set.IntVar(&o.kubeBurst, "kube-api-burst", 200, "The burst allowed above --kube-api-qps.")
	set.BoolVar(&o.leaderElect, "leader-elect", false, "Elect a leader, so that only one replica reconciles.")
	set.StringVar(&o.leaseName, "leader-elect-resource-name", "capstan-leader-election", "The Lease, in the manager's namespace. Managers that split a fleet need one each.")
	set.DurationVar(&o.leaseDuration, "leader-elect-lease-duration", 60*time.Second, "How long other replicas wait for a silent leader.")
	set.DurationVar(&o.renewDeadline, "leader-elect-renew-deadline", 40*time.Second, "How long the leader tries to renew its lease before it exits.")
	set.DurationVar(&o.retryPeriod, "leader-elect-retry-period", 2*time.Second, "How often the lease is renewed or asked for.")
}

// complete checks the flags and derives the rest of the settings from them.
func (o *options) complete() error {
	c := &o.controllers
	c.Namespace = cmp.Or(os.Getenv("POD_NAMESPACE"), "capstan-system")
	o.azure.SyncPeriod, o.azure.PollInterval = c.SyncPeriod, c.PollInterval
	switch {
	case c.PollInterval <= 0 || c.SyncPeriod < c.PollInterval:
		return errors.New("--poll-interval must be above zero and at most --sync-period")
	case c.LeftoverScanPeriod <= 0 || c.Concurrency <= 0 || o.azure.RateFactor <= 0:
		return errors.New("--leftover-scan-period, --concurrency and --azure-rate-factor must be above zero")
	case len(validation.IsDNS1123Subdomain(o.leaseName)) > 0:
		return fmt.Errorf("--leader-elect-resource-name is %q: give a name such as capstan-blue", o.leaseName)
	case len(validation.IsValidLabelValue(c.WatchFilter)) > 0:
		return fmt.Errorf("--watch-filter is %q: give the label's value alone, such as blue", c.WatchFilter)
	case o.gateway == "":
		return nil
	}
	c.Gateway.Namespace, c.Gateway.Name, _ = strings.Cut(o.gateway, "/")
	c.Gateway.Domain = strings.ToLower(strings.Trim(c.Gateway.Domain, "."))
	switch {
	case c.Gateway.Namespace == "" || c.Gateway.Name == "":
		return fmt.Errorf("--gateway is %q: write it as namespace/name", o.gateway)
	case len(validation.IsDNS1123Subdomain(c.Gateway.Domain)) > 0:
		return fmt.Errorf("--gateway-domain is %q: --gateway needs a DNS domain such as clusters.example.com", c.Gateway.Domain)
	case len(validation.IsValidPortNum(int(c.Gateway.Port))) > 0:
		return fmt.Errorf("--gateway-port is %d: give a port from 1 to 65535", c.Gateway.Port)
	}
	return nil
}
