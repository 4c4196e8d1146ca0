package connection

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/drover/drover/internal/posix/shell"
)

// A helper is what a [Keeper] keeps. It is a [shell.Helper]: if a command of its own
// holds a session that someone else needs, it is closed once no lease is using it.
type helper struct {
	io.Closer
	discard func() // takes it out of its login and closes it

	mu     sync.Mutex
	leases int
	lent   bool // until then, the lease that opened it is still to come
	wanted bool // its session is
	ended  bool
}

// helper returns the helper under key, opening it on conn if there is none. The caller calls its done.
func (l *login) helper(ctx context.Context, key any, conn Connection, open func(context.Context, Connection) (io.Closer, error)) (*helper, error) {
	for {
		h, err := l.helpers.get(ctx, key, func(ctx context.Context) (_ *helper, err error) {
			h := new(helper)
			h.discard = func() { l.helpers.discard(key, func(other *helper) bool { return other == h }) }
			h.Closer, err = open(ctx, &helperConn{borrowed{conn: conn, check: l.check, release: func() {}}, l.pool, h})
			if h.Closer == nil && err == nil {
				err = errors.New("open returned no helper")
			}
			return h, err
		})
		if err != nil || h.use() {
			return h, err
		}
	}
}

// use counts one more lease, unless it is too late.
func (h *helper) use() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.leases++
	h.lent = true
	return !h.ended
}

func (h *helper) done() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.leases--
	h.settleLocked()
}

func (h *helper) Idle() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lent && h.leases == 0
}

func (h *helper) Yield() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.wanted = true
	h.settleLocked()
}

func (h *helper) settleLocked() {
	if h.wanted && h.lent && h.leases == 0 {
		h.ended = true
		h.discard()
	}
}

// helperConn is the connection that a helper works through.
type helperConn struct {
	borrowed
	pool   *Pool
	helper *helper
}

func (c *helperConn) Exec(ctx context.Context, cmd *Cmd) (exit Exit, err error) {
	own := shell.HelperOf(ctx) // A helper of the library's knows better when it is idle.
	if own == nil {
		ctx = shell.WithHelper(ctx, c.helper)
	}
	err = c.pool.retryForDescriptors(ctx, func() (err error) {
		if own != nil {
			defer c.pool.watch(own)()
		}
		exit, err = c.borrowed.Exec(ctx, cmd)
		return err
	})
	return exit, err
}
