package connection

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/drover/drover/connection/internal/lane"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/internal/safety/secret"
)

// A Pool keeps one login for each host and its Dialer's settings, and lends it
// to any number of tasks.
//
// It closes a login that no lease holds after MaxIdleTime, or once it is replaced: by
// other credentials that have worked for the same SSH account, or by four newer logins of any
// kind under its host's name. It does neither while a run that has used it lasts. To stay
// within MaxLogins or the process's file descriptors, it closes any that no lease holds.
// The next use logs in again.
//
// The zero value is ready for use. A Pool is safe for concurrent use and can
// outlive a run; set its fields before the first Bind.
type Pool struct {
	// MaxDials is the most logins that may be under way at once. Zero means 64.
	MaxDials int
	// MaxIdleTime is how long a login is kept after its last lease, and the last run
	// that used it, have ended. Zero means five minutes, and a negative value for ever.
	MaxIdleTime time.Duration
	// MaxLogins is the most logins to have open, not counting the bastions and
	// containers' hosts that they share. Zero means no limit. A lease that needs one more
	// takes the place of an idle login, or waits in turn until there is one or its
	// context ends. A run's task that holds one login and needs another may go
	// over the limit, so that it never waits for itself for good. Outside a run, close
	// one lease before you use the next, or leave room for both.
	MaxLogins int

	// A login is current while new uses get it, and idle while it is current and
	// nobody holds it. An idle login is spare unless a run claims it. A reset retires
	// it: it is no longer current, and ends with its last hold. An ended login is gone
	// once its connection has closed. It has a place from before its dial until then.
	// A draining login is retired to make room, but still serves the tasks that hold it.
	// mu guards these fields, and the holds of every login and lease.
	mu      sync.Mutex
	current map[string]map[any]*login // by host, then by KeyOf
	idle    map[*login]struct{}
	all     map[*login]struct{}        // that are not gone
	calls   int                        // of leases, under way
	kept    map[*shell.Helper]struct{} // one for each command of a helper of the library's
	closed  bool
	spare   map[*login]struct{}
	claims  map[*lifetime.Run]map[*login]struct{}
	placed  int                        // how many logins have a place
	closing int                        // how many of those have ended
	secrets map[*binding]*secret.Store // of leases outside a run
	totals  PoolStats

	// These serve MaxLogins, and mu guards them too.
	leases     map[*lifetime.Task][]*binding // under nil, those outside a run
	queue      list.List                     // of the logins that wait for a place, the urgent ones first
	watcher    *time.Timer                   // runs while any does
	lastPlaced time.Time
	forced     int // how many of the places beyond MaxLogins were given to end a stall
	draining   map[*login]struct{}

	timers  sync.WaitGroup // the watcher, and those of spare logins
	dials   chan struct{}
	lane    *lane.Lane
	sharing sharing
}

var (
	errPoolClosed = errors.New("the connection pool is closed")
	errClosed     = shell.NotStarted(errors.New("the connection was closed"))
)

// Bind returns a lease on t without dialling. The lease is also a [Wrapper] and
// a [Keeper]. A login that has died while idle is replaced unnoticed; a command
// that may have started is never sent again.
//
// From its first use until its Close, a lease keeps its login open.
func (p *Pool) Bind(t Target) Binding { return &binding{pool: p, target: &t} }

// Close ends every login and the commands still running on them, and waits for
// that. Later uses of the Pool fail. Closing twice is harmless.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.closed = true
	all := slices.Collect(maps.Keys(p.all))
	stores := slices.Collect(maps.Values(p.secrets))
	var live []*login
	for _, l := range all {
		if !l.ended {
			live = append(live, l)
			p.endLocked(l)
		}
	}
	p.mu.Unlock()

	for _, l := range all {
		<-l.gone
	}
	p.timers.Wait()
	for _, store := range stores {
		store.Close()
	}
	var errs []error
	for _, l := range live {
		errs = append(errs, l.closeErr)
	}
	return errors.Join(append(errs, p.sharing.layers.close(errPoolClosed))...)
}

// acquire returns the login of b's target, dialling if there is none. The caller releases it.
func (p *Pool) acquire(ctx context.Context, b *binding, key any) (*login, error) {
	l, wasIdle, err := p.join(ctx, b, key)
	if err != nil {
		return nil, err
	}
	if wasIdle {
		p.spareDescriptors(ctx) // The task may start more shells on it.
		return l, nil
	}
	select {
	case <-l.ready:
		err = l.dialErr
	case <-ctx.Done():
		err = p.gaveUp(ctx, l)
	}
	if err != nil {
		p.release(l)
		return nil, err
	}
	return l, nil
}

