package main

import (
	"net/http"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/story"
)

func init() {
	chapters = append(chapters,
		chapter{order: 20, name: "machineset", title: "VMs: a pruned template and a lost availability set", cluster: flavor("machineset", 2), tell: prunedAndLost},
		chapter{order: 30, name: "preservation", title: "A failed machine is kept for debugging", cluster: quickHealthCheck, tell: keptForDebugging})
}

func prunedAndLost(s *story.Story) {
	s.Say("Waiting for a kubeadm cluster on VMs, with two workers in an availability set.")
	s.WaitMachines("-workers", 2)
	s.WaitReady("CapstanMachineSet", "-workers")
	story.Show(s.Kubectl("", "get", "capstanmachinesets"))

	s.Say("Pruning the workers' template, as a Git sync might, and scaling to zero. Removing needs no template.")
	s.Delete("CapstanMachineTemplate", "-workers")
	missing := s.WaitCondition("CapstanMachineSet", "-workers", "TemplateAvailable", "False NotFound")
	s.Scale("MachinePool", "-workers", 0)
	s.WaitMachines("-workers", 0)
	require.Empty(s, s.ResourcesMatching("/virtualMachines/.*-workers-"))
	story.Show("TemplateAvailable: "+missing.Message, "Both VMs are gone from Azure.")

	s.Say("Deleting the availability set behind Capstan's back, and scaling up. The set waits and says for what.")
	s.ARM(http.MethodDelete, s.ID("Microsoft.Compute/availabilitySets", s.Name+"-workers-set"), "")
	since := s.Mark()
	s.Scale("MachinePool", "-workers", 1)
	waiting := s.WaitCondition("CapstanMachineSet", "-workers", "Ready", "False WaitingForTemplate")
	require.Empty(s, s.Writes("", "").After(since))
	story.Show("Ready: " + waiting.Message)

	s.Say("Restoring the template. The availability set is made again before the VM:")
	s.Apply(s.Manifest.Only("CapstanMachineTemplate", "-workers"))
	s.WaitMachines("-workers", 1)
	writes := s.Writes("", "").After(since)
	require.Contains(s, writes[0].URL, "/availabilitySets/")
	s.ShowRequests(writes)
}

func quickHealthCheck(w *harness.World) harness.Manifest {
	return w.Generate("machineset", 1).Edit("MachineHealthCheck", "-workers", harness.PromptChecks(2))
}

func keptForDebugging(s *story.Story) {
	s.Say("Asking that a cluster's only worker be kept if it fails.")
	worker := s.WaitMachines("-workers", 1)[0]
	story.Show(s.Kubectl("", "annotate", "machine", worker.Name, infrav1.PreserveAnnotation+"=when-failed"))

	s.Say("Breaking its kubelet. The MachineHealthCheck asks Capstan, which keeps it and makes a replacement.")
	s.SetNodeReady(worker.Spec.ProviderID, false)
	s.WaitCondition("CapstanMachine", worker.Name, "Preserved", "True PreservedFailed")
	s.Until("the replacement", func() bool { return len(s.Machines("-workers")) == 2 })
	s.WaitReady("CapstanMachineSet", "-workers")
	require.True(s, s.Node(worker).Spec.Unschedulable)
	story.Show(s.Kubectl("", "get", "capstanmachines", "-l", clusterv1.MachinePoolNameLabel))

	s.Say("Its Node is cordoned, its VM is untouched, and its boot log is in a Secret:")
	s.Until("the boot log", func() bool { return s.Exists("Secret", worker.Name+"-boot-log") })
	require.Empty(s, s.Writes("DELETE", ""))
	story.Show(string(harness.Get[corev1.Secret](s.World, worker.Name+"-boot-log").Data[infrav1.BootLogKey]))

	s.Say("Setting its expiry to now. It is still failed, so it goes.")
	s.Kubectl("", "annotate", "--overwrite", "machine", worker.Name, infrav1.PreserveUntilAnnotation+"="+time.Now().UTC().Format(time.RFC3339))
	s.WaitGone("Machine", worker.Name)
	require.Empty(s, s.ResourcesMatching(worker.Name))
	story.Show(s.WaitEvent("PreservationReleased"))
}
