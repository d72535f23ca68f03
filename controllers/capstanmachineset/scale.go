package capstanmachineset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/disruption"
	"github.com/capstan-provider/capstan/internal/keeper"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/scale"
)

// maxNameStem leaves room for the API server's random suffix within the 63 characters of a host name.
const maxNameStem = 56

// scale takes the set's next step. The caches only say whether there is one: what is done is decided on live
// reads, so neither a stale cache nor a lost answer can make the set overshoot.
func (r reconciler) scale(ctx context.Context, f *facts) error {
	if f.closing() {
		return nil
	}
	var secretName string
	if f.needsMachines() {
		secretName, f.obstacle = r.preflight(ctx, f)
	}
	if f.decide().Empty() {
		return nil
	}
	if current, err := r.reread(ctx, f); !current {
		return err
	}
	plan := f.decide()
	if secretName == "" {
		return r.remove(ctx, f, f.surplusOnly(plan))
	}

	var azureErr error
	if len(plan.Create) > 0 || len(plan.Remove) > len(f.surplusOnly(plan)) {
		if plan, azureErr = r.place(ctx, f); azureErr != nil {
			f.obstacle, plan = azureErr, scale.Plan{Remove: f.surplusOnly(plan)}
		}
	}
	return errors.Join(azureErr, r.remove(ctx, f, plan.Remove), r.stamp(ctx, f, plan.Create, secretName))
}

// closing reports whether the set is about to be deleted. Under foreground deletion its Machines may go first.
func (f *facts) closing() bool { return f.ClusterDeleting() || !f.pool.DeletionTimestamp.IsZero() }

// needsMachines reports whether the set must make a machine, now or to replace one.
func (f *facts) needsMachines() bool {
	census := f.state.Census()
	sound := census.UpToDate
	for _, m := range f.state.Machines {
		if m.Condemned && !m.Preserved && !m.Deleting && !m.Outdated {
			sound--
		}
	}
	return sound < f.state.Replicas
}

func (f *facts) decide() scale.Plan {
	f.state.Blocked = f.obstacle != nil
	return scale.Decide(f.state)
}

// surplusOnly returns the removals that need no replacement.
func (f *facts) surplusOnly(plan scale.Plan) []scale.Removal {
	return plan.Remove[:min(len(plan.Remove), max(0, f.state.Census().Active-f.state.Replicas))]
}

// reread repeats the observation on live objects. It reports false if the manifest has changed since the pass
// began, in which case a watch starts another.
func (r reconciler) reread(ctx context.Context, f *facts) (bool, error) {
	// The machines come first: if they are being collected, their owner's deletion is then sure to show.
	if err := r.observe(ctx, f, r.env.Live); err != nil {
		return false, err
	}
	for cached, live := range map[client.Object]client.Object{
		f.Object: &infrav1.CapstanMachineSet{}, f.pool: &clusterv1.MachinePool{}, f.Cluster: &clusterv1.Cluster{},
	} {
		if err := r.env.Live.Get(ctx, client.ObjectKeyFromObject(cached), live); err != nil || live.GetGeneration() != cached.GetGeneration() {
			return false, client.IgnoreNotFound(err)
		}
	}
	return true, nil
}

// remove deletes machines, once preservation has had its say on them.
func (r reconciler) remove(ctx context.Context, f *facts, removals []scale.Removal) error {
	if len(removals) == 0 {
		return nil
	}
	var names []string
	for _, removal := range removals {
		names = append(names, removal.Name)
	}
	cleared, err := keeper.Settle(ctx, r.env, f.Cluster, f.group(), names...)
	failures := []error{err}
	for _, removal := range removals {
		if !slices.Contains(cleared, removal.Name) {
			f.undecided = append(f.undecided, removal.Name)
			continue
		}
		m := f.members[slices.IndexFunc(f.members, func(m member) bool { return m.infra.Name == removal.Name })]
		if err := r.deleteMember(ctx, m); err != nil {
			failures = append(failures, err)
			continue
		}
		r.env.Recorder.Eventf(f.Object, corev1.EventTypeNormal, "MachineDeleted", "Deleting machine %s (%s)", removal.Name, removal.Cause)
	}
	return errors.Join(failures...)
}

