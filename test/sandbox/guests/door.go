package guests

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
)

// door is the network between an API server and its clients: a load balancer that can be cut off.
type door struct {
	backend string

	mu        sync.Mutex
	serving   bool
	cut       bool
	closed    bool
	listeners map[string]net.Listener
	conns     map[net.Conn]bool
}

func newDoor(backend string) *door {
	return &door{backend: backend, listeners: map[string]net.Listener{}, conns: map[net.Conn]bool{}}
}

// listen forwards a loopback address, and returns it with its port filled in.
func (d *door) listen(address string) (string, error) {
	if !isLoopback(address) {
		return "", fmt.Errorf("%s is not a loopback address", address)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed || d.listeners[address] != nil {
		return address, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", err
	}
	d.listeners[listener.Addr().String()] = listener
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go d.admit(conn)
		}
	}()
	return listener.Addr().String(), nil
}

// listenOnly makes addresses the only ones that are forwarded.
func (d *door) listenOnly(addresses []string) error {
	var errs []error
	for _, address := range addresses {
		_, err := d.listen(address)
		errs = append(errs, err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for address, listener := range d.listeners {
		if !slices.Contains(addresses, address) {
			errs = append(errs, listener.Close())
			delete(d.listeners, address)
		}
	}
	return errors.Join(errs...)
}

// admit joins conn to the API server, if the door is open, and closes it in the end.
func (d *door) admit(conn net.Conn) {
	d.mu.Lock()
	if !d.isOpen() {
		d.mu.Unlock()
		_ = conn.Close()
		return
	}
	d.conns[conn] = true
	d.mu.Unlock()

	forward(conn, d.backend)

	d.mu.Lock()
	delete(d.conns, conn)
	d.mu.Unlock()
}

func (d *door) isOpen() bool { return d.serving && !d.cut && !d.closed }

func (d *door) setServing(serving bool) { d.change(func() { d.serving = serving }) }

func (d *door) setCut(cut bool) { d.change(func() { d.cut = cut }) }

func (d *door) close() {
	d.change(func() { d.closed = true })
	_ = d.listenOnly(nil)
}

// change also ends established connections, or watches would outlive an outage.
func (d *door) change(set func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	set()
	if !d.isOpen() {
		for conn := range d.conns {
			_ = conn.Close()
		}
	}
}

// forward copies between client and address until either ends, and closes client.
func forward(client io.ReadWriteCloser, address string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func isLoopback(address string) bool {
	parsed, err := netip.ParseAddrPort(address)
	return err == nil && parsed.Addr().IsLoopback()
}