// join takes a hold on the current login of b's target, which may still be dialling.
func (p *Pool) join(ctx context.Context, b *binding, key any) (l *login, wasIdle bool, err error) {
	t := b.target
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closed:
		return nil, false, errPoolClosed
	case p.MaxDials < 0:
		return nil, false, fmt.Errorf("the connection pool's MaxDials is %d; it cannot be negative", p.MaxDials)
	case p.MaxLogins < 0:
		return nil, false, fmt.Errorf("the connection pool's MaxLogins is %d; it cannot be negative", p.MaxLogins)
	case p.all == nil:
		p.spare = map[*login]struct{}{}
		p.claims = map[*lifetime.Run]map[*login]struct{}{}
		p.leases = map[*lifetime.Task][]*binding{}
		p.draining = map[*login]struct{}{}
		p.current = map[string]map[any]*login{}
		p.idle = map[*login]struct{}{}
		p.all = map[*login]struct{}{}
		p.kept = map[*shell.Helper]struct{}{}
		p.dials = make(chan struct{}, cmp.Or(p.MaxDials, 64))
		p.lane = lane.New()
	}
	l = cmp.Or(p.drainingLocked(ctx, b, key), p.current[t.Host][key])
	if l == nil {
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		l = p.startLocked(ctx, t, key)
	}
	_, wasIdle = p.idle[l]
	p.wakeLocked(l)
	l.holds++
	l.calls++
	p.calls++
	p.claimLocked(ctx, l)
	p.wantLocked(ctx, b, l)
	return l, wasIdle, nil
}

// startLocked begins a login. Its dial lasts as long as any caller waits for it.
func (p *Pool) startLocked(ctx context.Context, t *Target, key any) *login {
	l := &login{pool: p, host: t.Host, key: key, mayDial: make(chan struct{}), ready: make(chan struct{}), gone: make(chan struct{})}
	ctx, l.cancelDial = context.WithCancel(context.WithoutCancel(ctx))
	if p.current[t.Host] == nil {
		p.current[t.Host] = map[any]*login{}
	}
	p.current[t.Host][key] = l
	p.all[l] = struct{}{}
	p.enqueueLocked(l)
	go func() {
		defer l.cancelDial()
		conn, err := p.dial(ctx, l, t.Dialer)

		p.mu.Lock()
		defer p.mu.Unlock()
		defer close(l.ready)
		if err == nil {
			l.conn = conn
			p.totals.Dials++
			l.number = p.totals.Dials
		}
		switch {
		case l.ended:
			l.dialErr = errClosed
		case err != nil:
			l.dialErr = dialError{err}
			p.totals.FailedDials++
			p.endLocked(l)
		default:
			p.replaceLocked(l)
		}
	}()
	return l
}

func (p *Pool) dial(ctx context.Context, l *login, d Dialer) (Connection, error) {
	select {
	case <-l.mayDial:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case p.dials <- struct{}{}:
		defer func() { <-p.dials }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.spareDescriptors(ctx)
	ctx = lane.With(ctx, p.lane)
	return safeDial(context.WithValue(ctx, sharingKey{}, &p.sharing), d)
}

// safeDial returns a connection or an error, whatever d does.
func safeDial(ctx context.Context, d Dialer) (Connection, error) {
	conn, err := contain.Value(func() (Connection, error) { return d.Dial(ctx) })
	if conn == nil && err == nil {
		err = fmt.Errorf("%T returned no connection", d)
	}
	return conn, err
}

// dialError is a failed login, which is not worth trying again at once.
type dialError struct{ error }

func (e dialError) Unwrap() []error { return []error{e.error, ErrUnreachable, shell.ErrNoLogin} }

// release ends the call that acquired l.
func (p *Pool) release(l *login) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.calls--
	p.calls--
	p.dropLocked(l)
}

// dropLocked gives up one hold on l.
func (p *Pool) dropLocked(l *login) {
	l.holds--
	switch {
	case l.holds > 0:
	case l.retired || l.conn == nil:
		p.endLocked(l)
	default:
		p.idle[l] = struct{}{}
		p.restLocked(l)
		p.admitLocked()
	}
}

// retireLocked keeps l from new uses.
func (p *Pool) retireLocked(l *login) {
	if l.retired {
		return
	}
	l.retired = true
	p.wakeLocked(l)
	delete(p.current[l.host], l.key)
	if len(p.current[l.host]) == 0 {
		delete(p.current, l.host)
	}
}

// endLocked closes l in the background, whoever holds it.
func (p *Pool) endLocked(l *login) {
	if l.ended {
		return
	}
	l.ended = true
	p.retireLocked(l)
	p.dequeueLocked(l)
	delete(p.draining, l)
	if l.placed {
		p.closing++
	}
	for _, run := range l.runs {
		delete(p.claims[run], l)
	}
	l.cancelDial()
	go func() {
		<-l.ready
		if l.conn != nil {
			l.closeErr = l.close()
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.all, l)
		if l.placed {
			p.placed--
			p.closing--
			p.forced = min(p.forced, max(p.placed-p.MaxLogins, 0))
			p.admitLocked()
		}
		close(l.gone)
	}()
}

// Evict retires every login under the inventory name host, whatever its Dialer, so
// that the next use logs in again. It closes those that no lease holds, and waits for
// that; the only error is ctx's. The others close with their last lease, so no
// command is cut short.
func (p *Pool) Evict(ctx context.Context, host string) error {
	var closing []*login
	p.mu.Lock()
	maps.DeleteFunc(p.draining, func(l *login, _ struct{}) bool { return l.host == host })
	for _, l := range p.current[host] {
		p.retireLocked(l)
		if l.holds == 0 {
			p.endLocked(l)
			closing = append(closing, l)
		}
	}
	p.mu.Unlock()

	for _, l := range closing {
		select {
		case <-l.gone: // whatever its Close says
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
