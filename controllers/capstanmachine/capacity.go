package capstanmachine

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/placement"
)

// fallbackPolls is how many polls a set gets to replace a refused machine before its VM is retried where it is.
const fallbackPolls = 3

// noteShortage tells the machine's set whether Azure's last word on the VM was that it lacks something.
func (s *scope) noteShortage(shortage compute.Shortage) {
	if shortage == "" || !s.inSet() {
		delete(s.Object.Annotations, infrav1.ShortageAnnotation)
		return
	}
	metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, infrav1.ShortageAnnotation, string(shortage))
}

// noteRefusal is for the error of a create or a retry. One that is not Azure's verdict is no news.
func (s *scope) noteRefusal(err error) {
	if shortage := compute.ShortageOf(err); shortage != "" || azure.Is(err, azure.Refused) {
		s.noteShortage(shortage)
	}
}

// lacking opens a message with the size and the place that Azure has no room for, which its own words leave out.
func (s *scope) lacking(shortage compute.Shortage) string {
	if shortage == "" {
		return ""
	}
	slot, place, where := machineset.SlotOf(s.Object), placement.Of(s.Object, s.machine), s.account.Location
	slot.Zone = ""
	switch {
	case shortage == compute.NoQuota:
	case place.Zone != "":
		where = fmt.Sprintf("zone %s of %s", place.Zone, where)
	case place.AvailabilitySet != "":
		where = fmt.Sprintf("availability set %s in %s", place.AvailabilitySet, where)
	}
	return fmt.Sprintf("Azure has no %s for %s in %s. ", shortage, slot, where)
}

// awaitsFallback spares Azure a retry that the set is about to delete.
func (r *Reconciler) awaitsFallback(s *scope, last azure.Operation) bool {
	return metav1.HasAnnotation(s.Object.ObjectMeta, infrav1.ShortageAnnotation) &&
		s.account.Session.Now().Sub(last.EndedAt) < fallbackPolls*r.PollInterval
}

// noteEviction records whether what has become of a Spot VM is what its eviction policy says. Azure leaves no other
// sign of an eviction. The machine is then removed undrained, so a Ready Node overrules Azure.
func (r *Reconciler) noteEviction(s *scope, gone bool) {
	spot := s.Object.Spec.Spot
	evicted := spot != nil && s.node != nodeReady
	if evicted && cmp.Or(spot.EvictionPolicy, "Delete") == "Delete" {
		evicted = gone
	} else if evicted {
		evicted = s.Object.Status.PowerState == infrav1.VMDeallocated
	}
	switch {
	case !evicted:
		delete(s.Object.Annotations, infrav1.EvictedAnnotation)
	case !metav1.HasAnnotation(s.Object.ObjectMeta, infrav1.EvictedAnnotation):
		metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, infrav1.EvictedAnnotation, "true")
		r.Recorder.Eventf(s.Object, corev1.EventTypeWarning, "Evicted", "Azure has evicted Spot VM %s", s.vmName)
	}
}

// evicted reports whether a machine has no pods left to drain. A deallocated VM can have been started since it was noted.
func (r *Reconciler) evicted(ctx context.Context, s *scope) bool {
	return metav1.HasAnnotation(s.Object.ObjectMeta, infrav1.EvictedAnnotation) && r.nodeState(ctx, s) != nodeReady
}
