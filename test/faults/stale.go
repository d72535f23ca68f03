package main

import (
	"bytes"
	"hash/crc32"
	"net/http"
	"path"
	"time"
)

// watchDelay is 0.5 to 3 seconds. Kinds differ in it, so caches also disagree. One order alone hides faults: a
// set that hears of its own writes after those to its machines never acts on a stale list of them.
func (e effect) watchDelay(resource string) time.Duration {
	const steps = 6
	step := crc32.ChecksumIEEE([]byte(resource)) % steps
	if e == staleReversed {
		step = steps - 1 - step
	}
	return time.Duration(1+step) * 500 * time.Millisecond
}

// serveLate delays the events of a watch.
func (e effect) serveLate(w http.ResponseWriter, r *http.Request, next http.Handler) {
	delay := e.watchDelay(path.Base(r.URL.Path))
	late := &lateWriter{ResponseWriter: w, chunks: make(chan chunk, 4096)}
	delivered := make(chan struct{})
	go func() {
		defer close(delivered)
		for chunk := range late.chunks {
			time.Sleep(time.Until(chunk.written.Add(delay)))
			// A client that has gone ends the watch through its context.
			_, _ = w.Write(chunk.data)
			_ = http.NewResponseController(w).Flush()
		}
	}()
	defer func() {
		close(late.chunks)
		<-delivered
	}()
	next.ServeHTTP(late, r)
}

type chunk struct {
	data    []byte
	written time.Time
}

// lateWriter sends the header at once, and queues the body.
type lateWriter struct {
	http.ResponseWriter
	chunks chan chunk
}

func (l *lateWriter) WriteHeader(status int) {
	l.ResponseWriter.WriteHeader(status)
	_ = http.NewResponseController(l.ResponseWriter).Flush()
}

func (l *lateWriter) Write(data []byte) (int, error) {
	l.chunks <- chunk{bytes.Clone(data), time.Now()}
	return len(data), nil
}
