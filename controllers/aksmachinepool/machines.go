package aksmachinepool

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/workload"
)

const (
	// maxMachineName leaves a Machine's name usable as a label value.
	maxMachineName = 63
	// maxChanges is how many AKSMachines a pass creates, and how many it deletes. Their events bring the next pass.
	maxChanges = 50
)

// reconcileMachines gives each node in Azure an AKSMachine, deletes the objects of those that are gone,
// and lists the provider IDs.
func (r *Reconciler) reconcileMachines(ctx context.Context, s *scope, seen snapshot) error {
	var failures []error
	var own []string
	inAzure, created, deleted := sets.New[string](), 0, 0
	for _, pool := range seen.pools {
		for _, n := range pool.nodes {
			own = append(own, n.ProviderID)
			if n.member != nil {
				inAzure.Insert(n.member.Infra.Name)
			} else if created++; created > maxChanges {
				continue
			}
			if !pool.deleting() {
				failures = append(failures, r.ensureAKSMachine(ctx, s, seen.machinePool, pool.Name, n))
			}
		}
	}
	for _, m := range seen.machines.Members {
		if !inAzure.Has(m.Infra.Name) && !m.Paused() && deleted < maxChanges {
			deleted++
			failures = append(failures, r.deleter().DeleteObjects(ctx, m))
		}
	}
	failures = append(failures, r.deleter().DeleteStrays(ctx, seen.machines.Strays, false))

	ids := seen.machines.ProviderIDs(own, s.Object.Spec.ProviderIDList, seen.machinePool, seen.nodes)
	s.Object.Spec.ProviderIDList, s.Object.Status.Replicas = ids.List, new(int32(len(own)))
	return errors.Join(failures...)
}

func (r *Reconciler) ensureAKSMachine(ctx context.Context, s *scope, machinePool *clusterv1.MachinePool, pool string, n node) error {
	if n.member != nil {
		if n.member.Infra.Spec.ProviderID == n.ProviderID {
			return poolmachine.AKS.Restore(ctx, r.Client, s.Object, *n.member)
		}
		respelt := n.member.Infra.DeepCopy()
		respelt.Spec.ProviderID = n.ProviderID
		return client.IgnoreNotFound(r.Client.Patch(ctx, respelt, controller.Locked(n.member.Infra)))
	}

	infra := &infrav1.AKSMachine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       s.Object.Namespace,
			Name:            azure.Name(s.Cluster.Name+"-"+strings.TrimPrefix(n.Name, "aks-"), maxMachineName),
			Labels:          poolmachine.AKS.Labels(s.Object, machinePool),
			Finalizers:      []string{infrav1.AKSMachineFinalizer},
			OwnerReferences: []metav1.OwnerReference{poolmachine.AKS.OwnerReference(s.Object)},
		},
		Spec: infrav1.AKSMachineSpec{ProviderID: n.ProviderID, AgentPool: pool, MachineName: n.Name},
	}
	if err := r.Client.Create(ctx, infra); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating AKSMachine %s: %w", infra.Name, err)
	}
	return nil
}

// awaitCluster does what there is to do for a pool whose managed cluster is missing or not running.
func (r *Reconciler) awaitCluster(ctx context.Context, s *scope, t target, seen snapshot) error {
	if seen.cluster == nil && seen.nodes == nil && len(seen.machines.Members) > 0 {
		// The nodes went with their cluster. Its API server is silent too.
		seen.nodes = workload.Nodes{}
		if err := r.reconcileMachines(ctx, s, seen); err != nil {
			return err
		}
	}
	if seen.cluster == nil && t.controlPlane.Spec.Adoption == "" {
		// The control plane may create this pool with its cluster.
		setAppliedAtCreation(s.Object, t.spec)
	}
	reason, message := whyNotRunning(t, seen.cluster)
	return controller.Blockedf(reason, "%s", message)
}

func whyNotRunning(t target, cluster *aks.Cluster) (reason, message string) {
	if cluster != nil && cluster.Power != infrav1.AKSRunning {
		return infrav1.ManagedClusterStoppedReason, fmt.Sprintf("Managed cluster %s is %s", t.ref.Name, cluster.Power)
	}
	if err := agentpool.Check(t.spec, t.account); err != nil {
		return infrav1.AgentPoolInvalidReason, err.Error()
	}
	return infrav1.WaitingForManagedClusterReason, fmt.Sprintf("Waiting for managed cluster %s: see AKSControlPlane %s", t.ref.Name, t.controlPlane.Name)
}
