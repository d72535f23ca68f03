package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

// target is a server that the manager calls.
type target string

const (
	azure      target = "azure"
	management target = "management"
	workload   target = "workload"
)

// call is a request, described so that it reads the same in every run.
type call struct {
	target   target
	method   string
	resource string
	// fields are what a patch sets. Any other write has one, which may be empty. A read has one: what it finds.
	fields []string
	read   bool
}

func (c call) subject() string { return fmt.Sprintf("%s %s %s", c.target, c.method, c.resource) }

// isWrite leaves out the POSTs that only read, and the Lease.
func isWrite(r *http.Request) bool {
	action := path.Base(r.URL.Path)
	switch {
	case r.Method == http.MethodGet, r.Method == http.MethodHead, strings.HasPrefix(r.URL.Path, "/apis/coordination.k8s.io/"):
		return false
	case r.Method == http.MethodPost:
		return !strings.HasPrefix(action, "list") && !strings.HasPrefix(action, "retrieve")
	default:
		return true
	}
}

var (
	azurePrefix      = regexp.MustCompile(`^/subscriptions/[^/]+/(resourcegroups/[^/]+/providers/[^/]+/)?`)
	kubernetesPrefix = regexp.MustCompile(`^/(api|apis/[^/]+)/[^/]+/(namespaces/[^/]+/)?`)

	gatewayName = regexp.MustCompile(`apiserver-[a-z0-9-]+-[0-9a-f]{20}`)
	machineName = regexp.MustCompile(`(-workers|-control-plane)(-[bcdfghjklmnpqrstvwxz2456789]{5})+`)
	aksNodeName = regexp.MustCompile(`-\d{8}-vmss[0-9a-z]{6}`)
	aksMachine  = regexp.MustCompile(`(/agentpools/[^/]+/machines)/[^/]+$`)
	tokenName   = regexp.MustCompile(`bootstrap-token-[a-z0-9]{6}`)
	briefName   = regexp.MustCompile(`(^pods|^events|/operations|/operationresults)/[^/]+`)
)

// anonymous replaces what differs between runs: the cluster's name, and the random parts of other names.
func anonymous(text, cluster string) string {
	text = azurePrefix.ReplaceAllString(strings.ToLower(text), "")
	text = gatewayName.ReplaceAllString(text, "apiserver")
	text = tokenName.ReplaceAllString(text, "bootstrap-token-N")
	text = aksNodeName.ReplaceAllString(text, "-N")
	text = machineName.ReplaceAllString(text, "$1-N")
	return strings.ReplaceAll(briefName.ReplaceAllString(text, "$1/N"), cluster, "NAME")
}

func describeWrite(to target, r *http.Request, body []byte, cluster string) call {
	resource, fields := r.URL.Path, []string{""}
	if to != azure {
		resource = kubernetesPrefix.ReplaceAllString(resource, "")
		switch {
		case r.Method == http.MethodPost && !strings.Contains(resource, "/"):
			name, reason := created(body)
			resource, fields = resource+"/"+name, []string{reason}
		case r.Method == http.MethodPatch:
			fields = patched(body)
		}
	}
	return call{target: to, method: r.Method, resource: anonymous(resource, cluster), fields: fields}
}

// describeRead tells lists apart by the kind of their selectors. An agent pool's machines are one read, listed or singly.
func describeRead(to target, r *http.Request, cluster string) call {
	resource := anonymous(kubernetesPrefix.ReplaceAllString(r.URL.Path, ""), cluster)
	resource = aksMachine.ReplaceAllString(resource, "$1")
	for _, selector := range []string{"$filter", "fieldSelector", "labelSelector"} {
		if r.URL.Query().Get(selector) != "" {
			resource += "?" + selector
		}
	}
	return call{target: to, method: r.Method, resource: resource, read: true}
}

// created names a new object, which is protobuf if its kind is built in. An Event also has a reason.
func created(body []byte) (name, reason string) {
	var object metav1.Object = &metav1.PartialObjectMetadata{}
	decoded, _, _ := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if builtIn, ok := decoded.(metav1.Object); ok {
		object = builtIn
	} else {
		_ = json.Unmarshal(body, object) // A body that is neither has no name.
	}
	if event, ok := object.(*corev1.Event); ok {
		reason = event.Reason
	}
	return cmp.Or(object.GetName(), object.GetGenerateName()+"xxxxx"), reason
}

type members map[string]json.RawMessage

// patched lists what a merge patch sets, one level below metadata, spec and status.
func patched(body []byte) []string {
	var patch struct{ Metadata, Spec, Status members }
	_ = json.Unmarshal(body, &patch) // Any other kind of patch is one point.
	var fields []string
	for section, set := range map[string]members{"metadata": patch.Metadata, "spec": patch.Spec, "status": patch.Status} {
		for name, value := range set {
			fields = append(fields, fieldsOf(section, name, value)...)
		}
	}
	if len(fields) == 0 {
		return []string{""}
	}
	slices.Sort(fields)
	return fields
}

func fieldsOf(section, name string, value json.RawMessage) (fields []string) {
	switch name {
	case "resourceVersion", "uid", "observedGeneration":
	case "finalizers":
		// Their number does not depend on which controller comes first.
		var finalizers []string
		_ = json.Unmarshal(value, &finalizers)
		fields = append(fields, fmt.Sprintf("finalizers=%d", len(finalizers)))
	case "annotations":
		var annotations map[string]*string
		_ = json.Unmarshal(value, &annotations)
		for key, text := range annotations {
			sign := "+"
			if text == nil {
				sign = "-"
			}
			fields = append(fields, sign+key)
		}
	case "conditions":
		var conditions []struct{ Type, Status string }
		_ = json.Unmarshal(value, &conditions)
		for _, condition := range conditions {
			fields = append(fields, condition.Type+"="+condition.Status)
		}
	default:
		fields = append(fields, section+"."+name)
	}
	return fields
}
