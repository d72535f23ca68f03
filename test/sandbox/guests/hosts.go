package guests

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

// host is a VM or an AKS node. Guests.mu guards all of it.
type host struct {
	azuresim.Host
	console strings.Builder
	running bool
	boots   int
	broken  bool
	// held keeps the host from joining.
	held bool
	// needsAddOns makes its Node depend on the add-ons that have arrived in its cluster.
	needsAddOns bool
	// interrupt ends an attempt to join.
	interrupt context.CancelFunc

	// bootstrap is what a plain VM's cloud-init asks of kubeadm.
	bootstrap *bootstrap
	// cluster is set once the host has joined it.
	cluster *cluster
	version string
}

func (h *host) say(line string) { h.console.WriteString(line + "\n") }

func (h *host) nodeName() string {
	if h.bootstrap != nil && h.bootstrap.registration.Name != "" {
		return key(h.bootstrap.registration.Name)
	}
	return key(h.ComputerName)
}

// Boot powers on a VM or an AKS node, or tells a running one what changed.
func (g *Guests) Boot(spec azuresim.Host) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return
	}
	h := g.hosts[key(spec.ID)]
	if h == nil {
		h = &host{Host: spec, interrupt: func() {}}
		g.hosts[key(spec.ID)] = h
		g.provision(h)
	}
	h.Host = spec
	if !h.running {
		h.running = true
		h.boots++
		h.say("[    0.000000] Booting Linux on " + h.ComputerName)
		g.startJoin(h)
	}
	g.publish(h)
}

// provision does what happens only on a host's first boot.
func (g *Guests) provision(h *host) {
	if h.ClusterID == "" {
		h.say("cloud-init: reading the custom data of " + h.ComputerName)
		var err error
		if h.bootstrap, err = readCloudInit(h.CustomData, h.ComputerName); err != nil {
			h.say("cloud-init: " + err.Error())
		}
	}
	for _, rule := range g.rules {
		if rule.matches(h) {
			h.held = h.held || rule.Effect == neverJoin
			h.broken = h.broken || rule.Effect == joinUnready
			h.needsAddOns = h.needsAddOns || rule.Effect == joinUninitialized
		}
	}
}

// PowerOff stops a host. Its Node stays and turns unready.
func (g *Guests) PowerOff(hostID string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if h := g.hosts[key(hostID)]; h != nil && h.running {
		g.powerOff(h)
	}
}

func (g *Guests) powerOff(h *host) {
	h.running = false
	h.interrupt()
	h.say("reboot: Power down")
	g.publish(h)
}

// Remove destroys a host. A kubeadm cluster ends with its last control plane VM.
func (g *Guests) Remove(hostID string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	h := g.hosts[key(hostID)]
	if h == nil {
		return
	}
	delete(g.hosts, key(hostID))
	g.powerOff(h)
	switch c := h.cluster; {
	case c == nil:
	case c.kubeadm == nil:
		c.kubelets.retire(h.nodeName())
	case c.kubeadm.controlPlane[h.nodeName()] == h:
		delete(c.kubeadm.controlPlane, h.nodeName())
		if len(c.kubeadm.controlPlane) == 0 {
			g.discard(c)
		}
	}
}

// SerialLog is what the host has written to its console.
func (g *Guests) SerialLog(hostID string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if h := g.hosts[key(hostID)]; h != nil {
		return h.console.String()
	}
	return ""
}

// startJoin keeps trying to make h a node, in the background. The caller holds g.mu.
func (g *Guests) startJoin(h *host) {
	if h.cluster != nil || !h.running || g.ctx.Err() != nil {
		return
	}
	var attempt func(context.Context, *host) error
	switch {
	case h.held:
		h.say("kubeadm: error execution phase preflight: a boot rule of the sandbox keeps this host from joining")
		return
	case h.ClusterID != "":
		attempt = g.joinAKS
	case h.bootstrap == nil:
		return
	case h.bootstrap.init != nil:
		attempt = g.kubeadmInit
	default:
		attempt = g.kubeadmJoin
	}
	ctx, cancel := context.WithCancel(g.ctx)
	h.interrupt = cancel
	g.work.Go(func() {
		defer cancel()
		var reported string
		// Each failure goes to the console, so the last one needs no handling.
		_ = process.Poll(ctx, func(context.Context) error {
			err := attempt(ctx, h)
			if err != nil && ctx.Err() == nil && err.Error() != reported {
				reported = err.Error()
				g.mu.Lock()
				defer g.mu.Unlock()
				h.say("kubeadm: " + reported)
				g.options.Log.Info("Host cannot join yet", "host", h.ComputerName, "cause", reported)
			}
			return err
		})
	})
}

func (g *Guests) joinAKS(ctx context.Context, h *host) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.clusters[key(h.ClusterID)]
	if c == nil {
		return errors.New("the AKS cluster is not running")
	}
	return g.join(ctx, h, c)
}

// join makes h a node of c, unless it was powered off meanwhile. The caller holds g.mu.
func (g *Guests) join(ctx context.Context, h *host, c *cluster) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	h.cluster = c
	if h.bootstrap != nil && h.bootstrap.controlPlane {
		c.kubeadm.controlPlane[h.nodeName()] = h
		c.kubeadm.etcd.add(h.nodeName())
	}
	h.say(fmt.Sprintf("This node has joined the cluster as %s", h.nodeName()))
	g.publish(h)
	return nil
}

// publish passes a host's state to its kubelet and load balancer. The caller holds g.mu.
func (g *Guests) publish(h *host) {
	c := h.cluster
	if c == nil {
		return
	}
	n := node{
		providerID: providerID(h.ID),
		size:       h.Size,
		version:    "v" + strings.TrimPrefix(h.kubeletVersion(), "v"),
		labels:     wellKnownLabels(h.Host, h.nodeName()),
		taints:     parseTaints(h.Taints),
		boot:       h.boots,
		health:     h.health(),
	}
	maps.Copy(n.labels, h.Labels)
	if c.share != nil {
		n.labels[clusterLabel] = c.share.name
	}
	if h.bootstrap != nil {
		h.bootstrap.configure(&n)
		n.kubeletPort = c.kubeadm.kubeletPort
	}
	if h.needsAddOns {
		c.addOns.withholdMissing(&n)
	}
	c.kubelets.set(h.nodeName(), n)
	if n.controlPlane {
		c.rebalance()
	}
}

// kubeletVersion is the image's, where the simulator knows it.
func (h *host) kubeletVersion() string {
	if h.Version != "" {
		return h.Version
	}
	return h.version
}

func (h *host) health() health {
	switch {
	case !h.running:
		return silent
	case h.broken:
		return unready
	default:
		return ready
	}
}
