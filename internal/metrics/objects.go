package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const listTimeout = 5 * time.Second

var objectLabels = []string{"kind", "namespace", "name", "cluster", "reason"}

// Each of these has a sample only for objects in that state, so a healthy fleet adds no series.
var (
	notReady = prometheus.NewDesc("capstan_not_ready",
		"1 for each object whose Ready condition is not true, with its reason.", objectLabels, nil)
	templateMissing = prometheus.NewDesc("capstan_template_missing",
		"1 for each pool whose machine template does not exist.", objectLabels, nil)
	rollingOut = prometheus.NewDesc("capstan_rollout_seconds",
		"How long each pool that is replacing or upgrading its machines has been at it.", objectLabels, nil)
	deleting = prometheus.NewDesc("capstan_deletion_seconds",
		"How long each object has been deleting, with the reason of its Deleting condition.", objectLabels, nil)
	blocked = prometheus.NewDesc("capstan_deletion_blocked",
		"1 for each pool or machine whose drain a PodDisruptionBudget, or an unreachable cluster, blocks.", objectLabels, nil)
)

// Objects reports the state of Capstan's objects from the cache, when it is scraped.
type Objects struct {
	Reader client.Reader
	Clock  clock.PassiveClock
	// Serves, if set, leaves out the objects that another manager reports.
	Serves func(context.Context, client.Object) (bool, error)
}

type conditioned interface {
	client.Object
	conditions.Getter
}

// Describe implements prometheus.Collector.
func (Objects) Describe(out chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{notReady, templateMissing, rollingOut, deleting, blocked} {
		out <- description
	}
}

// Collect implements prometheus.Collector.
func (o Objects) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	for kind, list := range map[string]client.ObjectList{
		"CapstanIdentity":   &infrav1.CapstanIdentityList{},
		"CapstanCluster":    &infrav1.CapstanClusterList{},
		"AKSControlPlane":   &infrav1.AKSControlPlaneList{},
		"AKSMachinePool":    &infrav1.AKSMachinePoolList{},
		"AKSMachine":        &infrav1.AKSMachineList{},
		"CapstanMachineSet": &infrav1.CapstanMachineSetList{},
		"CapstanMachine":    &infrav1.CapstanMachineList{},
	} {
		err := o.Reader.List(ctx, list, client.UnsafeDisableDeepCopy)
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				object, ok := item.(conditioned)
				var err error
				if ok && o.Serves != nil {
					ok, err = o.Serves(ctx, object)
				}
				if ok {
					o.collectOne(out, kind, object)
				}
				return err
			})
		}
		if err != nil {
			// A failed scrape is noticed. Silence would look like health.
			out <- prometheus.NewInvalidMetric(notReady, err)
			return
		}
	}
}

func (o Objects) collectOne(out chan<- prometheus.Metric, kind string, object conditioned) {
	report := func(description *prometheus.Desc, value float64, reason string) {
		out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value,
			kind, object.GetNamespace(), object.GetName(), object.GetLabels()[clusterv1.ClusterNameLabel], reason)
	}
	if !conditions.IsTrue(object, infrav1.ReadyCondition) {
		report(notReady, 1, conditions.GetReason(object, infrav1.ReadyCondition))
	}
	if conditions.IsFalse(object, infrav1.TemplateAvailableCondition) && object.GetDeletionTimestamp().IsZero() {
		report(templateMissing, 1, conditions.GetReason(object, infrav1.TemplateAvailableCondition))
	}
	if rollout := conditions.Get(object, clusterv1.RollingOutCondition); rollout != nil && rollout.Status == metav1.ConditionTrue {
		report(rollingOut, o.Clock.Since(rollout.LastTransitionTime.Time).Seconds(), rollout.Reason)
	}
	reason := conditions.GetReason(object, infrav1.DeletingCondition)
	if since := object.GetDeletionTimestamp(); !since.IsZero() {
		report(deleting, o.Clock.Since(since.Time).Seconds(), reason)
	}
	if reason == infrav1.BlockedByPodDisruptionBudgetReason || reason == infrav1.WorkloadUnreachableReason {
		report(blocked, 1, reason)
	}
}
