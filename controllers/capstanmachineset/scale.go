package capstanmachineset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// maxNameStem leaves room for the API server's random suffix within the 63 characters of a host name.
const maxNameStem = 56

// scale takes the set's next step, and returns what keeps it from making the machines that it needs. The caches
// only say whether there is a step: what is done is decided on live reads, so neither a stale cache nor a lost
// answer can make the set overshoot.
func (r *Reconciler) scale(ctx context.Context, s *scope) error {
	if frozen, err := r.frozen(ctx, s); frozen {
		return err
	}
	var secretName string
	var problem error
	if s.needsMachines() {
		secretName, problem = r.preflight(ctx, s)
	}
	if s.decide(problem != nil).Empty() {
		return problem
	}
	if current, err := r.reread(ctx, s); !current {
		return errors.Join(problem, err)
	}
	if frozen, err := r.frozen(ctx, s); frozen {
		return err
	}

	plan := s.decide(problem != nil)
	if secretName == "" {
		plan = machineset.Plan{Delete: s.surplusOnly(plan)}
	} else if len(plan.Create) > 0 || len(plan.Delete) > len(s.surplusOnly(plan)) {
		plan, problem = r.place(ctx, s)
	}
	return errors.Join(problem, r.deleteMachines(ctx, s, plan.Delete), r.createMachines(ctx, s, plan.Create, secretName))
}

// frozen reports whether the set must keep the machines that it has, and make none. A superseded set does until
// the new pool is Ready. Under Orphan it does for good, so that it makes no difference whether it has been pruned yet.
func (r *Reconciler) frozen(ctx context.Context, s *scope) (bool, error) {
	successor := s.machines.Successor
	if s.ownerDeleting() || (successor != nil && !successor.Ready()) {
		return true, nil
	}
	if successor == nil {
		return false, nil
	}
	capstanCluster, err := r.Accounts.CapstanCluster(ctx, s.Object.Namespace, s.Cluster.Name)
	return err != nil || s.orphans(capstanCluster), err
}

// ownerDeleting reports whether the set is about to be deleted. Under foreground deletion its Machines may go first.
func (s *scope) ownerDeleting() bool {
	return s.ClusterDeleting() || !s.machinePool.DeletionTimestamp.IsZero()
}

// needsMachines reports whether the set must make a machine, now or to replace one.
func (s *scope) needsMachines() bool {
	counts := s.state.Counts()
	sound := counts.UpToDate
	for _, m := range s.state.Machines {
		if s.state.ReplacedFor(m) != "" && !m.Outdated {
			sound--
		}
	}
	return sound < s.state.Replicas
}

func (s *scope) decide(blocked bool) machineset.Plan {
	s.state.Blocked = blocked
	return machineset.Decide(s.state)
}

// surplusOnly returns the deletions that need no replacement.
func (s *scope) surplusOnly(plan machineset.Plan) []machineset.Deletion {
	return plan.Delete[:min(len(plan.Delete), max(0, s.state.Counts().Active-s.state.Replicas))]
}

// reread repeats the observation on live objects. It reports false if the manifest has changed since the pass
// began, in which case a watch starts another.
func (r *Reconciler) reread(ctx context.Context, s *scope) (bool, error) {
	// The machines come first: if they are being collected, their owner's deletion is then sure to show.
	if err := r.observe(ctx, s, r.Client.Live); err != nil {
		return false, err
	}
	for cached, live := range map[client.Object]client.Object{
		s.Object: &infrav1.CapstanMachineSet{}, s.machinePool: &clusterv1.MachinePool{}, s.Cluster: &clusterv1.Cluster{},
	} {
		if err := r.Client.Live.Get(ctx, client.ObjectKeyFromObject(cached), live); err != nil || live.GetGeneration() != cached.GetGeneration() {
			return false, client.IgnoreNotFound(err)
		}
	}
	return true, nil
}

