package executor

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/run/batch"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/scope"
)

// taskConn is an item's Request.Conn. It stands for one lease, which an interceptor's
// call may swap for another, so that a connection which wraps it follows too.
type taskConn struct {
	current atomic.Pointer[lease]
	used    atomic.Bool
	journal *replay.Work // which may be nil
	seat    *batch.Seat  // likewise
}

// aheadConn is a taskConn that does not wait for its item's turn.
type aheadConn struct{ task *taskConn }

// lease adds an environment to a binding that it takes only when first used, so that
// a task on the controller never looks at connection settings.
//
// It is unused, bound or closed unused. once guards the step out of the first, after
// which binding and err do not change.
type lease struct {
	open func() (connection.Binding, error)
	env  map[string]string

	once    sync.Once
	binding connection.Binding
	err     error
}

// firstLease returns the lease that holds unless an interceptor swaps it.
func (w *work) firstLease(env map[string]string) *lease {
	if w.task.Check != On && w.seat == nil {
		return w.newLease(env)
	}
	// A prediction tells of the way too, and a batch compares it. It must not be evaluated again for that.
	return &lease{env: env, open: func() (connection.Binding, error) {
		w.findWay()
		if w.way.err != nil {
			return nil, w.way.err
		}
		return w.leaseOn(scope.Way{Target: w.way.target}, env).open()
	}}
}

// newLease returns the lease of the item's own keywords.
func (r *item) newLease(env map[string]string) *lease {
	return &lease{env: env, open: func() (connection.Binding, error) {
		become := r.become()
		// The engine's Bind evaluates it, but a wrapper's would take a pending template for root.
		if r.scope.Task().Wrapped {
			var err error
			become, err = r.evalBecome()
			if err != nil {
				return nil, err
			}
		}
		return r.job.Bind(r.target(), r.vars(), become)
	}}
}

// leaseOn returns a lease on a target that is worked out already.
func (r *item) leaseOn(way scope.Way, env map[string]string) *lease {
	return &lease{env: env, open: func() (connection.Binding, error) {
		return r.job.Bind(way.Target.Host, action.Vars(r.scope.Reaching(way).Handle()), way.Target.Become)
	}}
}

// become returns the task's Become field, unless it runs as the login.
func (r *item) become() *connection.Become {
	if r.task.AsLogin {
		return nil
	}
	return r.task.Become
}

// evalBecome returns who the task's keywords say to become, or nil for the login.
func (r *item) evalBecome() (*connection.Become, error) {
	become, err := r.source.EvalBecome(r.scope, r.become())
	route := r.scope.Task().Route
	if err == nil || route == nil {
		return become, err
	}
	// The keywords do not matter to a host whose variables turn become off.
	target, err := route(r.target(), r.scope, r.become())
	return target.Become, err
}

func (l *lease) bind() (connection.Binding, error) {
	l.once.Do(func() {
		binding, err := l.open()
		l.binding = binding
		l.err = shell.Refused(err)
	})
	return l.binding, l.err
}

func (l *lease) close() error {
	// A lease that was never used must not be bound afterwards.
	l.once.Do(func() { l.err = context.Canceled })
	if l.binding == nil {
		return nil
	}
	return l.binding.Close()
}

// use makes c stand for l until the function that it returns is called, which closes l.
func (c *taskConn) use(l *lease) (restore func()) {
	earlier := c.current.Swap(l)
	return func() {
		c.current.Store(earlier)
		_ = l.close() // The result is known, and the login stays with the pool.
	}
}

// Seat implements batch.Holder.
func (c *taskConn) Seat() *batch.Seat {
	c.used.Store(true)
	return c.seat
}

func (c *taskConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	if err := c.seat.Await(); err != nil {
		return connection.Exit{}, err
	}
	return aheadConn{c}.Exec(ctx, cmd)
}

func (a aheadConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	c := a.task
	c.used.Store(true)
	l := c.current.Load()
	binding, err := l.bind()
	if err != nil {
		return connection.Exit{}, err
	}
	if len(l.env) > 0 {
		own := *cmd
		own.Env = script.WithTask(cmd.Env, l.env)
		cmd = &own
	}
	exit, err := binding.Exec(ctx, cmd)
	c.journal.Sent(err)
	return exit, err
}

func (c *taskConn) Unwrap(ctx context.Context) (connection.Connection, error) {
	if err := c.seat.Await(); err != nil {
		return nil, err
	}
	return aheadConn{c}.Unwrap(ctx)
}

func (a aheadConn) Unwrap(context.Context) (connection.Connection, error) {
	a.task.used.Store(true)
	return a.task.current.Load().bind()
}

func (aheadConn) Close() error { return nil } // The item closes its lease.

func (c *taskConn) Reset(ctx context.Context) error {
	if err := c.seat.Await(); err != nil {
		return err
	}
	binding, err := c.current.Load().bind()
	if err != nil {
		return err
	}
	return binding.Reset(ctx)
}

func (c *taskConn) Close() error { return c.current.Load().close() }
