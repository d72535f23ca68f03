package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/azuresim"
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

// hurry restarts the manager with its default intervals, and Azure's budget, all sped up in one ratio. The simulator's
// limits cannot be, so they are off meanwhile: a read that they put off would be missing from the count.
func (r *run) hurry() {
	r.stopManager()
	r.setPace(r.restPeriod, r.restPeriod/pollsPerPeriod, float64(time.Hour/periodsPerHour)/float64(r.restPeriod))
	r.sandboxCommand("start-manager")
}

// stopHurrying leaves the manager stopped, with the settings that the part began with.
func (r *run) stopHurrying() {
	r.stopManager()
	r.setPace(r.syncPeriod, r.pollInterval, 1)
}

// setPace edits the manager's Deployment. The scan for leftovers keeps its default ratio to the sync period.
func (r *run) setPace(syncPeriod, pollInterval time.Duration, rateFactor float64) {
	r.Behave(azuresim.Behaviour{RateLimits: rateFactor == 1})
	deployment := &appsv1.Deployment{}
	require.NoError(r.T, r.Client.Get(r.Ctx, client.ObjectKey{Namespace: "capstan-system", Name: "capstan-controller-manager"}, deployment))
	patch, args := client.MergeFrom(deployment.DeepCopy()), deployment.Spec.Template.Spec.Containers[0].Args
	for flag, value := range map[string]string{
		"--sync-period=": syncPeriod.String(), "--poll-interval=": pollInterval.String(),
		"--leftover-scan-period=": (periodsPerHour * syncPeriod).String(), "--azure-rate-factor=": fmt.Sprint(rateFactor),
	} {
		args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flag) })] = flag + value
	}
	require.NoError(r.T, r.Client.Patch(r.Ctx, deployment, patch))
}
