//go:build linux

package netns

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// Enter returns at once, unless Start began this process. Then it runs the program and exits.
func Enter() {
	encoded, inside := os.LookupEnv(specVariable)
	if !inside {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	fmt.Fprintln(os.Stderr, "The network namespace has ended:", run(encoded))
	os.Exit(1)
}

func run(encoded string) error {
	var l layout
	if err := json.Unmarshal([]byte(encoded), &l); err != nil {
		return err
	}
	if err := configureLoopback(l.Addresses); err != nil {
		return fmt.Errorf("configuring the loopback interface: %w", err)
	}
	if l.Hostname != "" {
		if err := unix.Sethostname([]byte(l.Hostname)); err != nil {
			return err
		}
	}
	for _, address := range l.Addresses {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		go relay(listener, func() (net.Conn, error) { return net.Dial("unix", l.socket(address)) })
	}
	if l.Serves != "" {
		listener, err := net.Listen("unix", l.socket(l.Serves))
		if err != nil {
			return err
		}
		go relay(listener, func() (net.Conn, error) { return net.Dial("tcp", l.Serves) })
	}

	program := exec.Command(l.Path, l.Args...)
	program.Env, program.Stdout, program.Stderr = l.Env, os.Stdout, os.Stderr
	return program.Run()
}

// configureLoopback brings the namespace's only interface up, and gives it each address as an alias.
func configureLoopback(addresses []string) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		return err
	}
	for i, address := range addresses {
		parsed, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		if parsed.Addr().IsLoopback() {
			continue
		}
		if request, err = unix.NewIfreq(fmt.Sprintf("lo:%d", i)); err != nil {
			return err
		}
		if err := request.SetInet4Addr(parsed.Addr().AsSlice()); err != nil {
			return err
		}
		if err := unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request); err != nil {
			return err
		}
	}
	return nil
}
