package aksmachinepool

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/placement"
)

// publishCapacity describes a node of the agent pool that stays, so it needs neither a node nor the template.
// The pool works without it, so a failed read is no error. It reports whether that is worth another try soon.
func publishCapacity(ctx context.Context, status *infrav1.AKSMachinePoolStatus, t target, keep *agentPool) (retry bool) {
	if keep == nil {
		return false
	}
	os := corev1.Linux
	if keep.Windows() {
		os = corev1.Windows
	}
	capacity, info, err := placement.Capacity(ctx, t.account, keep.VMSize, os)
	resized := slices.ContainsFunc(t.pool.Status.Pools, func(was infrav1.AKSAgentPoolStatus) bool { return !strings.EqualFold(was.VMSize, keep.VMSize) })
	if err == nil || resized {
		status.Capacity, status.NodeInfo = capacity, info
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).V(2).Info("Could not read what a node offers", "cause", err.Error())
	}
	return len(status.Capacity) == 0 && (azure.IsThrottled(err) || azure.Is(err, azure.Unavailable))
}
