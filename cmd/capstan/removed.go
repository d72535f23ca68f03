package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/manifest"
	"github.com/capstan-provider/capstan/internal/plan"
)

// removed names a cluster's stored objects that the manifests no longer hold. It returns the AKSMachinePools that
// a prune would delete, which includes one that stays in the manifests without its MachinePool.
func (s *applied) removed(ctx context.Context, c *cluster, into *plan.Plan) (pools []infrav1.AKSMachinePool, err error) {
	if s.management == nil {
		return nil, nil
	}
	for _, list := range []client.ObjectList{
		&clusterv1.MachinePoolList{}, &clusterv1.MachineDeploymentList{}, &infrav1.AKSMachinePoolList{},
		&infrav1.CapstanMachineSetList{}, &infrav1.AKSMachineTemplateList{}, &infrav1.CapstanMachineTemplateList{},
	} {
		if err := s.management.List(ctx, list, client.InNamespace(c.Namespace)); err != nil {
			return nil, fmt.Errorf("listing objects in the management cluster: %w", err)
		}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			stored := item.(client.Object) //nolint:forcetypeassert // The lists are of objects.
			if controller.ClusterName(stored) != c.Name || !stored.GetDeletionTimestamp().IsZero() {
				return nil
			}
			name := nameOf(stored)
			if !slices.ContainsFunc(s.manifests.objects, func(object manifest.Object) bool { return object.String() == name }) {
				into.Removed = append(into.Removed, name)
			}
			if gone, isPool := stored.(*infrav1.AKSMachinePool); isPool && !slices.ContainsFunc(c.pools, func(p pool) bool { return p.Name == gone.Name }) {
				pools = append(pools, *gone)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return pools, nil
}

// noteOtherClusters names those in the manifests' namespaces. Nothing tells one that has left them from one of another file.
func (a *access) noteOtherClusters(ctx context.Context, m *manifests, into *plan.Plan) error {
	namespaces := sets.New[string]()
	for _, c := range m.clusters {
		namespaces.Insert(c.Namespace)
	}
	for _, namespace := range sets.List(namespaces) {
		stored := &clusterv1.ClusterList{}
		if err := a.management.List(ctx, stored, client.InNamespace(namespace)); err != nil {
			return fmt.Errorf("listing Clusters in the management cluster: %w", err)
		}
		for i := range stored.Items {
			if c := &stored.Items[i]; c.DeletionTimestamp.IsZero() && find[*clusterv1.Cluster](m, namespace, c.Name) == nil {
				planner{into}.note(c, "The management cluster has it, and these manifests do not. If it has left them, a prune deletes it with all that it has")
			}
		}
	}
	return nil
}

// addBudgets asks the workload cluster about the drains from the first change on. Not reaching it is only a note.
func (s *applied) addBudgets(ctx context.Context, c *cluster, into *plan.Plan, first int) {
	var workload client.Reader
	for _, change := range into.Changes[first:] {
		if change.Drain == nil || s.management == nil {
			continue
		}
		var err error
		if workload == nil {
			workload, err = s.workload(ctx, c)
		}
		if err == nil {
			change.Drain.Budgets, err = drain.Blocking(ctx, workload, client.MatchingLabels{aks.AgentPoolLabel: change.Drain.AgentPool})
		}
		if err != nil {
			planner{into}.note(c.Cluster, "Its PodDisruptionBudgets could not be read: "+err.Error())
			return
		}
	}
}

func (s *applied) workload(ctx context.Context, c *cluster) (client.Reader, error) {
	text, err := kubeconfig.FromSecret(ctx, s.management, client.ObjectKeyFromObject(c.Cluster))
	if err != nil {
		return nil, err
	}
	stored, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New("its kubeconfig does not parse")
	}
	// Whoever can write the Secret must not get to run a program here, or to have a file sent to their server.
	for _, user := range stored.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil || user.TokenFile+user.ClientKey+user.ClientCertificate != "" {
			return nil, errors.New("its kubeconfig names a program or a file")
		}
	}
	config, err := clientcmd.NewDefaultClientConfig(*stored, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout, config.QPS = kubeTimeout, -1
	return client.New(config, client.Options{})
}
