package drovertest

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest/internal/history"
	"github.com/drover/drover/drovertest/internal/machine"
	"github.com/drover/drover/drovertest/internal/memfs"
)

// A Host is a fake target and its own [connection.Dialer]. It answers commands
// from rules, and one that no rule matches fails the test. Files, facts and
// async jobs are kept in memory, so the actions for those need no rules.
//
// One from [NewMachine] also has accounts, packages, services and a network. One from [NewHost] has
// none of those, and enforces no permission: stub the actions that need them with [Stubs].
//
// Set its fields before the first run. For fake time, make it inside the synctest bubble.
// The methods are safe for concurrent use.
type Host struct {
	Name   string
	Groups []string
	Vars   map[string]any
	// Facts is what gathering facts finds, by names such as "os_family".
	// A machine has facts of its own, which these add to or replace.
	Facts map[string]any
	// Login is the account that a machine is entered as, at first "tester". Other hosts do not use it.
	Login string
	// RebootTime is how long a machine cannot be reached when it reboots. Zero means no time at all.
	RebootTime time.Duration

	t     testing.TB
	files *memfs.FS
	log   history.Log
	// machine and network are nil for a host from NewHost.
	machine *machine.Machine
	network *network
	life    context.Context // of its async jobs and its servers
	jobs    sync.WaitGroup
	// advice, if not empty, ends the error for a command with no rule, on a host that the test did not make.
	advice string
	// hints has the lines that have been logged.
	hints sync.Map

	mu         sync.Mutex
	rules      []*armedRule
	calls      []Call
	logins     int
	down       bool
	bootsUntil time.Time
	link       *link
	running    map[string]*runningJob
}

// NewHost returns a host that follows rules and reports mistakes to t. Its jobs end with the test.
func NewHost(t testing.TB, name string, rules ...Rule) *Host {
	life, end := context.WithCancel(context.Background())
	life.Done() // This makes its channel now, and not within a synctest bubble that ends before the test.
	h := &Host{Name: name, t: t, files: memfs.NewLenient(), life: life, running: map[string]*runningJob{}}
	t.Cleanup(func() {
		end()
		h.jobs.Wait()
	})
	h.Add(rules...)
	return h
}

// Logins returns how many dials have succeeded.
func (h *Host) Logins() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.logins
}

// SetReachable takes the host off the network, cutting its connections, or puts it back. Its jobs run on.
func (h *Host) SetReachable(reachable bool) {
	h.mu.Lock()
	h.down = !reachable
	h.mu.Unlock()
	if !reachable {
		h.cut()
	}
}

// isAway reports whether the host is off the network or rebooting. The caller holds mu.
func (h *Host) isAway() bool { return h.down || time.Now().Before(h.bootsUntil) }

// identify returns an account's numbers and home. On a host that is no machine, everybody is root.
func (h *Host) identify(user string) (memfs.User, error) {
	if h.machine == nil {
		return memfs.Root(), nil
	}
	return h.machine.Identify(user, h.Login)
}

// link is the network path that all of a host's current connections share.
type link struct {
	up  context.Context
	cut context.CancelFunc
}

func (h *Host) cut() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.link != nil {
		h.link.cut()
		h.link = nil
	}
}

// Dial implements [connection.Dialer].
func (h *Host) Dial(ctx context.Context) (connection.Connection, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.isAway() {
		return nil, fmt.Errorf("host %s is %w", h.Name, connection.ErrUnreachable)
	}
	if _, err := h.identify(h.Login); err != nil {
		return nil, fmt.Errorf("host %s is %w: %w", h.Name, connection.ErrUnreachable, err)
	}
	h.logins++
	if h.link == nil {
		h.link = &link{}
		h.link.up, h.link.cut = context.WithCancel(context.Background())
	}
	return h.connect(h.link.up, ""), nil
}
