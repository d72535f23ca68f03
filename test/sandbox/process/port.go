package process

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// The range lies below the kernel's ephemeral ports, so no outgoing connection takes a port
// between our choosing it and a child binding it.
const (
	firstPort = 12000
	portCount = 18000
)

var claims = struct {
	sync.Mutex
	byPort map[int]net.PacketConn
}{byPort: map[int]net.PacketConn{}}

// FreePort reserves a TCP port on 127.0.0.1 until ReleasePort or the end of this process.
// The reservation is the UDP port of the same number, so it holds against other sandboxes
// and while the child that uses the port is being restarted.
func FreePort() (int, error) {
	for range 1000 {
		port := firstPort + rand.IntN(portCount)
		claim, err := net.ListenPacket("udp", Address(port))
		if err != nil {
			continue
		}
		listener, err := net.Listen("tcp", Address(port))
		if err != nil {
			_ = claim.Close()
			continue
		}
		_ = listener.Close()
		claims.Lock()
		claims.byPort[port] = claim
		claims.Unlock()
		return port, nil
	}
	return 0, errors.New("found no free port on 127.0.0.1")
}

// FreePorts reserves a port for each of ports.
func FreePorts(ports ...*int) error {
	for _, port := range ports {
		var err error
		if *port, err = FreePort(); err != nil {
			return err
		}
	}
	return nil
}

// ReleasePort ends a reservation.
func ReleasePort(port int) {
	claims.Lock()
	defer claims.Unlock()
	if claim, ok := claims.byPort[port]; ok {
		_ = claim.Close()
		delete(claims.byPort, port)
	}
}

// Address is 127.0.0.1:port.
func Address(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
