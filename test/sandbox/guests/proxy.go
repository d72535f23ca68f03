package guests

import (
	"fmt"
	"io"
	"net/http"
)

// tunnel answers CONNECT for the private addresses and DNS names of simulated clusters.
// It never dials or resolves the name that it is given.
func (g *Guests) tunnel(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		http.Error(w, "the sandbox's proxy only tunnels HTTPS to simulated clusters", http.StatusMethodNotAllowed)
		return
	}
	matches := g.clustersAt(r.Host)
	if len(matches) == 0 {
		http.Error(w, "no simulated cluster answers at "+r.Host, http.StatusForbidden)
		return
	}
	if len(matches) > 1 {
		err := fmt.Errorf("%d simulated clusters answer at %s; give each its own private address or DNS name", len(matches), r.Host)
		g.options.Log.Error(err, "Refused a tunnel")
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	// A failed write shows up in admit, which closes the connection.
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n")
	matches[0].door.admit(conn)
}

func (g *Guests) clustersAt(address string) []*cluster {
	g.mu.Lock()
	defer g.mu.Unlock()
	var matches []*cluster
	for _, c := range g.clusters {
		if c.answersAt(address) {
			matches = append(matches, c)
		}
	}
	return matches
}
