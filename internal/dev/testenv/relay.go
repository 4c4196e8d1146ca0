package testenv

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A Relay forwards connections on loopback, and can delay, cut or silence them.
// Its methods are safe for concurrent use.
type Relay struct {
	// Port is where it listens, on 127.0.0.1.
	Port int

	target   string
	listener net.Listener
	delay    atomic.Int64
	silent   atomic.Bool
	trips    atomic.Int64
	work     sync.WaitGroup

	mu     sync.Mutex
	epoch  context.Context // of the connections since the last cut
	cut    context.CancelFunc
	closed bool
}

// StartRelay starts a relay to target, a host:port. The caller closes it.
func StartRelay(target string) (*Relay, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &Relay{Port: l.Addr().(*net.TCPAddr).Port, target: target, listener: l}
	r.epoch, r.cut = context.WithCancel(context.Background())
	r.work.Go(r.accept)
	return r, nil
}

// SetRoundTrip delays data by half of d in each direction, without limiting its rate.
func (r *Relay) SetRoundTrip(d time.Duration) { r.delay.Store(int64(d / 2)) }

// SetSilent makes the relay lose all data while connections stay open, or stops
// that. A connection that has lost data is of no further use.
func (r *Relay) SetSilent(silent bool) { r.silent.Store(silent) }

// RoundTrips returns how often a server has answered data that its client sent
// after seeing the previous answer, over all connections. Writes that do not
// wait for an answer share a round trip, provided the delay outlasts the gaps between them.
func (r *Relay) RoundTrips() int { return int(r.trips.Load()) }

// Cut closes every connection. The relay goes on listening.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cut(); !r.closed {
		r.epoch, r.cut = context.WithCancel(context.Background())
	}
}

// Close stops the relay and waits for it.
func (r *Relay) Close() error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.listener.Close()
	r.Cut()
	r.work.Wait()
	return nil
}

func (r *Relay) accept() {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		r.mu.Lock()
		ctx := r.epoch
		r.mu.Unlock()
		r.work.Go(func() { r.join(ctx, client) })
	}
}

// A side is one end of a relayed connection.
type side struct {
	net.Conn
	seen atomic.Int64 // the round trip of the latest data delivered to it
}

func (r *Relay) join(ctx context.Context, c net.Conn) {
	defer c.Close()
	s, err := new(net.Dialer).DialContext(ctx, "tcp", r.target)
	if err != nil {
		return
	}
	defer s.Close()
	ctx, end := context.WithCancel(ctx)
	defer end()
	client, server := &side{Conn: c}, &side{Conn: s}
	r.work.Go(func() { r.carry(ctx, client, server, true); end() })
	r.work.Go(func() { r.carry(ctx, server, client, false); end() })
	<-ctx.Done()
}

type parcel struct {
	data []byte
	due  time.Time
	trip int64
}

// carry delivers what from sends, each piece when it is due.
func (r *Relay) carry(ctx context.Context, from, to *side, outbound bool) {
	parcels := make(chan parcel, 1024)
	r.work.Go(func() { r.collect(ctx, from, parcels, outbound) })
	for p := range parcels {
		if wait := time.Until(p.due); wait > 0 {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return
			}
		}
		if before := to.seen.Swap(p.trip); !outbound {
			r.trips.Add(p.trip - before)
		}
		if _, err := to.Write(p.data); err != nil {
			return
		}
	}
}

func (r *Relay) collect(ctx context.Context, from *side, parcels chan<- parcel, outbound bool) {
	defer close(parcels)
	buf := make([]byte, 64<<10)
	for {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		if r.silent.Load() {
			continue
		}
		p := parcel{bytes.Clone(buf[:n]), time.Now().Add(time.Duration(r.delay.Load())), from.seen.Load()}
		if outbound {
			p.trip++
		}
		select {
		case parcels <- p:
		case <-ctx.Done():
			return
		}
	}
}
