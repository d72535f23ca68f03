package azuresim

import (
	"context"
	"crypto/x509"
	"encoding/pem"
)

// tell calls the guests without the lock. Calls about one ID keep the order in which they were made.
func (s *Simulator) tell(id string, call func(Guests)) <-chan struct{} {
	previous, done := s.lanes[key(id)], make(chan struct{})
	s.lanes[key(id)] = done
	s.working++
	go func() {
		if previous != nil {
			<-previous
		}
		if s.ctx.Err() == nil {
			call(s.options.Guests)
		}
		close(done)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.working--
		if s.lanes[key(id)] == done {
			delete(s.lanes, key(id))
		}
	}()
	return done
}

// waitForGuests waits until the guests have heard all that was told about an ID.
func (op *operation) waitForGuests(id string) bool {
	pending := op.sim.lanes[key(id)]
	return pending == nil || op.wait(pending)
}

// InertGuests run nothing. Every drain succeeds. Embed it to override single methods.
type InertGuests struct{}

// RunCluster returns well-formed credentials and no server, for which the simulator puts its own URL.
func (InertGuests) RunCluster(context.Context, GuestCluster) (ClusterAccess, error) {
	certificate, caPEM, err := newServingCertificate()
	if err != nil {
		return ClusterAccess{}, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	return ClusterAccess{
		CAPEM:        caPEM,
		AdminCertPEM: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		AdminKeyPEM:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
	}, err
}

// StopCluster does nothing.
func (InertGuests) StopCluster(string) {}

// DeleteCluster does nothing.
func (InertGuests) DeleteCluster(string) {}

// Drain leaves no pod.
func (InertGuests) Drain(context.Context, string, []string) ([]string, error) { return nil, nil }

// Boot does nothing.
func (InertGuests) Boot(Host) {}

// PowerOff does nothing.
func (InertGuests) PowerOff(string) {}

// Remove does nothing.
func (InertGuests) Remove(string) {}

// SerialLog names the host.
func (InertGuests) SerialLog(hostID string) string { return "console of " + hostID + "\n" }
