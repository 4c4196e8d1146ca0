package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/drover/drover/internal/shell"
)

// A Pool keeps one login for each host and its Dialer's settings, and lends it
// to any number of tasks. The zero value is ready for use. A Pool is safe for
// concurrent use and can outlive a run; set its fields before the first Bind.
type Pool struct {
	// MaxDials is the most logins that may be under way at once. Zero means 64.
	MaxDials int

	mu      sync.Mutex
	hosts   map[string]*cache[*login]
	dials   chan struct{}
	closed  bool
	resets  sync.WaitGroup
	sharing sharing
}

var (
	errPoolClosed = errors.New("the connection pool is closed")
	errReset      = shell.NotStarted(errors.New("the connection was closed"))
)

// Bind returns a lease on t without dialling. The lease is also a [Wrapper] and
// a [Keeper]. A login that has died while idle is replaced unnoticed; a command
// that may have started is never sent again.
func (p *Pool) Bind(t Target) Binding { return &binding{pool: p, target: t} }

// Close ends every login and the commands still running on them, and waits for
// that. Later uses of the Pool fail. Closing twice is harmless.
func (p *Pool) Close() error {
	p.mu.Lock()
	hosts := p.hosts
	p.hosts, p.closed = nil, true
	p.mu.Unlock()
	errs := make(chan error, len(hosts))
	for _, logins := range hosts {
		go func() { errs <- logins.close(errPoolClosed) }()
	}
	var all error
	for range hosts {
		all = errors.Join(all, <-errs)
	}
	p.resets.Wait()
	return errors.Join(all, p.sharing.layers.close(errPoolClosed))
}

// logins returns the logins of one host.
func (p *Pool) logins(host string) (*cache[*login], error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closed:
		return nil, errPoolClosed
	case p.MaxDials < 0:
		return nil, fmt.Errorf("the connection pool's MaxDials is %d; it cannot be negative", p.MaxDials)
	case p.hosts == nil:
		p.hosts, p.dials = map[string]*cache[*login]{}, make(chan struct{}, cmp.Or(p.MaxDials, 64))
	}
	if p.hosts[host] == nil {
		p.hosts[host] = new(cache[*login])
	}
	return p.hosts[host], nil
}

// login returns t's login, dialling if there is none.
func (p *Pool) login(ctx context.Context, t Target) (*login, error) {
	if t.Dialer == nil {
		return nil, fmt.Errorf("host %q has no dialer", t.Host)
	}
	logins, err := p.logins(t.Host)
	if err != nil {
		return nil, err
	}
	key := KeyOf(t.Dialer)
	return logins.get(ctx, key, func(ctx context.Context) (*login, error) {
		conn, err := p.dial(ctx, t.Dialer)
		if err != nil {
			return nil, dialError{err}
		}
		l := &login{conn: conn}
		l.discard = func() { logins.discard(key, func(other *login) bool { return other == l }) }
		return l, nil
	})
}

func (p *Pool) dial(ctx context.Context, d Dialer) (Connection, error) {
	select {
	case p.dials <- struct{}{}:
		defer func() { <-p.dials }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	conn, err := d.Dial(context.WithValue(ctx, sharingKey{}, &p.sharing))
	if conn == nil && err == nil {
		err = fmt.Errorf("%T returned no connection", d)
	}
	return conn, err
}

// dialError is a failed login, which is not worth trying again at once.
type dialError struct{ error }

func (e dialError) Unwrap() []error { return []error{e.error, ErrUnreachable} }

// reset closes every login of host.
func (p *Pool) reset(ctx context.Context, host string) error {
	done := make(chan struct{})
	p.mu.Lock()
	logins := p.hosts[host]
	if logins != nil {
		delete(p.hosts, host)
		// The login is gone whatever its Close says.
		p.resets.Go(func() { _ = logins.close(errReset); close(done) })
	} else {
		close(done)
	}
	p.mu.Unlock()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A login is a dialled connection and what is kept on it.
type login struct {
	conn    Connection
	discard func() // takes it out of the Pool and closes it
	users   cache[*user]
	helpers cache[io.Closer]
}

// A user is a login's connection as a become user. Its address is its identity.
type user struct{ Connection }

// becomeKey is a Become that can be compared.
type becomeKey struct{ user, method, password, exe, flags string }

func keyOfBecome(b *Become) becomeKey {
	if b == nil {
		return becomeKey{}
	}
	key := becomeKey{user: cmp.Or(b.User, "root"), method: cmp.Or(b.Method, "sudo"), password: b.Password, exe: b.Exe}
	for _, flag := range b.Flags {
		key.flags += flag + "\x00"
	}
	return key
}

// as returns the connection on which commands run as b.
func (l *login) as(ctx context.Context, b *Become) (Connection, error) {
	conn := l.conn
	if b != nil {
		u, err := l.users.get(ctx, keyOfBecome(b), func(ctx context.Context) (*user, error) {
			conn, err := Escalate(ctx, l.conn, *b)
			return &user{conn}, shell.Refused(err)
		})
		if err != nil {
			return nil, err
		}
		conn = u.Connection
	}
	if shells := shellsOf(conn); shells != nil {
		return conn, shells.Err()
	}
	return conn, nil
}

// check discards l if err shows that its link is lost, and not just one shell.
func (l *login) check(err error) {
	if !errors.Is(err, ErrUnreachable) {
		return
	}
	if dead, known := failed(l.conn); dead || !known {
		l.discard()
	}
}

func (l *login) Close() error {
	_ = l.helpers.close(errReset) // Theirs is not the login's failure.
	if _, ours := failed(l.conn); ours {
		// Hanging up first means that nothing waits for a link that may be silent.
		err := l.conn.Close()
		return errors.Join(err, l.users.close(errReset))
	}
	return errors.Join(l.users.close(errReset), l.conn.Close())
}
