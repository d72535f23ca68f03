//go:build linux

// Package netns runs a program in a network namespace of its own, where it may use any address.
// Nothing leaves the namespace except through the connections that a Spec lists.
package netns

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// specVariable passes the Spec to the copy of this executable that runs inside the namespace.
const specVariable = "CAPSTAN_NETNS_SPEC"

// Spec describes a program and its view of the network.
type Spec struct {
	Path      string
	Args, Env []string
	LogFile   string
	// Hostname is this machine's if it is empty.
	Hostname string
	// Serves is the address, inside, that Namespace.Dial reaches, if any.
	Serves string
	// Reaches maps an IPv4 address and port, inside, to how it is reached from outside.
	Reaches map[string]func() (net.Conn, error) `json:"-"`
}

// layout is what the inside needs to know. Unix sockets in Dir carry connections across.
type layout struct {
	Spec
	Dir       string
	Addresses []string
}

func (l layout) socket(address string) string { return filepath.Join(l.Dir, address) }

// Namespace is a running program.
type Namespace struct {
	layout    layout
	command   *exec.Cmd
	listeners []net.Listener
}

// Start runs the program. The calling executable must call Enter before it does anything else.
func Start(spec Spec) (*Namespace, error) {
	dir, err := os.MkdirTemp("", "netns")
	if err != nil {
		return nil, err
	}
	n := &Namespace{layout: layout{Spec: spec, Dir: dir}}
	if err := n.start(); err != nil {
		n.Stop()
		return nil, err
	}
	return n, nil
}

func (n *Namespace) start() error {
	for address, dial := range n.layout.Reaches {
		listener, err := net.Listen("unix", n.layout.socket(address))
		if err != nil {
			return err
		}
		n.listeners, n.layout.Addresses = append(n.listeners, listener), append(n.layout.Addresses, address)
		go relay(listener, dial)
	}
	encoded, err := json.Marshal(n.layout)
	if err != nil {
		return err
	}
	log, err := os.Create(n.layout.LogFile)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	command := exec.Command("/proc/self/exe")
	command.Env, command.Stdout, command.Stderr = []string{specVariable + "=" + string(encoded)}, log, log
	command.SysProcAttr = &syscall.SysProcAttr{
		// The program ends with the first process of its PID namespace, and that ends with us.
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	// Its standard input closes when this process ends, however it ends.
	if _, err := command.StdinPipe(); err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return fmt.Errorf("making a network namespace, which needs unprivileged user namespaces: %w", err)
	}
	n.command = command
	return nil
}

// Dial connects to the address that the program serves.
func (n *Namespace) Dial() (net.Conn, error) {
	return net.Dial("unix", n.layout.socket(n.layout.Serves))
}

// Stop ends the program and removes the namespace.
func (n *Namespace) Stop() {
	if n.command != nil {
		_ = n.command.Process.Kill()
		_ = n.command.Wait()
	}
	for _, listener := range n.listeners {
		_ = listener.Close()
	}
	_ = os.RemoveAll(n.layout.Dir)
}

func relay(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			go splice(client, dial)
		}
	}
}

func splice(client net.Conn, dial func() (net.Conn, error)) {
	defer func() { _ = client.Close() }()
	server, err := dial()
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
