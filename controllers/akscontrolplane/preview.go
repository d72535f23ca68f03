package akscontrolplane

import (
	"context"
	"maps"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drift"
	"github.com/capstan-provider/capstan/internal/plan"
)

// Preview is what passes over an AKSControlPlane would do.
type Preview struct {
	Changes []plan.Change
	// Cluster is what its pools would then find. It is nil if nothing could be written to them.
	Cluster *aks.Cluster
	// Notes say what was not compared.
	Notes []string
}

// PreviewOf writes nothing, to Azure or through the resolver's client.
func PreviewOf(ctx context.Context, accounts account.Resolver, cluster *clusterv1.Cluster, controlPlane *infrav1.AKSControlPlane) (p Preview, err error) {
	r := &Reconciler{Frame: &controller.Frame{Client: accounts.Client}, Accounts: accounts}
	s := &scope{Object: controlPlane.DeepCopy(), Cluster: cluster}
	managed, err := r.observe(ctx, s)
	if err != nil {
		p.Changes, err = plan.OrRefuse(nil, "", err)
		return p, err
	}
	if managed.live == nil {
		err = r.previewCreation(ctx, s, managed, &p)
	} else if err = r.claim(s, managed); err == nil {
		err = r.previewUpdate(ctx, s, managed, &p)
	}
	for i := range p.Changes {
		p.Changes[i].Unconfirmed = controlPlane.Observing()
	}
	p.Changes, err = plan.OrRefuse(p.Changes, managed.client.ClusterID(managed.ref), err)
	return p, err
}

func (r *Reconciler) previewCreation(ctx context.Context, s *scope, managed *managedCluster, p *Preview) error {
	if err := mayCreate(s, managed); err != nil {
		return err
	}
	spec, err := clusterSpec(s, managed.account)
	if err != nil {
		return err
	}
	system, err := firstSystemPool(ctx, r.Client, s.Cluster, managed.account)
	if err != nil {
		return err
	}
	fields, err := aks.PreviewCluster(managed.ref, spec, system)
	if err != nil {
		return err
	}
	_, err = r.windowsPassword(ctx, s.Object, spec.OwnerTag)
	p.note(err)
	p.Changes = []plan.Change{{Action: plan.Create, Resource: managed.client.ClusterID(managed.ref), Fields: plan.Fields(fields)}}
	for _, window := range spec.MaintenanceWindows {
		p.Changes = append(p.Changes, plan.Change{Action: plan.Create, Resource: managed.client.WindowID(managed.ref, window.For)})
	}
	p.Cluster = spec.Foreseen()
	p.Cluster.Version = aks.AzureVersion(spec.Version)
	return nil
}

func (r *Reconciler) previewUpdate(ctx context.Context, s *scope, managed *managedCluster, p *Preview) error {
	live, want := managed.live, wantedPower(s.Object)
	if managed.held = noteAborts(s.Object, live); managed.clusterHeld() {
		return aborted(s.Object, managed)
	}
	change := plan.Change{Action: plan.Update, Resource: live.ID}
	next, err := nextPower(want, managed)
	if want != "" && want != live.Power {
		change.Fields = plan.Fields([]drift.Difference{drift.Between("powerState", live.Power, want)})
	}
	switch {
	case err != nil:
		return err
	case next == infrav1.AKSStopping:
		p.Changes = append(p.Changes, change)
		fallthrough
	case next == "" && live.Power == infrav1.AKSStopped:
		p.Notes = append(p.Notes, "Its other settings and its pools are not compared, since they wait until the cluster runs")
		return nil
	case live.Power == infrav1.AKSStopped:
		p.Notes = append(p.Notes, "Its pools' counts are not compared, since a stopped cluster does not show them")
	}

	found, err := r.compare(ctx, s, managed, differingWindows)
	if err != nil {
		return err
	}
	p.note(found.passwordErr)
	differences := append(found.plan.Differences(), aks.Differences(found.plan.Implied)...)
	if s.Object.Observing() {
		differences = slices.DeleteFunc(differences, func(d drift.Difference) bool { return d.Field == "tags."+azure.OwnerTagKey })
	}
	after := *live
	refusal := found.outOfReach(managed)
	if upgradeOutOfReach(managed, found.spec, found.plan, found.offerErr) != nil {
		differences = slices.DeleteFunc(differences, func(d drift.Difference) bool { return d.Field == "kubernetesVersion" })
	} else if found.plan.Upgrade != nil {
		after.Version = aks.AzureVersion(found.spec.Version)
	}
	p.Cluster = &after
	if len(managed.held) > 0 && len(differences) > 0 {
		return aborted(s.Object, managed)
	}
	if change.Fields = append(change.Fields, plan.Fields(differences)...); len(change.Fields) == 0 && live.Failed() {
		change.Reason = "It is sent again, since it is " + live.ProvisioningState
	}
	if len(change.Fields) > 0 || change.Reason != "" {
		p.Changes = append(p.Changes, change)
	}
	for _, kind := range slices.Sorted(maps.Keys(found.windows.due)) {
		p.Changes = append(p.Changes, windowChange(managed.client.WindowID(managed.ref, kind), found.windows.due[kind]))
	}
	if found.windowsErr != nil {
		return found.windowsErr
	}
	return refusal
}

func windowChange(id string, differences []drift.Difference) plan.Change {
	change := plan.Change{Action: plan.Update, Resource: id, Fields: plan.Fields(differences)}
	if string(differences[0].Have) == "null" {
		change.Action = plan.Create
	} else if string(differences[0].Want) == "null" {
		change.Action = plan.Delete
	}
	return change
}

// note is no refusal, since the Secret may well come from elsewhere than the manifests.
func (p *Preview) note(passwordErr error) {
	if passwordErr != nil {
		p.Notes = append(p.Notes, "The Windows password is not compared: "+passwordErr.Error())
	}
}
