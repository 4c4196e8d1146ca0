package connection

import (
	"context"
	"errors"
	"sync"
)

// DialShared is for a Dialer that reaches its target by way of another, such as
// a bastion or a container's host. Called with the context that a [Pool] gave to
// Dial, it returns a lease on one connection for all Dialers with d's settings,
// which ends with its last lease. Otherwise, or if d's settings cannot be
// compared, it is d.Dial. The caller closes the result.
func DialShared(ctx context.Context, d Dialer) (Connection, error) {
	s, ok := ctx.Value(sharingKey{}).(*sharing)
	key := KeyOf(d)
	if !ok || !distinct(key) {
		return d.Dial(ctx)
	}
	for range 3 {
		layer, err := s.layers.get(ctx, key, func(ctx context.Context) (*shared, error) {
			conn, err := d.Dial(ctx)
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

// distinct reports whether key tells its Dialer from all that lead elsewhere.
// A key that is an array of keys is as distinct as its parts.
func distinct(key any) bool {
	switch key := key.(type) {
	case dialerKey:
		return key.kind == nil || key.settings != nil && distinct(key.settings)
	case [2]any:
		return distinct(key[0]) && distinct(key[1])
	}
	return true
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
