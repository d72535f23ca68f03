package capstanmachine

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// endNode takes the machine's node one step towards its end, and reports whether the VM may be deleted.
func (r *Reconciler) endNode(ctx context.Context, s *scope) (node drain.Node, done bool, err error) {
	node = poolmachine.VMs.Node(poolmachine.Member[*infrav1.CapstanMachine]{Infra: s.Object, Machine: s.machine})
	node.Name, node.SkipDrain = s.vmName, (!s.inSet() && drainTimedOut(s.machine, r.Clock.Now())) || r.evicted(ctx, s)
	request := drain.Request{Cluster: s.Cluster, Subject: s.Object, Policy: s.policy()}
	if s.set != nil {
		request.Subject = s.set
		if start := poolmachine.DeletionStart(s.set); !start.IsZero() && start.Before(node.Since) {
			node.Since = start
		}
	}
	if node.ProviderID == "" && s.Cluster != nil && !s.ClusterDeleting() {
		if node.ProviderID, err = r.unstoredProviderID(ctx, s); err != nil {
			return node, false, err
		}
	}

	if err := r.awaitNewcomers(ctx, s, node); err != nil {
		setDeleting(s.Object, controller.Reason(err), err.Error())
		return node, false, err
	}

	request.Nodes = []drain.Node{node}
	outcomes, err := r.Drainer.End(ctx, request)
	outcome := outcomes[0]
	if err != nil {
		setDeleting(s.Object, controller.Reason(err), strings.TrimSpace(fmt.Sprintf("%s Draining failed: %v", outcome.Message(), err)))
		return node, false, err
	}
	setDeleting(s.Object, outcome.Reason(), outcome.Message())
	return node, outcome.Done, nil
}

// awaitNewcomers makes the machine wait as its pruned set does. A prune in the foreground does not ask the set.
func (r *Reconciler) awaitNewcomers(ctx context.Context, s *scope, node drain.Node) error {
	if s.set == nil || s.Cluster == nil || s.ClusterDeleting() || node.ProviderID == "" || !drain.HasHook(s.machine) {
		return nil
	}
	wait := poolmachine.Removal{Pool: s.set, Policy: s.policy(), Since: node.Since}.AwaitNewcomers(ctx, r.Client, r.Clock.Now())
	if wait == nil {
		return nil
	}
	if pruned, err := r.Client.AnyDeleting(ctx, parentsOf(s, nil)...); !pruned {
		return err
	}
	return wait
}

// unstoredProviderID returns the provider ID of a VM that Capstan has not seen running, or "" if it cannot have
// joined. A VM joins whether or not we can read it, so the cluster is asked first.
func (r *Reconciler) unstoredProviderID(ctx context.Context, s *scope) (string, error) {
	capstanCluster, err := r.Accounts.CapstanCluster(ctx, s.Object.Namespace, s.clusterName())
	if capstanCluster == nil || !capstanCluster.ReachedAzure() {
		return "", err
	}
	group := account.ResourceGroup(capstanCluster, s.clusterName())
	providerID := compute.ProviderID(capstanCluster.Spec.SubscriptionID, group, s.vmName)
	if node, err := r.Clusters.Confirm(ctx, s.Cluster, providerID, s.vmName); node != nil {
		s.Object.Spec.ProviderID = providerID
		return providerID, nil
	} else if err == nil {
		return "", nil
	}

	// The cluster cannot be asked, so only Azure can rule it out.
	if r.connect(ctx, s) == nil {
		vm, found, err := s.compute.VM(azure.Urgent(ctx), group, s.vmName, azure.Cached)
		if err == nil && (!found || !azure.OwnedBy(vm.Tags, s.account.OwnerTag) || vm.Deleting() || (vm.Failed() && !hasRun(vm))) {
			return "", nil
		}
	}
	return providerID, nil
}

// drainTimedOut reports whether Cluster API would give up on the drain of one of its own Machines too.
func drainTimedOut(machine *clusterv1.Machine, now time.Time) bool {
	if machine == nil || machine.DeletionTimestamp.IsZero() {
		return false
	}
	timeout := time.Duration(ptr.Deref(machine.Spec.Deletion.NodeDrainTimeoutSeconds, 0)) * time.Second
	return timeout > 0 && now.Sub(machine.DeletionTimestamp.Time) >= timeout
}

// policy is the set's. Other machines respect budgets and follow their cluster.
func (s *scope) policy() infrav1.DeletionPolicy {
	if s.set == nil {
		return infrav1.DeletionPolicy{}
	}
	return s.set.Spec.Deletion
}
