package drovertest

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest/internal/memfs"
)

// Rule says how a [Host] answers a command.
type Rule struct {
	// Command is matched against the whole of [Call.Line]. A * stands for any text.
	Command string
	// Times is how many commands the rule answers before it is used up. Zero means all.
	Times int

	// Delay is how long the command takes.
	Delay          time.Duration
	Stdout, Stderr string
	// Code is the exit status.
	Code int
	// Disconnect cuts the link instead of answering.
	Disconnect bool
	// Run, if not nil, is called after Delay, perhaps concurrently. It gives the exit
	// status in place of Code, and what it writes comes before Stdout and Stderr.
	Run func(ctx context.Context, call Call, stdout, stderr io.Writer) int
}

// Call is a command that a [Host] was asked to run.
type Call struct {
	// Line is a shell's script, or else the program and its arguments with spaces between.
	Line string
	Argv []string
	Dir  string
	Env  map[string]string
	// Stdin is all of the command's input.
	Stdin string
	// User is the become user, or empty.
	User string
}

// A Host is a fake target and its own [connection.Dialer]. It answers commands
// from rules, and one that no rule matches fails the test. Files, facts and
// async jobs are kept in memory, so the actions for those need no rules; stub
// the ones for packages, services and accounts with [Stubs].
//
// Make one with [NewHost], and set its fields before the first run. The methods are safe for concurrent use.
type Host struct {
	Name   string
	Groups []string
	Vars   map[string]any
	// Facts is what gathering facts finds, by names such as "os_family".
	Facts map[string]any

	t     testing.TB
	files memfs.FS
	life  context.Context // of its async jobs
	jobs  sync.WaitGroup
	// advice, if not empty, ends the error for a command with no rule, on a host that the test did not make.
	advice string

	mu      sync.Mutex
	rules   []*armedRule
	calls   []Call
	logins  int
	down    bool
	link    *link
	running map[string]*runningJob
}

type armedRule struct {
	Rule
	pattern *regexp.Regexp
	used    int
}

// NewHost returns a host that follows rules and reports mistakes to t. Its jobs end with the test.
func NewHost(t testing.TB, name string, rules ...Rule) *Host {
	life, end := context.WithCancel(context.Background())
	h := &Host{Name: name, t: t, life: life, running: map[string]*runningJob{}}
	t.Cleanup(func() {
		end()
		h.jobs.Wait()
	})
	h.Add(rules...)
	return h
}

// Add appends rules. The first that matches, and is not used up, answers a command.
func (h *Host) Add(rules ...Rule) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, rule := range rules {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(rule.Command, "\ufffd")), `\*`, ".*")
		h.rules = append(h.rules, &armedRule{Rule: rule, pattern: regexp.MustCompile("(?s)^" + pattern + "$")})
	}
}

// answer records a call and returns its rule.
func (h *Host) answer(ctx context.Context, call Call) (Rule, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls = append(h.calls, call)
	for _, rule := range h.rules {
		if (rule.Times == 0 || rule.used < rule.Times) && rule.pattern.MatchString(call.Line) {
			rule.used++
			return rule.Rule, nil
		}
	}
	err := fmt.Errorf("drovertest: host %s has no rule for the command %.300q", h.Name, call.Line)
	if task, ok := pprof.Label(ctx, "task"); ok {
		err = fmt.Errorf("drovertest: add a rule to host %s, or stub the task %q: it ran %.300q", h.Name, task, call.Line)
	}
	if h.advice != "" {
		err = fmt.Errorf("%w. %s", err, h.advice)
	}
	h.t.Error(err)
	return Rule{}, err
}

// Calls returns the commands so far, in order.
func (h *Host) Calls() []Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.calls)
}

// Commands returns the Line of each of [Host.Calls].
func (h *Host) Commands() []string {
	var lines []string
	for _, call := range h.Calls() {
		lines = append(lines, call.Line)
	}
	return lines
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
	if h.down {
		return nil, fmt.Errorf("host %s is %w", h.Name, connection.ErrUnreachable)
	}
	h.logins++
	if h.link == nil {
		h.link = &link{}
		h.link.up, h.link.cut = context.WithCancel(context.Background())
	}
	return newFakeConn(h.link.up, h, ""), nil
}

// WriteFile puts a file on the host, making the folders above it.
func (h *Host) WriteFile(name, content string, perm fs.FileMode) {
	h.t.Helper()
	if err := h.files.WriteFile(name, []byte(content), perm); err != nil {
		h.t.Errorf("drovertest: host %s: %v", h.Name, err)
	}
}

// ReadFile returns a file's content, and whether there is such a file. For more,
// dial the host and use package remote.
func (h *Host) ReadFile(name string) (content string, ok bool) {
	data, err := h.files.ReadFile(name)
	return string(data), err == nil
}
