package drovertest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/connection"
)

// contractPatience bounds every wait of the contract. It is no measure of speed.
const contractPatience = 60 * time.Second

// TestDialer checks d's connections against the contract of
// [connection.Connection], one subtest for each rule. The target needs a POSIX
// shell and the tools that BusyBox has. The rules dial several times, run in
// parallel, and write only to temporary directories, which they remove.
func TestDialer(t *testing.T, d connection.Dialer) {
	t.Helper()
	var all sync.WaitGroup
	turns := make(chan struct{}, 6) // The rules mostly wait, so more of them than of processors can run.
	for _, rule := range contractRules() {
		turns <- struct{}{}
		all.Go(func() {
			defer func() { <-turns }()
			t.Run(rule.name, func(t *testing.T) { rule.check(newSubject(t, d)) })
		})
	}
	all.Wait()
}

// A subject is one connection under test.
type subject struct {
	*testing.T
	ctx    context.Context
	dialer connection.Dialer
	conn   connection.Connection
	dir    string // on the target
}

func newSubject(t *testing.T, d connection.Dialer) *subject {
	ctx, cancel := context.WithTimeout(context.Background(), contractPatience)
	t.Cleanup(cancel)
	s := &subject{T: t, ctx: ctx, dialer: d}
	s.redial()
	t.Cleanup(func() {
		if s.dir != "" {
			s.exec(connection.Cmd{Argv: []string{"rm", "-rf", s.dir}})
		}
		if err := s.conn.Close(); err != nil {
			t.Errorf("Close: %v", err)
		}
	})
	return s
}

// redial replaces the connection. Its context ends at once, as it must bound only the dial.
func (s *subject) redial() {
	s.Helper()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	conn, err := s.dialer.Dial(ctx)
	if err != nil {
		s.Fatalf("Dial: %v", err)
	}
	s.conn = conn
}

// An execution is how a command went.
type execution struct {
	code           int
	stdout, stderr string
}

func (s *subject) exec(cmd connection.Cmd) execution {
	s.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	exit, err := s.conn.Exec(s.ctx, &cmd)
	if err != nil {
		s.Fatalf("Exec %.200q: %v", cmd.Argv, err)
	}
	return execution{exit.Code, stdout.String(), stderr.String()}
}

func (s *subject) expect(cmd connection.Cmd, want execution) {
	s.Helper()
	if got := s.exec(cmd); got != want {
		s.Errorf("Exec %.200q:\n got status %d, %d bytes of stdout %.200q, stderr %.200q\nwant status %d, %d bytes of stdout %.200q, stderr %.200q",
			cmd.Argv, got.code, len(got.stdout), got.stdout, got.stderr, want.code, len(want.stdout), want.stdout, want.stderr)
	}
}

func shellCmd(script string, args ...string) connection.Cmd {
	return connection.Cmd{Argv: append([]string{"/bin/sh", "-c", script}, args...)}
}

func (s *subject) tempDir() string {
	s.Helper()
	made := s.exec(shellCmd(`d=$(mktemp -d) && cd "$d" && pwd -P`))
	s.dir = strings.TrimSpace(made.stdout)
	if made.code != 0 {
		s.Fatalf("mktemp -d: %s", made.stderr)
	}
	return s.dir
}

// alive reports whether a process runs. One that has ended, but that nobody has waited for, does not.
func (s *subject) alive(pid string) bool {
	s.Helper()
	return s.exec(shellCmd(`kill -0 $1 && ! grep -q ') Z ' /proc/$1/stat`, "sh", pid)).code == 0
}

func (s *subject) awaitDeath(pids string) {
	s.Helper()
	for pid := range strings.FieldsSeq(pids) {
		for deadline := time.Now().Add(contractPatience / 3); s.alive(pid); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				s.exec(shellCmd("kill -KILL " + pids))
				s.Fatalf("process %s of [%s] is still running", pid, pids)
			}
		}
	}
}

// start runs cmd in the background, and returns its first line of output and a way to wait for it.
func (s *subject) start(ctx context.Context, cmd connection.Cmd) (line string, wait func() error) {
	s.Helper()
	first := &lineCatcher{line: make(chan string, 1)}
	cmd.Stdout = first
	done := make(chan error, 1)
	go func(conn connection.Connection) {
		_, err := conn.Exec(ctx, &cmd)
		done <- err
	}(s.conn)
	select {
	case line = <-first.line:
	case err := <-done:
		s.Fatalf("Exec %q returned %v before its first line arrived", cmd.Argv, err)
	}
	return line, func() error { return <-done }
}

// A lineCatcher hands over the first line written to it.
type lineCatcher struct {
	text string
	line chan string
}

func (l *lineCatcher) Write(p []byte) (int, error) {
	if !strings.Contains(l.text, "\n") {
		l.text += string(p)
		if line, _, ok := strings.Cut(l.text, "\n"); ok {
			l.line <- line
		}
	}
	return len(p), nil
}

func randomText(n int) string {
	b := make([]byte, n)
	rand.Read(b)
	return string(b)
}

// unsized hides a reader's length, so that it is streamed.
func unsized(text string) io.Reader { return io.MultiReader(strings.NewReader(text)) }

type brokenIO struct{}

var errBrokenIO = errors.New("broken on purpose")

func (brokenIO) Read([]byte) (int, error)  { return 0, errBrokenIO }
func (brokenIO) Write([]byte) (int, error) { return 0, errBrokenIO }
