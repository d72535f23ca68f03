// Package preflight finds, with reads alone, what Azure would refuse only after some minutes.
package preflight

import (
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/plan"
)

// Check names a kind of finding.
type Check string

// The checks. Refusal is what a plan refuses.
const (
	Provider   Check = "provider"
	Permission Check = "permission"
	Quota      Check = "quota"
	Size       Check = "size"
	Version    Check = "version"
	Image      Check = "image"
	Subnet     Check = "subnet"
	Refusal    Check = "refusal"
)

// Finding is one thing that would stop an apply.
type Finding struct {
	Check   Check  `json:"check"`
	Object  string `json:"object"`
	Problem string `json:"problem"`
	// Command mends it, or shows the choices. It is quoted for a POSIX shell.
	Command string `json:"command,omitempty"`
}

// Report is the result for all manifests. Its JSON is part of the command's interface, so it only grows.
type Report struct {
	Findings []Finding `json:"findings"`
	// NotChecked says what could not be asked, and why.
	NotChecked []string `json:"notChecked,omitempty"`
	Notes      []string `json:"notes,omitempty"`

	// claimed adds up what all clusters take of each quota and subnet.
	claimed map[string]int64
}

// Cluster is what the manifests say of one.
type Cluster struct {
	Account *account.Account
	// Object words its CapstanCluster, and ControlPlaneObject its AKSControlPlane if it has one.
	Object, ControlPlaneObject string
	ControlPlane               *infrav1.AKSControlPlane
	AKSShapes                  []infrav1.AKSMachineShape
	VMs                        []VMs
}

// VMs are the machines of a control plane, a MachineDeployment or a machine set.
type VMs struct {
	Object, Version string
	Shape           infrav1.CapstanMachineShape
	Replicas        int32
	Zones           []string
	ControlPlane    bool
}

func (r *Report) find(check Check, object, problem string, command ...string) {
	finding := Finding{Check: check, Object: object, Problem: problem, Command: shellescape.QuoteCommand(command)}
	if !slices.Contains(r.Findings, finding) {
		r.Findings = append(r.Findings, finding)
	}
}

// Skip notes a question that Azure would not answer. It returns an error that is no answer of Azure's at all.
func (r *Report) Skip(what string, err error) error {
	if azure.Is(err, azure.Refused) || azure.IsNotFound(err) {
		r.NotChecked = append(r.NotChecked, what+": "+err.Error())
		return nil
	}
	return err
}

// Pending reports whether there are findings.
func (r *Report) Pending() bool { return len(r.Findings) > 0 }

// Summary counts them.
func (r *Report) Summary() string {
	if len(r.NotChecked) > 0 {
		return fmt.Sprintf("Findings: %d. Not checked: %d.", len(r.Findings), len(r.NotChecked))
	}
	return fmt.Sprintf("Findings: %d.", len(r.Findings))
}

// Lines words all but the summary.
func (r *Report) Lines() []string {
	var lines []string
	for _, finding := range r.Findings {
		details := []string{finding.Problem}
		if finding.Command != "" {
			details = append(details, finding.Command)
		}
		lines = append(lines, plan.List(fmt.Sprintf("- %s, for %s", finding.Check, finding.Object), details)...)
	}
	return slices.Concat(lines, plan.List("Not checked:", r.NotChecked), plan.List("Notes:", r.Notes))
}
