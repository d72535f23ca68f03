package main

import (
	"fmt"
	"time"

	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/story"
)

// chapter is one story. Its file registers it from init.
type chapter struct {
	order   int
	name    string
	title   string
	cluster func(*harness.World) harness.Manifest
	tell    func(*story.Story)
}

var chapters = []chapter{{order: 10, name: "aks", title: "An AKS cluster's whole life", cluster: flavor("aks", 3), tell: story.AKSLife}}

// begin applies a chapter's manifest, so that its cluster comes up while earlier chapters are told.
func begin(sandbox *harness.Sandbox, c chapter, started time.Time) (*story.Story, error) {
	s := story.New(started)
	applied := s.Prepare(func() {
		s.World = sandbox.World(s.Script, c.name)
		if s.Manifest = c.cluster(s.World); len(s.Manifest.Objects) > 0 {
			s.Apply(s.Manifest)
		}
	})
	if !applied {
		return nil, fmt.Errorf("the manifest of the chapter %q could not be applied", c.name)
	}
	return s, nil
}

// flavor makes a chapter's cluster from the unedited output of clusterctl generate cluster.
func flavor(name string, workers int) func(*harness.World) harness.Manifest {
	return func(w *harness.World) harness.Manifest { return w.Generate(name, workers) }
}
