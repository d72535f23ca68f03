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
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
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
	kinds   map[string]*kind
	routes  map[string]route

	// mu guards the fields below, and every resource and operation.
	mu sync.Mutex
	store
	behaviours map[string]Behaviour
	operations map[string]*operation
	// working counts the operations that no fault holds, and the pending calls to guests.
	working      int
	lanes        map[string]chan struct{}
	faults       []*activeFault
	requests     []*Request
	buckets      map[string]*rate.Limiter
	serialLogs   map[string]string
	lastPublicIP netip.Addr
}

// Start serves an empty Azure on a free loopback port.
func Start(options Options) (*Simulator, error) {
	options.OperationTime = cmp.Or(options.OperationTime, 10*time.Millisecond)
	options.PageSize = cmp.Or(options.PageSize, 50)
	if options.Guests == nil {
		options.Guests = InertGuests{}
	}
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
		URL:          "https://" + listener.Addr().String(),
		CAPEM:        caPEM,
		AdminToken:   rand.Text(),
		options:      options,
		mux:          http.NewServeMux(),
		client:       &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}},
		ctx:          ctx,
		cancel:       cancel,
		store:        newStore(),
		behaviours:   map[string]Behaviour{},
		operations:   map[string]*operation{},
		lanes:        map[string]chan struct{}{},
		buckets:      map[string]*rate.Limiter{},
		serialLogs:   map[string]string{},
		lastPublicIP: randomLoopbackRange(),
	}
	s.entra = newDirectory(s.URL)
	s.addRoutes()
	s.addControlEndpoints()
	s.entra.addEndpoints(s.mux)
	s.mux.HandleFunc("GET /metadata/endpoints", s.serveEndpoints)
	s.mux.HandleFunc("GET /blobs/{name}", s.serveSerialLog)
	s.server = &http.Server{
		Handler:           http.HandlerFunc(s.serve),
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

// Admin calls ARM with the admin token. The path needs no api-version, and body is JSON or empty.
func (s *Simulator) Admin(ctx context.Context, method, path, body string) (status int, response []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if query := request.URL.Query(); !query.Has("api-version") {
		query.Set("api-version", "2025-02-01")
		request.URL.RawQuery = query.Encode()
	}
	request.Header.Set("Authorization", "Bearer "+s.AdminToken)
	answer, err := s.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = answer.Body.Close() }()
	response, err = io.ReadAll(answer.Body)
	return answer.StatusCode, response, err
}

// serve keeps ARM away from the mux, which matches letter case and redirects doubled slashes.
func (s *Simulator) serve(w http.ResponseWriter, r *http.Request) {
	switch {
	case !strings.HasPrefix(strings.ToLower(strings.TrimLeft(r.URL.Path, "/")), "subscriptions/"):
		s.mux.ServeHTTP(w, r)
	case s.options.Intercept != nil:
		s.options.Intercept(w, r, http.HandlerFunc(s.serveARM))
	default:
		s.serveARM(w, r)
	}
}
