package guests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	neverJoin         = "never-join"
	joinUnready       = "join-unready"
	joinUninitialized = "join-uninitialized"
	noEffect          = "none"
)

// Handlers are the controls that tests use, keyed by http.ServeMux pattern.
func (g *Guests) Handlers() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /sim/kubeconfig":   http.HandlerFunc(g.serveKubeconfig),
		"GET /sim/node-watches": http.HandlerFunc(g.serveNodeWatches),
		"POST /sim/clusters":    control(g, g.setReachable),
		"POST /sim/nodes":       control(g, g.setNodeReady),
		"POST /sim/boot-rules":  control(g, g.setBootRule),
		"POST /sim/add-ons":     control(g, g.installAddOn),
	}
}

// refusal is an HTTP error.
type refusal struct {
	status  int
	message string
}

func refuse(status int, message string) *refusal { return &refusal{status: status, message: message} }

// control decodes a JSON request and applies it under g.mu.
func control[Request any](g *Guests, apply func(Request) *refusal) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request Request
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil {
			http.Error(w, "the body is not the JSON object that this control takes: "+err.Error(), http.StatusBadRequest)
			return
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		if refused := apply(request); refused != nil {
			http.Error(w, refused.message, refused.status)
		}
	})
}

// isNamedBy reports whether name is the resource ID id, or the name of its resource group.
func isNamedBy(id, name string) bool { return key(name) == key(id) || key(name) == resourceGroup(id) }

// findCluster needs g.mu to be held.
func (g *Guests) findCluster(name string) (*cluster, *refusal) {
	var matches []*cluster
	for _, c := range g.clusters {
		if isNamedBy(c.id, name) {
			matches = append(matches, c)
		}
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return nil, refuse(http.StatusNotFound,
			fmt.Sprintf("cluster %q is neither the resource ID nor the resource group of a running cluster", name))
	default:
		return nil, refuse(http.StatusConflict,
			fmt.Sprintf("resource group %q holds several clusters; give the ID of the AKS cluster or of the first control plane VM", name))
	}
}

func (g *Guests) serveKubeconfig(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	c, refused := g.findCluster(r.URL.Query().Get("cluster"))
	g.mu.Unlock()
	if refused == nil && c.ready(r.Context()) != nil {
		refused = refuse(http.StatusNotFound, "the cluster's API server is starting or stopped")
	}
	if refused != nil {
		http.Error(w, refused.message, refused.status)
		return
	}
	w.Header().Set("Content-Type", "application/yaml")
	http.ServeFile(w, r, c.file("admin.kubeconfig"))
}

type reachability struct {
	Cluster   string `json:"cluster"`
	Reachable *bool  `json:"reachable"`
}

func (g *Guests) setReachable(request reachability) *refusal {
	if request.Reachable == nil {
		return refuse(http.StatusBadRequest, "reachable must be true or false")
	}
	c, refused := g.findCluster(request.Cluster)
	if refused == nil {
		c.door.setCut(!*request.Reachable)
	}
	return refused
}

type nodeReadiness struct {
	ProviderID string `json:"providerID"`
	Ready      *bool  `json:"ready"`
}

func (g *Guests) setNodeReady(request nodeReadiness) *refusal {
	if request.Ready == nil {
		return refuse(http.StatusBadRequest, "ready must be true or false")
	}
	h := g.hosts[strings.TrimPrefix(key(request.ProviderID), "azure://")]
	if h == nil {
		return refuse(http.StatusNotFound, fmt.Sprintf("no VM or AKS node has the providerID %q", request.ProviderID))
	}
	h.broken = !*request.Ready
	if h.broken {
		h.say("kubelet: node is not ready: the sandbox was told to break it")
	} else if h.held {
		h.held = false
		g.startJoin(h)
	}
	g.publish(h)
	return nil
}

// bootRule spoils the first boot of the hosts that it matches.
type bootRule struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	Effect  string `json:"effect"`
	pattern *regexp.Regexp
}

func (r bootRule) matches(h *host) bool {
	inCluster := r.Cluster == "" || isNamedBy(h.ClusterID, r.Cluster) || isNamedBy(h.ID, r.Cluster)
	return inCluster && r.pattern.MatchString(h.ComputerName)
}

func (g *Guests) setBootRule(rule bootRule) *refusal {
	if !slices.Contains([]string{neverJoin, joinUnready, joinUninitialized, noEffect}, rule.Effect) {
		return refuse(http.StatusBadRequest, fmt.Sprintf("effect must be %s, %s, %s or %s", neverJoin, joinUnready, joinUninitialized, noEffect))
	}
	var err error
	if rule.pattern, err = regexp.Compile(rule.Name); err != nil {
		return refuse(http.StatusBadRequest, "name must be a regular expression: "+err.Error())
	}
	g.rules = slices.DeleteFunc(g.rules, func(old bootRule) bool { return key(old.Cluster) == key(rule.Cluster) && old.Name == rule.Name })
	if rule.Effect != noEffect {
		g.rules = append(g.rules, rule)
	}
	return nil
}
