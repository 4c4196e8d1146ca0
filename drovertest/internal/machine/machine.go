// Package machine is a Linux system in memory. A [Session] has the abilities through which the
// built-in actions manage accounts, packages, services and settings, so those run unchanged.
//
// Whatever a real system keeps in files is kept in files here too: accounts in /etc/passwd, the
// units that start at boot in links, crontabs in the spool. So an action that edits
// such a file agrees with one that uses an ability. The programs' messages are those of Debian 12.
package machine

import (
	"context"
	"fmt"
	"sync"

	"github.com/drover/drover/drovertest/internal/history"
	"github.com/drover/drover/drovertest/internal/memfs"
	"github.com/drover/drover/internal/run/ability"
)

// A Family is a kind of system, named as in the fact os_family.
type Family string

// The families.
const (
	Debian Family = "Debian" // Debian 12
	RedHat Family = "RedHat" // Rocky Linux 9
)

// forFamily returns the value that fits a family.
func forFamily[T any](family Family, debian, redHat T) T {
	if family == RedHat {
		return redHat
	}
	return debian
}

// A Machine is one system. Its methods are safe for concurrent use.
type Machine struct {
	Files *memfs.FS
	// Name is the one that it was made with, whatever it calls itself since.
	Name string

	family Family
	// image has the files that it started with, and is shared.
	image *memfs.FS
	log   *history.Log

	// mu makes each call of an ability one step. Files has a lock of its own.
	mu       sync.Mutex
	packages packageState
	// units has those that were loaded since the boot, by manager and name.
	units map[unitKey]*unitRun
	boots int
}

// New returns a machine that has just booted, and that adds each change to log.
func New(name string, family Family, log *history.Log) (*Machine, error) {
	m := &Machine{Files: memfs.New(), Name: name, family: family, log: log}
	t := m.turn(context.Background(), memfs.Root())
	defer t.end()
	t.quiet = true
	if err := t.installImage(); err != nil {
		return nil, err
	}
	return m, t.boot()
}

// A Session is one user's login.
type Session struct {
	Machine *Machine
	// Login is who logged in, and User who that has become.
	Login, User string
	// Live returns an error if the link is lost.
	Live func(context.Context) error
}

var _ interface {
	ability.Accounts
	ability.BootSource
	ability.Crontabs
	ability.Hostnames
	ability.KernelParameters
	ability.OwnerSource
	ability.Packages
	ability.Services
} = Session{}

// A turn is one user's hold on the machine, during which no other ability is called.
type turn struct {
	*Machine
	ctx  context.Context
	user memfs.User
	// root has the files as the system's own programs do. What they write is not logged.
	root memfs.View
	// quiet keeps everything out of the log.
	quiet bool
}

// turn must be followed by end.
func (m *Machine) turn(ctx context.Context, user memfs.User) *turn {
	m.mu.Lock()
	return &turn{Machine: m, ctx: ctx, user: user, root: m.Files.AsRoot()}
}

// inspect is a turn of the test's own.
func (m *Machine) inspect() *turn { return m.turn(context.Background(), memfs.Root()) }

func (t *turn) end() { t.mu.Unlock() }

// begin returns the session's turn, unless the link or the account is gone.
func (s Session) begin(ctx context.Context) (*turn, error) {
	if err := s.Live(ctx); err != nil {
		return nil, err
	}
	user, err := s.Machine.Identify(s.User, s.Login)
	if err != nil {
		return nil, err
	}
	return s.Machine.turn(ctx, user), nil
}

// own returns the files as the user has them.
func (t *turn) own() memfs.View { return memfs.View{FS: t.Files, User: t.user} }

// text returns a file's content, which is empty if it cannot be read.
func (t *turn) text(name string) string {
	text, _ := t.root.ReadFile(name)
	return text
}

func (t *turn) record(verb, name string) {
	if !t.quiet {
		t.log.Add(t.ctx, verb, name)
	}
}

// reject returns the failure of a program that wrote a line to standard error.
func reject(status int, format string, args ...any) error {
	return &ability.Rejection{Status: status, Stderr: fmt.Sprintf(format, args...) + "\n"}
}
