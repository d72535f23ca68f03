// Package azuresim is a stateful, strict stand-in for Microsoft Entra ID and Azure Resource
// Manager. It serves HTTPS on loopback to the unmodified Azure SDK. See docs/simulator.md.
package azuresim

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// Simulator is a running Azure.
type Simulator struct {
	// URL is the authority host, the Resource Manager endpoint and its token audience.
	// It has no trailing slash.
	URL string
	// CAPEM verifies the server.
	CAPEM []byte
	// AdminToken is an ARM bearer token that never expires and that no fault or rate limit hits.
	AdminToken string

	options Options
	mux     *http.ServeMux
	server  *http.Server
	client  *http.Client
	entra   *directory
	ctx     context.Context
	cancel  context.CancelFunc
}

// Start serves an empty Azure on a free loopback port.
func Start(options Options) (*Simulator, error) {
	options.OperationTime = cmp.Or(options.OperationTime, 10*time.Millisecond)
	options.PageSize = cmp.Or(options.PageSize, 50)
	certificate, caPEM, err := newServingCertificate()
	if err != nil {
		return nil, fmt.Errorf("making the simulator's certificate: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		cancel()
		return nil, fmt.Errorf("listening on loopback: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(caPEM)
	s := &Simulator{
		URL:        "https://" + listener.Addr().String(),
		CAPEM:      caPEM,
		AdminToken: rand.Text(),
		options:    options,
		mux:        http.NewServeMux(),
		client:     &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}},
		ctx:        ctx,
		cancel:     cancel,
	}
	s.entra = newDirectory(s.URL)
	s.routes()
	s.server = &http.Server{
		Handler:           s.mux,
		ReadHeaderTimeout: time.Minute,
		// Killed clients and lost responses are routine here.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	go func() {
		_ = s.server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}))
	}()
	return s, nil
}

// Close stops the server and every running operation. It leaves the guests to their owner.
func (s *Simulator) Close() {
	s.cancel()
	_ = s.server.Close()
	s.client.CloseIdleConnections()
}

// Client returns an HTTP client that trusts the simulator. It adds no token.
func (s *Simulator) Client() *http.Client { return s.client }

// Handle adds a control endpoint. The pattern is http.ServeMux's, such as "POST /sim/nodes".
func (s *Simulator) Handle(pattern string, handler http.Handler) { s.mux.Handle(pattern, handler) }

func (s *Simulator) routes() {}
