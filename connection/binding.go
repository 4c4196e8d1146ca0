package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/safety/lifetime"
)

// binding is a Pool's Binding.
type binding struct {
	pool   *Pool
	target *Target // a pointer, so that printing a binding shows no secret

	// The Pool's mutex guards these.
	ended   bool
	logins  []*login // that it holds: the latest, and earlier ones that it may still be using
	lent    bool     // it has handed out a connection or a helper, whose use it cannot see
	helpers []*helper
	wants   *login         // the latest that it has asked for, under MaxLogins
	task    *lifetime.Task // among whose leases the Pool lists it, while it wants any
	since   time.Time      // when it was listed
}

var errLeaseEnded = errors.New("the connection is no longer lent to this task")

// use calls f with the target's connection, and once more, with a new login if
// need be, when f certainly started nothing.
func (b *binding) use(ctx context.Context, f func(*login, *Become, Connection) error) error {
	return b.pool.retryForDescriptors(ctx, func() error {
		err := b.try(ctx, f)
		if _, dialled := errors.AsType[dialError](err); !dialled && errors.Is(err, ErrNotStarted) {
			return b.try(ctx, f)
		}
		return err
	})
}

func (b *binding) try(ctx context.Context, f func(*login, *Become, Connection) error) error {
	if b.hasEnded() {
		return errLeaseEnded
	}
	if b.target.Dialer == nil {
		return fmt.Errorf("host %q has no dialer", b.target.Host)
	}
	key := KeyOf(b.target.Dialer)
	become := b.target.Become
	var err error
	// Secrets come before the dial, whose failure would make the host unreachable.
	if holdsSecret(key) || become != nil && become.PasswordSecret != nil {
		ctx = b.withSecrets(ctx)
		key, err = revealKey(ctx, key)
		if err == nil {
			become, err = become.revealed(ctx)
		}
		if err != nil {
			return cmp.Or(ctx.Err(), shell.Refused(err))
		}
	}
	l, err := b.pool.acquire(ctx, b, key)
	if err != nil {
		return err
	}
	defer b.pool.release(l)
	b.hold(l)
	conn, err := l.as(ctx, become)
	if err == nil {
		err = f(l, become, conn)
	}
	l.check(err)
	return err
}

func (b *binding) hasEnded() bool {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	return b.ended
}

// hold keeps l open between the lease's calls.
func (b *binding) hold(l *login) {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	if b.ended || slices.Contains(b.logins, l) {
		return
	}
	if !b.lent {
		b.dropLocked()
	}
	l.holds++
	b.logins = append(b.logins, l)
}

// lend notes that the lease hands out a connection, and with it h unless that is nil.
func (b *binding) lend(h *helper) {
	b.pool.mu.Lock()
	b.lent = true
	keep := h != nil && !b.ended && !slices.Contains(b.helpers, h)
	if keep {
		b.helpers = append(b.helpers, h)
	}
	b.pool.mu.Unlock()
	if h != nil && !keep {
		h.done()
	}
}

func (b *binding) dropLocked() {
	for _, l := range b.logins {
		b.pool.dropLocked(l)
	}
	b.logins = nil
}

// letGo gives up all that the lease holds, and with end, the lease itself.
func (b *binding) letGo(end bool) {
	b.pool.mu.Lock()
	b.ended = b.ended || end
	b.lent = false
	b.pool.unwantLocked(b)
	b.dropLocked()
	helpers := b.helpers
	b.helpers = nil
	b.pool.mu.Unlock()
	for _, h := range helpers {
		h.done()
	}
}

func (b *binding) Exec(ctx context.Context, cmd *Cmd) (exit Exit, err error) {
	err = b.use(ctx, func(_ *login, _ *Become, conn Connection) (err error) {
		exit, err = conn.Exec(ctx, cmd)
		return err
	})
	return exit, err
}

func (b *binding) Unwrap(ctx context.Context) (inner Connection, err error) {
	err = b.use(ctx, func(_ *login, _ *Become, conn Connection) error {
		b.lend(nil)
		inner = conn
		return nil
	})
	return inner, err
}

func (b *binding) Keep(ctx context.Context, key any, open func(context.Context, Connection) (io.Closer, error)) (kept io.Closer, err error) {
	if key != nil && !reflect.ValueOf(key).Comparable() {
		return nil, fmt.Errorf("a helper's key must be comparable, and %T is not", key)
	}
	err = b.use(ctx, func(l *login, become *Become, conn Connection) error {
		h, err := l.helper(ctx, pair{keyOfBecome(become), key}, conn, open)
		if err != nil {
			return err
		}
		b.lend(h)
		kept = h.Closer
		return nil
	})
	return kept, err
}

func (b *binding) Reset(ctx context.Context) error {
	b.letGo(false)
	// Two Dialers that differ, as in their user, may well reach one machine.
	return b.pool.Evict(ctx, b.target.Host)
}

func (b *binding) Close() error {
	b.letGo(true)
	b.closeSecrets()
	return nil
}

// borrowed is a connection that its holder may use but does not own.
type borrowed struct {
	conn    Connection
	check   func(error) // tells the owner how a command ended
	release func()
}

func (b *borrowed) Exec(ctx context.Context, cmd *Cmd) (Exit, error) {
	exit, err := b.conn.Exec(ctx, cmd)
	b.check(err)
	return exit, err
}

func (b *borrowed) Unwrap(context.Context) (Connection, error) { return b.conn, nil }

func (b *borrowed) Shells() *shell.Client { return shell.Of(b.conn) }

func (b *borrowed) Close() error {
	b.release()
	return nil
}