// deleteMember deletes the Machine, which takes the rest along, unless it has changed since it was read.
func (r reconciler) deleteMember(ctx context.Context, m member) error {
	if m.machine == nil {
		return keeper.Delete(ctx, r.env.Client, m.infra.DeepCopy())
	}
	return keeper.Delete(ctx, r.env.Client, m.machine.DeepCopy())
}

// stamp makes one complete CapstanMachine for each zone, so that nothing later needs the template.
func (r reconciler) stamp(ctx context.Context, f *facts, zones []string, secretName string) error {
	for _, zone := range zones {
		machine := f.newMachine(zone, secretName, r.env.Clock.Now())
		if err := controllerutil.SetOwnerReference(f.Object, machine, r.env.Client.Scheme()); err != nil {
			return err
		}
		// The others would differ only in name and zone, so they would be refused too.
		if err := r.env.Client.Create(ctx, machine); err != nil {
			f.obstacle = fmt.Errorf("creating a CapstanMachine: %w", err)
			return f.obstacle
		}
		r.env.Recorder.Eventf(f.Object, corev1.EventTypeNormal, "MachineCreated", "Created machine %s", machine.Name)
	}
	return nil
}

func (f *facts) newMachine(zone, secretName string, now time.Time) *infrav1.CapstanMachine {
	machine := &infrav1.CapstanMachine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:    f.Object.Namespace,
			GenerateName: azure.Name(f.Object.Name, maxNameStem) + "-",
			Finalizers:   []string{infrav1.CapstanMachineFinalizer},
			Labels:       merged(f.metadata.Labels, controller.ChildLabels(f.pool, f.Object), machineset.Labels(f.Object)),
			Annotations: merged(f.metadata.Annotations, map[string]string{
				infrav1.BootstrapRefAnnotation: f.want.Bootstrap,
				infrav1.StampedAtAnnotation:    now.UTC().Format(time.RFC3339Nano),
			}),
		},
		Spec: infrav1.CapstanMachineSpec{Version: f.want.Version, BootstrapDataSecretName: secretName, Zone: infrav1.Zone(zone)},
	}
	machine.Spec.CapstanMachineShape = *f.want.Shape.DeepCopy()
	if zone == "" {
		machine.Spec.AvailabilitySetName = f.availabilitySetName()
	}
	return machine
}

func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

// reap deletes the Machines whose CapstanMachine is gone or going, which Cluster API leaves to the provider,
// and restores the owner references that a restore from backup drops.
func (r reconciler) reap(ctx context.Context, f *facts) error {
	var failures []error
	for _, machine := range f.strays {
		failures = append(failures, r.reapStray(ctx, machine))
	}
	for _, m := range f.members {
		switch {
		case m.deleting() && m.machine != nil && m.machine.DeletionTimestamp.IsZero():
			failures = append(failures, r.deleteMember(ctx, m))
		case !m.deleting() && controller.OwnerName(m.infra, infrav1.CapstanMachineSetKind) == "":
			failures = append(failures, r.own(ctx, f, m.infra))
		}
	}
	return errors.Join(failures...)
}

func (r reconciler) reapStray(ctx context.Context, machine *clusterv1.Machine) error {
	if !machine.DeletionTimestamp.IsZero() && !disruption.Held(machine) {
		return nil
	}
	key := client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.InfrastructureRef.Name}
	if found, err := r.env.Find(ctx, key, &infrav1.CapstanMachine{}); found || err != nil {
		return err
	}
	// A CapstanMachine that was forced away has not lifted its hook, and nothing else would.
	if disruption.Held(machine) {
		if err := r.env.Drainer.Release(ctx, machine, true); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(r.env.Client.Delete(ctx, machine.DeepCopy(), client.Preconditions{UID: new(machine.UID)}))
}

func (r reconciler) own(ctx context.Context, f *facts, infra *infrav1.CapstanMachine) error {
	owned := infra.DeepCopy()
	if err := controllerutil.SetOwnerReference(f.Object, owned, r.env.Client.Scheme()); err != nil {
		return err
	}
	return client.IgnoreNotFound(r.env.Client.Patch(ctx, owned, controller.Locked(infra)))
}
