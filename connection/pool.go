package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/drover/drover/connection/internal/lane"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/safety/contain"
)

// A Pool keeps one login for each host and its Dialer's settings, and lends it
// to any number of tasks. When the process runs short of file descriptors, it
// closes logins that no lease is using.
//
// The zero value is ready for use. A Pool is safe for concurrent use and can
// outlive a run; set its fields before the first Bind.
type Pool struct {
	// MaxDials is the most logins that may be under way at once. Zero means 64.
	MaxDials int

	// A login is current while new uses get it, and idle while it is current and
	// nobody holds it. A reset retires it: it is no longer current, and ends with
	// its last hold. An ended login is gone once its connection has closed.
	// mu guards these fields, and the holds of every login and lease.
	mu      sync.Mutex
	current map[string]map[any]*login // by host, then by KeyOf
	idle    map[*login]struct{}
	all     map[*login]struct{}        // that are not gone
	calls   int                        // of leases, under way
	kept    map[*shell.Helper]struct{} // one for each command of a helper of the library's
	closed  bool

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
	var errs []error
	for _, l := range live {
		errs = append(errs, l.closeErr)
	}
	return errors.Join(append(errs, p.sharing.layers.close(errPoolClosed))...)
}

// acquire returns t's login, dialling if there is none. The caller releases it.
func (p *Pool) acquire(ctx context.Context, t *Target) (*login, error) {
	if t.Dialer == nil {
		return nil, fmt.Errorf("host %q has no dialer", t.Host)
	}
	l, wasIdle, err := p.join(ctx, t, KeyOf(t.Dialer))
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
		err = ctx.Err()
	}
	if err != nil {
		p.release(l)
		return nil, err
	}
	return l, nil
}

// join takes a hold on t's current login, which may still be dialling.
func (p *Pool) join(ctx context.Context, t *Target, key any) (l *login, wasIdle bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closed:
		return nil, false, errPoolClosed
	case p.MaxDials < 0:
		return nil, false, fmt.Errorf("the connection pool's MaxDials is %d; it cannot be negative", p.MaxDials)
	case p.all == nil:
		p.current = map[string]map[any]*login{}
		p.idle = map[*login]struct{}{}
		p.all = map[*login]struct{}{}
		p.kept = map[*shell.Helper]struct{}{}
		p.dials = make(chan struct{}, cmp.Or(p.MaxDials, 64))
		p.lane = lane.New()
	}
	l = p.current[t.Host][key]
	if l == nil {
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		l = p.startLocked(ctx, t, key)
	}
	_, wasIdle = p.idle[l]
	delete(p.idle, l)
	l.holds++
	p.calls++
	return l, wasIdle, nil
}

// startLocked begins a login. Its dial lasts as long as any caller waits for it.
func (p *Pool) startLocked(ctx context.Context, t *Target, key any) *login {
	l := &login{pool: p, host: t.Host, key: key, ready: make(chan struct{}), gone: make(chan struct{})}
	ctx, l.cancelDial = context.WithCancel(context.WithoutCancel(ctx))
	if p.current[t.Host] == nil {
		p.current[t.Host] = map[any]*login{}
	}
	p.current[t.Host][key] = l
	p.all[l] = struct{}{}
	go func() {
		defer l.cancelDial()
		conn, err := p.dial(ctx, t.Dialer)

		p.mu.Lock()
		defer p.mu.Unlock()
		defer close(l.ready)
		if err == nil {
			l.conn = conn
		}
		if l.ended {
			l.dialErr = errClosed
		} else if err != nil {
			l.dialErr = dialError{err}
			p.endLocked(l)
		}
	}()
	return l
}

func (p *Pool) dial(ctx context.Context, d Dialer) (Connection, error) {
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

func (e dialError) Unwrap() []error { return []error{e.error, ErrUnreachable} }

// release ends the call that acquired l.
func (p *Pool) release(l *login) {
	p.mu.Lock()
	defer p.mu.Unlock()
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
	}
}

// retireLocked keeps l from new uses.
func (p *Pool) retireLocked(l *login) {
	if l.retired {
		return
	}
	l.retired = true
	delete(p.idle, l)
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
	l.cancelDial()
	go func() {
		<-l.ready
		if l.conn != nil {
			l.closeErr = l.close()
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.all, l)
		close(l.gone)
	}()
}

// reset retires every login of host, since two Dialers that differ, as in their
// user, may well reach one machine. It waits for those that nobody holds to close.
func (p *Pool) reset(ctx context.Context, host string) error {
	var closing []*login
	p.mu.Lock()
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
