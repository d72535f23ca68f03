package process

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

const (
	probeInterval = 200 * time.Millisecond
	probeTimeout  = 20 * time.Second
)

// Probe returns nil when the thing it looks at is ready.
type Probe func(context.Context) error

// Poll calls probe until it passes or ctx ends. The error includes the last refusal.
func Poll(ctx context.Context, probe Probe) error {
	var last error
	for {
		attempt, cancel := context.WithTimeout(ctx, probeTimeout)
		err := probe(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), last)
		case <-time.After(probeInterval):
		}
	}
}

// HTTPOK passes when a GET of url answers 200.
func HTTPOK(client *http.Client, url string) Probe {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
		}
		return nil
	}
}

// Listening passes when address accepts a TCP connection.
func Listening(address string) Probe {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
