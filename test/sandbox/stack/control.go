package stack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"k8s.io/client-go/rest"
)

// serveControl lets other processes stop and start Capstan, and read its diagnostics without a token.
// The URL holds a secret, so that only those who can read DIR/env can use it.
func (s *Sandbox) serveControl(ctx context.Context) error {
	diagnostics, err := url.Parse(s.Capstan.DiagnosticsURL())
	if err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(diagnostics)
	if proxy.Transport, err = rest.TransportFor(s.Cluster.Config); err != nil {
		return err
	}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}

	// A start goes on when its caller gives up, since others rely on the manager too.
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.onClose(cancel)
	reply := func(w http.ResponseWriter, err error) {
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", proxy)
	mux.Handle("GET /debug/pprof/", proxy)
	mux.HandleFunc("GET /manager", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, json.NewEncoder(w).Encode(s.Capstan.Status()))
	})
	mux.HandleFunc("POST /stop-manager", func(http.ResponseWriter, *http.Request) { s.Capstan.Stop() })
	mux.HandleFunc("POST /start-manager", func(w http.ResponseWriter, _ *http.Request) { reply(w, s.Capstan.Start(life)) })
	mux.HandleFunc("POST /reinstall", func(w http.ResponseWriter, _ *http.Request) { reply(w, s.Reinstall(life)) })
	mux.HandleFunc("POST /restart-manager", func(w http.ResponseWriter, r *http.Request) {
		reply(w, s.Capstan.Restart(life, r.URL.Query().Get("kubeconfig")))
	})

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	prefix := "/" + rand.Text()
	server := &http.Server{Handler: http.StripPrefix(prefix, mux), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	s.onClose(func() { _ = server.Close() })

	s.Env["SANDBOX_URL"] = "http://" + listener.Addr().String() + prefix
	s.Env["MANAGER_METRICS_URL"] = s.Env["SANDBOX_URL"] + "/metrics"
	s.Env["MANAGER_DIAGNOSTICS_URL"] = s.Capstan.DiagnosticsURL()
	s.Env["MANAGER_KUBECONFIG"] = s.Capstan.Kubeconfig()
	return nil
}
