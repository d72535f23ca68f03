package guests

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/azuresim"
)

type health int

const (
	// silent is a host that is powered off or gone. Nothing answers for its pods.
	silent health = iota
	retired
	// unready is a kubelet that runs, and reports a fault.
	unready
	ready
)

func (h health) isPoweredOn() bool { return h == ready || h == unready }

// node is everything that a host's Node shows.
type node struct {
	providerID, size, version string
	labels                    map[string]string
	taints                    []corev1.Taint
	controlPlane              bool
	kubeletPort               int32
	// boot counts the host's starts. A kubelet registers once for each.
	boot int
	// life counts the retirements under this name. A reimaged host can be back before its Node has been deleted.
	life   int
	health health
}

var (
	resourceScope = regexp.MustCompile(`(?i)^/subscriptions/([^/]+)/resourceGroups/([^/]+)/providers/Microsoft\.Compute/(.*)$`)
	coresInSize   = regexp.MustCompile(`_[A-Za-z]+(\d+)`)
)

// providerID spells a resource ID as cloud-provider-azure does: subscription and group in lower case.
func providerID(id string) string {
	parts := resourceScope.FindStringSubmatch(id)
	if parts == nil {
		return "azure://" + id
	}
	return fmt.Sprintf("azure:///subscriptions/%s/resourceGroups/%s/providers/Microsoft.Compute/%s", key(parts[1]), key(parts[2]), parts[3])
}

func wellKnownLabels(h azuresim.Host, nodeName string) map[string]string {
	region := key(strings.ReplaceAll(h.Location, " ", ""))
	// Outside availability zones the label holds the fault domain.
	zone := "0"
	if h.Zone != "" {
		zone = region + "-" + h.Zone
	}
	return map[string]string{
		corev1.LabelHostname:           nodeName,
		corev1.LabelOSStable:           "linux",
		corev1.LabelArchStable:         "amd64",
		corev1.LabelInstanceTypeStable: h.Size,
		corev1.LabelTopologyRegion:     region,
		corev1.LabelTopologyZone:       zone,
	}
}

// parseTaints reads key=value:Effect and key:Effect.
func parseTaints(specs []string) []corev1.Taint {
	var taints []corev1.Taint
	for _, spec := range specs {
		if pair, effect, found := strings.Cut(spec, ":"); found {
			name, value, _ := strings.Cut(pair, "=")
			taints = append(taints, corev1.Taint{Key: name, Value: value, Effect: corev1.TaintEffect(effect)})
		}
	}
	return taints
}

func (k *kubelets) syncNode(ctx context.Context, name string, reported, wanted node) error {
	if reflect.DeepEqual(reported, wanted) {
		return nil
	}
	nodes := k.client.CoreV1().Nodes()
	if wanted.life != reported.life {
		if err := client.IgnoreNotFound(nodes.Delete(ctx, name, metav1.DeleteOptions{})); err != nil || wanted.health == retired {
			return err
		}
		reported = node{}
	}
	if wanted.health.isPoweredOn() && (wanted.boot != reported.boot || !reported.health.isPoweredOn()) {
		if created, err := k.register(ctx, name, wanted); created || err != nil {
			return err
		}
	}
	// A Node that someone deleted stays deleted until the kubelet restarts.
	current, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	updated := current.DeepCopy()
	applyChanges(updated, reported, wanted)
	if !reflect.DeepEqual(current, updated) {
		if updated, err = nodes.Update(ctx, updated, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	updated.Status = wanted.status(name, current.Status.Conditions)
	_, err = nodes.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return err
}

func (k *kubelets) register(ctx context.Context, name string, n node) (created bool, err error) {
	if n.controlPlane {
		if err := k.createStaticPods(ctx, name); err != nil {
			return false, err
		}
	}
	object := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}},
		Status:     n.status(name, nil),
	}
	applyChanges(object, node{health: ready}, n)
	_, err = k.client.CoreV1().Nodes().Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return false, nil
	}
	return err == nil, err
}

// applyChanges edits only the labels and taints that differ between before and after, so others' edits stay.
// A provider ID can be set only once.
func applyChanges(object *corev1.Node, before, after node) {
	if before.providerID == "" && object.Spec.ProviderID == "" {
		object.Spec.ProviderID = after.providerID
	}
	maps.DeleteFunc(object.Labels, func(name, _ string) bool {
		_, had := before.labels[name]
		_, has := after.labels[name]
		return had && !has
	})
	for name, value := range after.labels {
		if old, had := before.labels[name]; !had || old != value {
			metav1.SetMetaDataLabel(&object.ObjectMeta, name, value)
		}
	}
	had, has := before.allTaints(), after.allTaints()
	remove := func(taint corev1.Taint) {
		object.Spec.Taints = slices.DeleteFunc(object.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
	}
	for _, taint := range had {
		if !slices.Contains(has, taint) {
			remove(taint)
		}
	}
	for _, taint := range has {
		if !slices.Contains(had, taint) {
			remove(taint)
			object.Spec.Taints = append(object.Spec.Taints, taint)
		}
	}
}

// allTaints includes those that the node lifecycle controller would set.
func (n node) allTaints() []corev1.Taint {
	if n.health == ready {
		return n.taints
	}
	name := corev1.TaintNodeUnreachable
	if n.health == unready {
		name = corev1.TaintNodeNotReady
	}
	return slices.Concat(n.taints, []corev1.Taint{
		{Key: name, Effect: corev1.TaintEffectNoSchedule},
		{Key: name, Effect: corev1.TaintEffectNoExecute},
	})
}

func (n node) status(name string, conditions []corev1.NodeCondition) corev1.NodeStatus {
	cores := int64(2)
	if match := coresInSize.FindStringSubmatch(n.size); match != nil {
		cores, _ = strconv.ParseInt(match[1], 10, 32)
	}
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(cores, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(cores*4<<30, resource.BinarySI),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
	return corev1.NodeStatus{
		Capacity:    capacity,
		Allocatable: capacity,
		Conditions:  n.conditions(conditions),
		Addresses: []corev1.NodeAddress{
			{Type: corev1.NodeInternalIP, Address: "127.0.0.1"},
			{Type: corev1.NodeHostName, Address: name},
		},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: n.kubeletPort}},
		NodeInfo: corev1.NodeSystemInfo{
			KubeletVersion: n.version, OperatingSystem: "linux", Architecture: "amd64",
			OSImage: "Simulated Linux", ContainerRuntimeVersion: "simulated://1",
		},
	}
}

// conditions keeps those of other types, and the transition times of those that do not change.
func (n node) conditions(current []corev1.NodeCondition) []corev1.NodeCondition {
	result := slices.Clone(current)
	for _, kind := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeReady} {
		c := corev1.NodeCondition{Type: kind, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now()}
		switch {
		case n.health == silent:
			c.Status, c.Reason, c.Message = corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status."
		case kind != corev1.NodeReady:
			c.Status, c.Reason = corev1.ConditionFalse, "KubeletHasNo"+string(kind)
		case n.health == unready:
			c.Status, c.Reason, c.Message = corev1.ConditionFalse, "KubeletNotReady", "The simulated kubelet was told to fail."
		default:
			c.Status, c.Reason = corev1.ConditionTrue, "KubeletReady"
		}
		i := slices.IndexFunc(result, func(old corev1.NodeCondition) bool { return old.Type == kind })
		if i < 0 {
			result = append(result, c)
		} else if result[i].Status != c.Status {
			result[i] = c
		}
	}
	return result
}
