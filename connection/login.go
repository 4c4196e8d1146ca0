package connection

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"time"

	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/safety/lifetime"
)

// A login is a Pool's connection to a host, and what is kept on it.
type login struct {
	pool       *Pool
	host       string
	key        any
	cancelDial context.CancelFunc

	mayDial chan struct{} // closed once it has a place
	ready   chan struct{} // closed once conn and dialErr are final
	conn    Connection
	dialErr error

	gone     chan struct{} // closed once closeErr is final
	closeErr error

	// The Pool explains these, and its mutex guards them.
	holds   int // one for each call under way, and one for each lease that has used it
	calls   int // the holds that are calls
	retired bool
	ended   bool

	placed       bool
	waiting      *list.Element // in the Pool's queue
	waitingSince time.Time
	urgent       bool // a task that holds another login wants it

	number   int64           // its rank among the Pool's successful dials
	runs     []*lifetime.Run // that claim it
	timer    *time.Timer     // ends it while it is spare
	replaced bool            // newer credentials have worked; it ends rather than go spare
	replaces []any           // the keys of the logins that it, or one that it replaced, has replaced
	returned bool            // its key is one that had been replaced

	passwords map[becomeKey]int // how many have worked for each become user; the Pool's mutex guards it

	users   cache[Connection]
	helpers cache[*helper]
}

// becomeKey is a Become that can be compared.
type becomeKey struct{ user, method, password, exe, flags, dir string }

func keyOfBecome(b *Become) becomeKey {
	if b == nil {
		return becomeKey{}
	}
	key := becomeKey{user: cmp.Or(b.User, "root"), method: cmp.Or(b.Method, "sudo"), password: b.Password, exe: b.Exe, dir: b.Dir}
	for _, flag := range b.Flags {
		key.flags += flag + "\x00"
	}
	return key
}

// as returns the connection on which commands run as b.
func (l *login) as(ctx context.Context, b *Become) (Connection, error) {
	conn := l.conn
	if b != nil {
		var err error
		conn, err = l.users.get(ctx, keyOfBecome(b), func(ctx context.Context) (Connection, error) {
			conn, err := Escalate(ctx, l.conn, *b)
			if err == nil {
				l.countPassword(b)
			}
			return conn, shell.Refused(err)
		})
		if err != nil {
			return nil, err
		}
	}
	if shells := shell.Of(conn); shells != nil {
		return conn, shells.Err()
	}
	return conn, nil
}

// countPassword notes that one more password has worked for b's user. Each has shells and
// helpers of its own, which last as long as l, so after a few rotations l is replaced.
func (l *login) countPassword(b *Become) {
	account := keyOfBecome(b)
	account.password = ""
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	if l.passwords == nil {
		l.passwords = map[becomeKey]int{}
	}
	l.passwords[account]++
	if l.passwords[account] > maxPasswords {
		l.replaced = true
	}
}

// check ends l if err shows that its link is lost, and not just one shell.
func (l *login) check(err error) {
	if !errors.Is(err, ErrUnreachable) {
		return
	}
	if dead, known := failed(l.conn); dead || !known {
		l.pool.mu.Lock()
		defer l.pool.mu.Unlock()
		l.pool.endLocked(l)
	}
}

func (l *login) close() error {
	_ = l.helpers.close(errClosed) // Theirs is not the login's failure.
	if _, ours := failed(l.conn); ours {
		// Hanging up first means that nothing waits for a link that may be silent.
		err := safeClose(l.conn)
		return errors.Join(err, l.users.close(errClosed))
	}
	return errors.Join(l.users.close(errClosed), safeClose(l.conn))
}
