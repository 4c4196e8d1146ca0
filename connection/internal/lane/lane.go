// Package lane keeps a Pool from starting more ssh programs at once than a bastion admits.
// A stock sshd drops connections at random while ten have yet to log in.
package lane

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const width = 8

// A Lane holds the logins that are under way.
type Lane struct {
	places   chan struct{}
	lastFull atomic.Pointer[time.Time]
}

// New returns an empty Lane.
func New() *Lane { return &Lane{places: make(chan struct{}, width)} }

type key struct{}

// With returns a context whose logins share l.
func With(ctx context.Context, l *Lane) context.Context { return context.WithValue(ctx, key{}, l) }

// Enter waits for a place in ctx's Lane, if it has one. The place is given up by leave, which
// may be called any number of times, or after hold, so that hosts that are down do not fill the Lane.
func Enter(ctx context.Context, hold time.Duration) (leave func(), _ error) {
	l, ok := ctx.Value(key{}).(*Lane)
	if !ok {
		return func() {}, nil
	}
	select {
	case l.places <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if len(l.places) == width {
		l.lastFull.Store(new(time.Now()))
	}
	free := sync.OnceFunc(func() { <-l.places })
	timer := time.AfterFunc(hold, free)
	return func() {
		timer.Stop()
		free()
	}, nil
}

// Crowded reports whether ctx has a Lane that has been full within the last half minute.
func Crowded(ctx context.Context) bool {
	l, ok := ctx.Value(key{}).(*Lane)
	if !ok {
		return false
	}
	last := l.lastFull.Load()
	return last != nil && time.Since(*last) < 30*time.Second
}
