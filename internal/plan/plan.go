// Package plan says what applying manifests would do in Azure. The controllers fill it in, and the capstan command prints it.
package plan

import (
	"context"
	"encoding/json"
	"errors"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/drift"
)

// Action is what would become of a resource.
type Action string

// The actions. Delete and Orphan are for what has left the manifests.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Refuse  Action = "refuse"
	Delete  Action = "delete"
	Orphan  Action = "orphan"
)

// Plan is the result for all manifests. Its JSON is part of the command's interface, so it only grows.
type Plan struct {
	Changes []Change `json:"changes"`
	// Removed names the objects that the management cluster has and the manifests no longer hold.
	Removed []string `json:"removed,omitempty"`
	// NotCovered names the objects of the manifests that were not compared with Azure.
	NotCovered []string `json:"notCovered,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

// Change is one action on one resource in Azure.
type Change struct {
	Action Action `json:"action"`
	// Resource is its ID, if that is known, and Object is what declares it.
	Resource string  `json:"resource,omitempty"`
	Object   string  `json:"object"`
	Fields   []Field `json:"fields,omitempty"`
	Reason   string  `json:"reason,omitempty"`
	// Drain is set if nodes would go.
	Drain *Drain `json:"drain,omitempty"`
	// Unconfirmed means that the object is only observed, so that this waits for adoption: Confirmed.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Adds is set if nodes would come.
	Adds *Nodes `json:"-"`
}

// Field is one setting, by Azure's name. A value is null where there is none.
type Field struct {
	Name string          `json:"name"`
	Old  json.RawMessage `json:"old"`
	New  json.RawMessage `json:"new"`
	// Hidden means that both values are left out, since one may be a secret.
	Hidden bool `json:"hidden,omitempty"`
}

// Drain is the end of some nodes.
type Drain struct {
	AgentPool string `json:"agentPool"`
	Nodes     int32  `json:"nodes"`
	// Batch is how many go at a time, if not all do.
	Batch int32 `json:"batch,omitempty"`
	// Policy words the PodDisruptionBudget policy.
	Policy string `json:"policy"`
	// Budgets would refuse an eviction from the pool's nodes now.
	Budgets []string `json:"blockingBudgets,omitempty"`
}

// Nodes are new machines of one size.
type Nodes struct {
	Count  int32
	VMSize string
	Zones  []infrav1.Zone
	Spot   bool
	// Version is that of a new agent pool.
	Version string
	// Addresses is how many each takes, by subnet ID.
	Addresses map[string]int32
	// Replaces is set if they take the place of others in batches.
	Replaces *Replaced
}

// Replaced are the nodes that give way to new ones.
type Replaced struct {
	Nodes
	// Peak is the most that is needed at once of something that each new node takes and each old one frees.
	Peak func(takes, frees int64) int64
}

// Need is how much more of something the nodes need at most, such as vCPUs or addresses.
func (n Nodes) Need(takes, frees int64) int64 {
	if n.Replaces != nil {
		return n.Replaces.Peak(takes, frees)
	}
	return int64(n.Count) * takes
}

// Fields leaves out the values that may be secrets.
func Fields(differences []drift.Difference) []Field {
	var fields []Field
	for _, d := range differences {
		field := Field{Name: d.Field, Old: d.Have, New: d.Want}
		if drift.MayBeSecret(d.Field, d.Have) || drift.MayBeSecret(d.Field, d.Want) {
			field = Field{Name: d.Field, Hidden: true}
		}
		fields = append(fields, field)
	}
	return fields
}

// OrRefuse adds to changes the error that would end a controller's pass over a resource. It returns an error
// that says only that Azure could not be read.
func OrRefuse(changes []Change, resource string, err error) ([]Change, error) {
	if err == nil || azure.AsError(err) != nil || errors.Is(err, context.Canceled) {
		return changes, err
	}
	return append(changes, Change{Action: Refuse, Resource: resource, Reason: err.Error()}), nil
}
