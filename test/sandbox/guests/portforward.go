package guests

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// servePortForwards starts the one kubelet endpoint that KubeadmControlPlane uses, and returns its port.
// That controller reaches etcd and reads the API server's certificate through their static pods.
// targets gives the address that stands for each component.
func (c *cluster) servePortForwards(targets map[string]string) (int32, error) {
	config, err := servingTLS(c.ca)
	if err != nil {
		return 0, err
	}
	listener, err := listenOnLoopback()
	if err != nil {
		return 0, err
	}
	server := serve(tls.NewListener(listener, config), func(w http.ResponseWriter, r *http.Request) {
		for component, address := range targets {
			nodeName, found := strings.CutPrefix(r.URL.Path, "/portForward/kube-system/"+component+"-")
			if found && c.kubelets.isPoweredOn(nodeName) {
				forwardStreams(w, r, address)
				return
			}
		}
		http.Error(w, "simulated kubelets only forward ports to etcd and kube-apiserver, on a running node", http.StatusServiceUnavailable)
	})
	context.AfterFunc(c.ctx, func() { _ = server.Close() })
	return int32(netip.MustParseAddrPort(listener.Addr().String()).Port()), nil
}

func forwardStreams(w http.ResponseWriter, r *http.Request, address string) {
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return // Handshake has answered.
	}
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
				forward(stream, address)
			} else {
				_ = stream.Close()
			}
		}()
		return nil
	})
	if conn != nil {
		<-conn.CloseChan()
		_ = conn.Close()
	}
}
