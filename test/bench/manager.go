package main

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// usage is what the manager has cost.
type usage struct{ peakMiB, cpuSeconds float64 }

// used covers all the manager's processes so far.
func (r *run) used() usage {
	status := r.ManagerStatus()
	require.Zero(r.T, status.Crashes, "the manager crashed, so its figures cover only part of the run")
	pid := strconv.Itoa(status.PID)
	return usage{max(r.ended.peakMiB, r.peakMiB(pid)), r.ended.cpuSeconds + cpuSeconds(pid)}
}

// stopManager kills the manager, and keeps what it used.
func (r *run) stopManager() {
	r.ended = r.used()
	r.say("So far the manager has used %.1f s of processor time, and %.0f MiB at most", r.ended.cpuSeconds, r.ended.peakMiB)
	r.sandboxCommand("stop-manager")
}

func (r *run) sandboxCommand(name string) {
	_, err := r.Run("", "sandbox", name, "--dir", r.Dir)
	require.NoError(r.T, err)
}

// editIntervals changes the manager's Deployment. The scan for leftovers keeps its default ratio to the sync period.
func (r *run) editIntervals(syncPeriod, pollInterval time.Duration) {
	deployment := &appsv1.Deployment{}
	require.NoError(r.T, r.Client.Get(r.Ctx, client.ObjectKey{Namespace: "capstan-system", Name: "capstan-controller-manager"}, deployment))
	patch, args := client.MergeFrom(deployment.DeepCopy()), deployment.Spec.Template.Spec.Containers[0].Args
	for flag, value := range map[string]time.Duration{
		"--sync-period=": syncPeriod, "--poll-interval=": pollInterval, "--leftover-scan-period=": periodsPerHour * syncPeriod,
	} {
		args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flag) })] = flag + value.String()
	}
	require.NoError(r.T, r.Client.Patch(r.Ctx, deployment, patch))
}

// setIntervals restarts the manager with other intervals.
func (r *run) setIntervals(syncPeriod, pollInterval time.Duration) {
	r.stopManager()
	r.editIntervals(syncPeriod, pollInterval)
	r.sandboxCommand("start-manager")
}
