package connection

import (
	"context"
	"errors"
	"sync"
)

// DialShared is for a Dialer that reaches its target by way of another, such as
// a bastion or a container's host. Called with the context that a [Pool] gave to
// Dial, it returns a lease on one connection for all Dialers with d's settings,
// which ends with its last lease. Otherwise it is d.Dial. The caller closes the result.
func DialShared(ctx context.Context, d Dialer) (Connection, error) {
	s, ok := ctx.Value(sharingKey{}).(*sharing)
	if !ok {
		return d.Dial(ctx)
	}
	key, err := revealKey(ctx, KeyOf(d))
	if err != nil {
		return nil, err
	}
	for range 3 {
		layer, err := s.layers.get(ctx, key, func(ctx context.Context) (*shared, error) {
			conn, err := safeDial(ctx, d)
			return &shared{Connection: conn}, err
		})
		if err != nil {
			return nil, err
		}
		if lease := s.lend(key, layer); lease != nil {
			return lease, nil
		}
	}
	return d.Dial(ctx)
}

type sharingKey struct{}

// sharing holds the connections that a Pool's logins have in common.
type sharing struct {
	layers cache[*shared]
	mu     sync.Mutex // guards the fields of every shared
}

type shared struct {
	Connection
	leases int
	ended  bool
}

// lend returns a lease on layer, or nil if it is of no further use.
func (s *sharing) lend(key any, layer *shared) Connection {
	endLocked := func() {
		layer.ended = true
		s.layers.discard(key, func(other *shared) bool { return other == layer })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if dead, _ := failed(layer.Connection); dead || layer.ended {
		endLocked()
		return nil
	}
	layer.leases++
	return &borrowed{
		conn: layer.Connection,
		check: func(err error) {
			if _, known := failed(layer.Connection); !known && errors.Is(err, ErrUnreachable) {
				s.mu.Lock()
				defer s.mu.Unlock()
				endLocked()
			}
		},
		release: sync.OnceFunc(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if layer.leases--; layer.leases == 0 {
				endLocked()
			}
		}),
	}
}
