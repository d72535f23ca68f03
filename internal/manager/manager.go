// Package manager configures what all controllers share: the scheme, the caches and the Event recorder.
package manager

import (
	"context"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	crcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/gateway"
	"github.com/capstan-provider/capstan/internal/workload"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters;machinepools;machines,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch

// Name is how the manager signs its Events and requests.
const Name = "capstan-controller-manager"

// Settings are the manager's flags, as controllers see them.
type Settings struct {
	controller.Settings
	// Namespace is the manager's own, where identities' Secrets live.
	Namespace string
	// WatchNamespace, if set, is the only namespace whose clusters are reconciled.
	WatchNamespace     string
	LeftoverScanPeriod time.Duration
	Gateway            gateway.Settings
}

// Scheme returns the kinds that the manager handles.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(clusterv1.AddToScheme(scheme))
	utilruntime.Must(gatewayv1.Install(scheme))
	utilruntime.Must(infrav1.AddToScheme(scheme))
	return scheme
}

// CacheOptions keep the cache to what controllers read. All Secrets in the manager's namespace are there.
// Elsewhere only those with a cluster-name label are, and of those only kubeconfigs have their data.
func (s Settings) CacheOptions() (cache.Options, error) {
	ofClusters, err := labels.Parse(clusterv1.ClusterNameLabel)
	if err != nil {
		return cache.Options{}, fmt.Errorf("building the Secret selector: %w", err)
	}
	// The empty name stands for all namespaces.
	secrets := map[string]cache.Config{s.WatchNamespace: {LabelSelector: ofClusters, Transform: trimming(keepOnlyKubeconfigs)}}
	secrets[s.Namespace] = cache.Config{LabelSelector: labels.Everything()}
	options := cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject:         map[client.Object]cache.ByObject{&corev1.Secret{}: {Namespaces: secrets}},
	}
	if s.WatchNamespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{s.WatchNamespace: {}}
	}
	return options, nil
}

// ClientOptions make the client read live what the cache holds only in part, or not at all.
func ClientOptions() client.Options {
	return client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{
		&corev1.Secret{}, &corev1.ConfigMap{}, &corev1.Service{}, &discoveryv1.EndpointSlice{},
	}}}
}

func keepOnlyKubeconfigs(secret *corev1.Secret) {
	secret.ManagedFields = nil
	if !strings.HasSuffix(secret.Name, "-kubeconfig") {
		secret.Data = nil
	}
}

func trimming[T client.Object](trim func(T)) toolscache.TransformFunc {
	return func(item any) (any, error) {
		if object, ok := item.(T); ok {
			trim(object)
		}
		return item, nil
	}
}

// NewClusterCache connects to workload clusters. Their Nodes are cached, and nothing else.
func NewClusterCache(ctx context.Context, mgr ctrl.Manager, settings controller.Settings) (clustercache.ClusterCache, error) {
	clusters, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient: mgr.GetCache(),
		// Unlike WatchFilterValue, this also disconnects from a cluster that is handed to another manager.
		ClusterFilter: func(cluster *clusterv1.Cluster) bool {
			return cluster.Spec.InfrastructureRef.Kind == "CapstanCluster" && settings.ServesCluster(cluster)
		},
		Cache: clustercache.CacheOptions{
			DefaultTransform: trimming(workload.Trim),
			Indexes:          []clustercache.CacheOptionsIndex{workload.ProviderIDIndex},
		},
		Client: clustercache.ClientOptions{
			UserAgent: Name, QPS: 50, Burst: 100, Timeout: 10 * time.Second,
			Cache: clustercache.ClientCacheOptions{DisableFor: []client.Object{
				&corev1.Pod{}, &corev1.Namespace{}, &corev1.Secret{}, &corev1.ConfigMap{}, &appsv1.DaemonSet{}, &policyv1.PodDisruptionBudget{},
			}},
		},
	}, crcontroller.Options{MaxConcurrentReconciles: 100})
	if err != nil {
		return nil, fmt.Errorf("setting up access to workload clusters: %w", err)
	}
	return clusters, nil
}

// NewRecorder loosens the default spam filter, which would drop a pool's 26th Event, be it the one that records an override.
func NewRecorder(ctx context.Context, mgr ctrl.Manager) (record.EventRecorder, error) {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("building the Event client: %w", err)
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		MaxEvents: 100,
		SpamKeyFunc: func(event *corev1.Event) string {
			return string(event.InvolvedObject.UID) + "/" + event.Reason + "/" + event.Message
		},
	}))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: core.Events("")})
	return broadcaster.NewRecorder(mgr.GetScheme(), corev1.EventSource{Component: Name}), nil
}
