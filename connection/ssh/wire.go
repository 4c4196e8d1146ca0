package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const maxOpening = 256

// A wire is the network connection under a login. It learns of a failure before
// any channel does, so a command that fails can always tell why.
type wire struct {
	net.Conn // nil under a client that the caller owns
	life     context.Context
	end      context.CancelCauseFunc
	reads    atomic.Int64
	// inSession is set once the server has opened a session. Until then OpenSSH holds a small
	// packet back while another is unacknowledged, and the kernel would delay that by 40 ms.
	inSession atomic.Bool

	mu    sync.Mutex
	first []byte // the start of what the server sent
}

func newWire(c net.Conn) *wire {
	w := &wire{Conn: c}
	w.life, w.end = context.WithCancelCause(context.Background())
	return w
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if w.reads.Add(1) <= maxOpening {
		w.mu.Lock()
		w.first = append(w.first, p[:min(n, maxOpening-len(w.first))]...)
		w.mu.Unlock()
	}
	if err != nil {
		w.note(err)
	} else if !w.inSession.Load() {
		acknowledge(w.Conn)
	}
	return n, err
}

func (w *wire) Write(p []byte) (int, error) {
	n, err := w.Conn.Write(p)
	if err != nil {
		w.note(err)
	}
	return n, err
}

func (w *wire) opening() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return string(w.first)
}

// identified reports whether the server has said which it is, or else more than a refusal would.
func (w *wire) identified() bool {
	opening := w.opening()
	return strings.Contains(opening, "SSH-") || len(opening) == maxOpening
}

func (w *wire) note(err error) {
	if errors.Is(err, io.EOF) {
		err = errors.New("the server closed the connection")
	}
	w.end(err)
}

// fail records why the login is over, and hangs up.
func (w *wire) fail(err error) {
	if w.note(err); w.Conn != nil {
		w.Conn.Close()
	}
}

func (w *wire) err() error { return context.Cause(w.life) }

// keepAlive probes a quiet link, and fails it after too many misses. Any byte
// from the server counts as an answer, so a slow transfer is never mistaken for silence.
func (c *conn) keepAlive(interval time.Duration, maxMisses int) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var probing atomic.Bool
	for seen, misses := c.wire.reads.Load(), 0; ; {
		select {
		case <-ticker.C:
		case <-c.wire.life.Done():
			return
		}
		if reads := c.wire.reads.Load(); reads != seen {
			seen, misses = reads, 0
			continue
		}
		if misses++; misses > max(maxMisses, 1) {
			c.wire.fail(fmt.Errorf("the server has not answered for %v", time.Duration(misses)*interval))
			return
		}
		if !probing.Swap(true) {
			c.work.Go(func() {
				defer probing.Store(false)
				_, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) // The wire sees the answer.
			})
		}
	}
}
