package capstancluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/network"
	"github.com/capstan-provider/capstan/internal/azure/resources"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drift"
	"github.com/capstan-provider/capstan/internal/graph"
	"github.com/capstan-provider/capstan/internal/ignored"
)

func (r *Reconciler) reconcileNormal(ctx context.Context, s *scope) (ctrl.Result, error) {
	cluster := s.Object
	conditions.Set(cluster, controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, ""))
	switch {
	case s.Cluster == nil || s.Cluster.Spec.InfrastructureRef.Name != cluster.Name:
		controller.SetReady(cluster, controller.False(infrav1.ReadyCondition, infrav1.WaitingForClusterReason,
			"Waiting for a Cluster whose infrastructureRef names this CapstanCluster"))
		return ctrl.Result{}, nil
	case s.ClusterDeleting():
		controller.SetReady(cluster, controller.False(infrav1.ReadyCondition, infrav1.DeletingReason, "The Cluster is being deleted"))
		return ctrl.Result{}, nil
	}

	infra, plane, err := r.prepare(ctx, s)
	if err != nil {
		err = explain(err)
		setUnchecked(s, err)
		return ctrl.Result{}, err
	}
	results := explainAll(r.ensure(ctx, cluster, infra))
	zonesErr := setFailureDomains(cluster, infra.zones)
	controller.SetFieldsIgnored(cluster, slices.Concat(ignored.InVMCluster(s.Cluster, cluster),
		portFindings(cluster, s.Cluster, plane), ipv6Findings(cluster, s.Cluster), zoneFindings(cluster, plane)))
	if results.Done() {
		setAppliedTags(cluster, nil)
		setEndpoint(cluster, infra.network.EndpointHost())
		controller.Report(cluster, infrav1.PeeringIncompleteCondition, infrav1.PeeringNotPermittedReason, infra.network.IncompletePeerings())
	}
	if zonesErr == nil && onlyUnread(results) && stillReady(s, results.Err()) {
		setUnchecked(s, results.Err())
	} else {
		setProvisioningConditions(cluster, infra.parts, results, zonesErr)
	}
	if conditions.IsTrue(cluster, infrav1.ReadyCondition) {
		cluster.Status.Initialization.Provisioned = new(true)
	}
	if !results.Done() {
		return r.Poll(), errors.Join(results.Err(), zonesErr)
	}
	result, err := r.scanForLeftovers(ctx, s, infra)
	return result, errors.Join(err, zonesErr, r.reportSharedGroup(ctx, s, infra))
}

// ensure takes each step that can be taken, and reports what Azure does not keep.
func (r *Reconciler) ensure(ctx context.Context, cluster *infrav1.CapstanCluster, infra *infrastructure) graph.Results {
	record := drift.Load(cluster)
	journal := resources.NewJournal(record)
	infra.follow(journal)
	results := infra.Ensure(ctx)
	if results.Done() {
		journal.Prune()
	}
	record.Store(&cluster.ObjectMeta)

	// A pass that has not seen every resource leaves the last report, unless what it found may be why it failed.
	_, broken := errors.AsType[*resources.DiffersError](results.Err())
	if unkept := journal.Unkept(); results.Done() || (len(unkept) > 0 && (broken || errors.Is(results.Err(), network.ErrSubnetNotFound))) {
		controller.SetAzureDiffers(cluster, append(drift.FoldedTags(cluster.Spec.Tags.Strings()), unkept...))
	}
	return results
}

// prepare stores all that must be known before Azure is written to.
func (r *Reconciler) prepare(ctx context.Context, s *scope) (_ *infrastructure, plane controlPlane, err error) {
	cluster := s.Object
	if err := s.AddFinalizer(ctx, infrav1.CapstanClusterFinalizer); err != nil {
		return nil, plane, err
	}
	acct, err := r.Accounts.Of(ctx, cluster, s.Cluster.Name)
	if err != nil {
		return nil, plane, err
	}
	if plane, err = r.readControlPlane(ctx, s); err != nil {
		return nil, plane, err
	}
	infra, err := infrastructureOf(ctx, acct, s.Cluster, plane)
	if err != nil {
		return nil, plane, err
	}
	if !metav1.HasAnnotation(cluster.ObjectMeta, infrav1.AzureReachedAnnotation) {
		// A read comes first, so that a cluster whose credentials never worked is never held by them.
		if _, err := infra.group.Ownership(ctx, azure.Fresh); err != nil {
			return nil, plane, fmt.Errorf("%s: %w", groupStep, err)
		}
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, infrav1.AzureReachedAnnotation, "true")
	}
	setAppliedTags(cluster, appliedTags(cluster))
	return infra, plane, s.Save(ctx)
}

// infrastructureOf refuses what is outside the identity's limits, and what cannot work.
func infrastructureOf(ctx context.Context, acct *account.Account, owner *clusterv1.Cluster, plane controlPlane) (*infrastructure, error) {
	if err := acct.Allows(userProvidedIDs(acct.CapstanCluster.Spec)...); err != nil {
		return nil, err
	}
	if err := admit(acct.CapstanCluster, owner, plane); err != nil {
		return nil, err
	}
	found, err := readZones(ctx, acct, owner, plane)
	if err != nil {
		return nil, err
	}
	return newInfrastructure(ctx, acct, owner.Name, found, plane)
}

func (i *infrastructure) follow(journal *resources.Journal) {
	i.group.Follow(journal)
	i.network.Follow(journal)
}

// setEndpoint fills in what is unset. Certificates name the endpoint, so it never changes afterwards.
func setEndpoint(cluster *infrav1.CapstanCluster, host string) {
	if host == "" {
		return
	}
	endpoint := &cluster.Spec.ControlPlaneEndpoint
	endpoint.Host = cmp.Or(endpoint.Host, host)
	endpoint.Port = cmp.Or(endpoint.Port, network.PortsOf(cluster).Frontend)
}

// appliedTags treats a record that does not parse as none, so that no tag is removed on its account.
func appliedTags(cluster *infrav1.CapstanCluster) []string {
	var keys []string
	if json.Unmarshal([]byte(cluster.Annotations[infrav1.AppliedTagsAnnotation]), &keys) != nil {
		return nil
	}
	return keys
}

// setAppliedTags records the keys of spec.tags, with earlier ones that some resource may still have.
func setAppliedTags(cluster *infrav1.CapstanCluster, earlier []string) {
	keys := slices.AppendSeq(earlier, maps.Keys(cluster.Spec.Tags))
	if len(keys) == 0 {
		delete(cluster.Annotations, infrav1.AppliedTagsAnnotation)
		return
	}
	slices.Sort(keys)
	record, _ := json.Marshal(slices.Compact(keys)) // A list of strings always encodes.
	metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, infrav1.AppliedTagsAnnotation, string(record))
}