// overtaken reports whether the manifest has been edited or paused since the pass began, in which case the rest
// of its plan is left to the next. It asks the cache, so it is cheap enough to come before every write.
func (r *Reconciler) overtaken(ctx context.Context, s *scope) bool {
	set, cluster := &infrav1.CapstanMachineSet{}, &clusterv1.Cluster{}
	for seen, now := range map[client.Object]client.Object{s.Object: set, s.machinePool: &clusterv1.MachinePool{}, s.Cluster: cluster} {
		if err := r.Client.Get(ctx, client.ObjectKeyFromObject(seen), now); err != nil || now.GetGeneration() > seen.GetGeneration() {
			return true
		}
	}
	return annotations.IsPaused(cluster, set)
}

// deleteMachines deletes machines, once preservation has had its say on them.
func (r *Reconciler) deleteMachines(ctx context.Context, s *scope, deletions []machineset.Deletion) error {
	if len(deletions) == 0 {
		return nil
	}
	var names []string
	for _, deletion := range deletions {
		names = append(names, deletion.Name)
	}
	cleared, err := r.Store.Reconcile(ctx, s.Cluster, s.group(), names...)
	failures := []error{err}
	for _, deletion := range deletions {
		if r.overtaken(ctx, s) {
			break
		}
		if !slices.Contains(cleared, deletion.Name) {
			s.undecided = append(s.undecided, deletion.Name)
			continue
		}
		m := s.machines.Members[slices.IndexFunc(s.machines.Members, func(m member) bool { return m.Infra.Name == deletion.Name })]
		if err := r.deleter().Delete(ctx, m); err != nil {
			failures = append(failures, err)
			continue
		}
		r.Recorder.Eventf(s.Object, corev1.EventTypeNormal, "MachineDeleted", "Deleting machine %s (%s)", deletion.Name, deletion.Cause)
	}
	return errors.Join(failures...)
}

// createMachines makes one complete CapstanMachine for each zone, so that nothing later needs the template.
func (r *Reconciler) createMachines(ctx context.Context, s *scope, zones []string, secretName string) error {
	if len(zones) == 0 {
		return nil
	}
	offer, _ := s.shortages.Choose(s.offers.usable)
	wantedZones := s.state.InPlaceOfZones(zones, s.offers.usable[0].Zones)
	for i, zone := range zones {
		if r.overtaken(ctx, s) {
			break
		}
		machine := s.newMachine(zone, secretName, r.Clock.Now())
		machineset.FallBack(machine, offer, wantedZones[i])
		// The others would differ only in name and zone, so they would be refused too.
		if err := r.Client.Create(ctx, machine); err != nil {
			return fmt.Errorf("creating a CapstanMachine: %w", err)
		}
		r.Recorder.Eventf(s.Object, corev1.EventTypeNormal, "MachineCreated", "Created machine %s", machine.Name)
		if wanted, fallback := machineset.InPlaceOf(machine); fallback {
			r.Recorder.Eventf(s.Object, corev1.EventTypeNormal, "Fallback", "Machine %s is %s, in place of %s", machine.Name, machineset.SlotOf(machine), wanted.Slot())
		}
	}
	return nil
}

func (s *scope) newMachine(zone, secretName string, now time.Time) *infrav1.CapstanMachine {
	machine := &infrav1.CapstanMachine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       s.Object.Namespace,
			GenerateName:    azure.Name(s.Object.Name, maxNameStem) + "-",
			Finalizers:      []string{infrav1.CapstanMachineFinalizer},
			Labels:          util.MergeMap(poolmachine.VMs.Labels(s.Object, s.machinePool), s.metadata.Labels),
			OwnerReferences: []metav1.OwnerReference{poolmachine.VMs.OwnerReference(s.Object)},
			Annotations: util.MergeMap(map[string]string{
				infrav1.BootstrapRefAnnotation: s.want.Bootstrap,
				infrav1.StampedAtAnnotation:    now.UTC().Format(time.RFC3339Nano),
			}, s.metadata.Annotations),
		},
		Spec: infrav1.CapstanMachineSpec{Version: s.want.Version, BootstrapDataSecretName: secretName, Zone: infrav1.Zone(zone)},
	}
	machine.Spec.CapstanMachineShape = *s.want.Shape.DeepCopy()
	if zone == "" {
		machine.Spec.AvailabilitySetName = s.availabilitySetName()
	}
	return machine
}
