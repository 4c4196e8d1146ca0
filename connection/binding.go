package connection

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync/atomic"

	"github.com/drover/drover/internal/shell"
)

// binding is a Pool's Binding.
type binding struct {
	pool   *Pool
	target Target
	ended  atomic.Bool
}

var errLeaseEnded = errors.New("the connection is no longer lent to this task")

// use calls f with the target's connection, and once more, with a new login if
// need be, when f certainly started nothing.
func (b *binding) use(ctx context.Context, f func(*login, Connection) error) error {
	if b.ended.Load() {
		return errLeaseEnded
	}
	err := b.try(ctx, f)
	if _, dialled := errors.AsType[dialError](err); !dialled && errors.Is(err, ErrNotStarted) {
		return b.try(ctx, f)
	}
	return err
}

func (b *binding) try(ctx context.Context, f func(*login, Connection) error) error {
	l, err := b.pool.login(ctx, b.target)
	if err != nil {
		return err
	}
	conn, err := l.as(ctx, b.target.Become)
	if err == nil {
		err = f(l, conn)
	}
	l.check(err)
	return err
}

func (b *binding) Exec(ctx context.Context, cmd *Cmd) (exit Exit, err error) {
	err = b.use(ctx, func(_ *login, conn Connection) (err error) {
		exit, err = conn.Exec(ctx, cmd)
		return err
	})
	return exit, err
}

func (b *binding) Unwrap(ctx context.Context) (inner Connection, err error) {
	err = b.use(ctx, func(_ *login, conn Connection) error {
		inner = conn
		return nil
	})
	return inner, err
}

func (b *binding) Keep(ctx context.Context, key any, open func(context.Context, Connection) (io.Closer, error)) (helper io.Closer, err error) {
	if key != nil && !reflect.ValueOf(key).Comparable() {
		return nil, fmt.Errorf("a helper's key must be comparable, and %T is not", key)
	}
	err = b.use(ctx, func(l *login, conn Connection) (err error) {
		helper, err = l.helpers.get(ctx, [2]any{keyOfBecome(b.target.Become), key}, func(ctx context.Context) (io.Closer, error) {
			helper, err := open(ctx, &borrowed{conn: conn, check: l.check, release: func() {}})
			if helper == nil && err == nil {
				err = errors.New("open returned no helper")
			}
			return helper, err
		})
		return err
	})
	return helper, err
}

func (b *binding) Reset(ctx context.Context) error { return b.pool.reset(ctx, b.target.Host) }

func (b *binding) Close() error {
	b.ended.Store(true)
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

func (b *borrowed) Shells() *shell.Client { return shellsOf(b.conn) }

func (b *borrowed) Close() error {
	b.release()
	return nil
}
