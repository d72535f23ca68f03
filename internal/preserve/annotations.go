package preserve

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Mode is why a machine is preserved.
type Mode string

// The modes. The first two are also values of the preserve annotation.
const (
	Now        Mode = "now"
	WhenFailed Mode = "when-failed"
	Automatic  Mode = "automatic"
)

// Requests that are not modes.
const (
	optOut     Mode = "false"
	unreadable Mode = "unreadable"
)

// ownSkipRemediation is the value of a skip-remediation annotation that Capstan added, and so may remove.
const ownSkipRemediation = "capstan"

// Record is the decision that is stored on a Machine.
type Record struct {
	// Mode is empty unless the machine is preserved.
	Mode Mode `json:"mode,omitempty"`
	// Failed without a Mode is a machine that waits to be replaced.
	Failed bool `json:"failed,omitempty"`
	// FromNode means that the Node's annotation asked, so losing the Node is not the operator's withdrawal.
	FromNode bool `json:"fromNode,omitempty"`
	// NowExpired means that the "now" still on the machine has had its time.
	NowExpired bool `json:"spent,omitempty"`
}

// Preserved reports whether the machine is being kept.
func (r Record) Preserved() bool { return r.Mode != "" }

// RecordOf reads the record from a Machine's annotations. A damaged one counts as none.
func RecordOf(annotations map[string]string) Record {
	var record Record
	text := annotations[infrav1.PreservationAnnotation]
	if text == "" || json.Unmarshal([]byte(text), &record) != nil {
		return Record{}
	}
	return record
}

// Until returns the expiry in a Machine's annotations, if there is one that can be read.
func Until(annotations map[string]string) (time.Time, bool) {
	// RFC 3339 allows a lower-case t and z, which Go does not.
	text := strings.ToUpper(strings.TrimSpace(annotations[infrav1.PreserveUntilAnnotation]))
	until, err := time.Parse(time.RFC3339, text)
	return until, err == nil
}

// Complaint says which annotations of a Machine and its Node cannot be read. It is empty if all can.
func Complaint(machine, node map[string]string) string {
	var complaints []string
	check := func(kind string, annotations map[string]string) {
		if requestIn(annotations) == unreadable {
			complaints = append(complaints, fmt.Sprintf(
				`The %s's %s is %.64q: write "now", "when-failed" or "false". It counts as "when-failed" meanwhile.`,
				kind, infrav1.PreserveAnnotation, annotations[infrav1.PreserveAnnotation]))
		}
	}
	check("Machine", machine)
	check("Node", node)
	if text, set := machine[infrav1.PreserveUntilAnnotation]; set {
		if _, ok := Until(machine); !ok {
			complaints = append(complaints, fmt.Sprintf(
				"The Machine's %s is %.64q: write an RFC 3339 time, such as 2030-01-31T17:00:00Z. A preservation does not expire meanwhile.",
				infrav1.PreserveUntilAnnotation, text))
		}
	}
	return strings.Join(complaints, " ")
}

func requestIn(annotations map[string]string) Mode {
	text, set := annotations[infrav1.PreserveAnnotation]
	if !set {
		return ""
	}
	switch requested := Mode(strings.ToLower(strings.TrimSpace(text))); requested {
	case Now, WhenFailed, optOut:
		return requested
	default:
		return unreadable
	}
}

// annotate returns a copy of the machine's annotations that holds the record, its expiry and skip-remediation.
func (m Machine) annotate(record Record, now time.Time) map[string]string {
	annotations := map[string]string{}
	maps.Copy(annotations, m.Annotations)

	delete(annotations, infrav1.PreservationAnnotation)
	if record != (Record{}) {
		text, _ := json.Marshal(record) //nolint:errchkjson // Strings and booleans always encode.
		annotations[infrav1.PreservationAnnotation] = string(text)
	}

	_, hasExpiry := annotations[infrav1.PreserveUntilAnnotation]
	switch {
	case record.Preserved() && !hasExpiry:
		annotations[infrav1.PreserveUntilAnnotation] = now.Add(m.Policy.Duration).UTC().Format(time.RFC3339)
	case !record.Preserved() && RecordOf(m.Annotations).Preserved():
		delete(annotations, infrav1.PreserveUntilAnnotation)
	}

	skip, skipped := annotations[clusterv1.MachineSkipRemediationAnnotation]
	switch wanted := m.needsSkipRemediation(record); {
	case wanted && !skipped:
		annotations[clusterv1.MachineSkipRemediationAnnotation] = ownSkipRemediation
	case !wanted && skip == ownSkipRemediation:
		delete(annotations, clusterv1.MachineSkipRemediationAnnotation)
	}
	return annotations
}

// needsSkipRemediation reports whether health checks must skip the machine. A MachineHealthCheck stops at the first
// unhealthy Machine that already has a request, so one that lingers would keep the others from remediation
// (patchUnhealthyTargets in Cluster API v1.14). The annotation goes when the machine looks healthy, so that the
// health check can confirm that and withdraw its request.
func (m Machine) needsSkipRemediation(record Record) bool {
	if m.Deleting {
		return m.Requested || record.Failed
	}
	return (record.Failed && !m.LooksHealthy) || (record.Preserved() && m.OwnerRemediates)
}
