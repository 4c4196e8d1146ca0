package connection_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
)

const patience = 30 * time.Second

// relayed returns a target that is reached through a relay.
func relayed(t testing.TB, s *testenv.Server) (connection.Target, *testenv.Relay) {
	relay, d := testenv.NewRelay(t, s.Addr()), s.Dialer()
	d.Port = relay.Port
	return connection.Target{Host: "h", Dialer: d}, relay
}

// inProcess returns a server that needs no other program, and a Dialer that reaches it through a relay.
func inProcess(t *testing.T) (*drovertest.SSHServer, ssh.Dialer, *testenv.Relay) {
	s, err := drovertest.NewSSHServer(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	relay, d := testenv.NewRelay(t, s.Addr()), s.Dialer()
	d.Port, d.Options = relay.Port, append(d.Options, fmt.Sprintf("HostKeyAlias=[%s]:%d", s.Host, s.Port))
	return s, d, relay
}

// onOutput calls a function for each write.
type onOutput func([]byte)

func (f onOutput) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestServerThatNeverAnswers(t *testing.T) {
	t.Parallel()
	_, stuck, relay := inProcess(t)
	_, healthy, _ := inProcess(t)
	relay.SetSilent(true)
	stuck.ConnectTimeout = 200 * time.Millisecond
	pool := newPool(t)
	pool.MaxDials = 1
	var tasks sync.WaitGroup
	tasks.Go(func() { assert.NoError(t, ping(t.Context(), pool, "healthy", healthy)) })
	err := ping(t.Context(), pool, "stuck", stuck)
	assert.ErrorIs(t, err, connection.ErrUnreachable)
	assert.ErrorContains(t, err, "timed out after 200ms")
	tasks.Wait()
}

func TestLinkFailsDuringACommand(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*testenv.Relay){
		"has not answered": func(r *testenv.Relay) { r.SetSilent(true) },
		"outcome":          (*testenv.Relay).Cut,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, d, relay := inProcess(t)
			d.KeepAlive, d.KeepAliveMisses = 300*time.Millisecond, 4
			c := newPool(t).Bind(connection.Target{Host: "h", Dialer: d})
			_, err := c.Exec(t.Context(), &connection.Cmd{
				Argv:   []string{"/bin/sh", "-c", "echo ran | tee -a count; exec sleep 300"},
				Stdout: onOutput(func([]byte) { fault(relay) }),
			})
			assert.ErrorIs(t, err, connection.ErrUnreachable)
			assert.NotErrorIs(t, err, connection.ErrNotStarted)
			assert.ErrorContains(t, err, name)
			relay.SetSilent(false)
			assert.Equal(t, "ran", runScript(t, c, "sleep 0.1; cat count"), "the command was sent once")
			assert.Equal(t, 2, s.Logins())
		})
	}
}

func TestIdleDeathIsRedialled(t *testing.T) {
	t.Parallel()
	s, d, relay := inProcess(t)
	c := newPool(t).Bind(connection.Target{Host: "h", Dialer: d})
	first, err := c.(connection.Wrapper).Unwrap(t.Context())
	require.NoError(t, err)
	runScript(t, c, "true")
	relay.Cut()
	require.Eventually(t, func() bool {
		_, err := tryScript(t.Context(), first, "true", nil)
		return errors.Is(err, connection.ErrNotStarted)
	}, patience, 10*time.Millisecond)
	out, err := tryScript(t.Context(), c, "cat", strings.NewReader("input"))
	require.NoError(t, err)
	assert.Equal(t, "input", out)
	assert.Equal(t, 2, s.Logins())
}

// fakeSudo returns a program that asks for the password "right" as sudo does, but changes no user.
func fakeSudo(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "sudo")
	require.NoError(t, os.WriteFile(path, []byte(`#!/bin/sh
while [ "$1" != -u ]; do [ "$1" = -p ] && prompt=$2; shift; done
[ "$prompt" ] || { echo "sudo: a password is required" >&2; exit 1; }
until printf 'A lecture.\n%s' "$prompt" >&2; read -r password || exit; [ "$password" = right ]; do :; done
export BECAME=$2; shift 2; exec "$@"
`), 0o700))
	return path
}

func TestBecomeOverAnyConnection(t *testing.T) {
	sudo := fakeSudo(t)
	t.Parallel()
	for _, d := range []connection.Dialer{local.Dialer{}, execOnly{local.Dialer{}}} {
		bind := func(b connection.Become) connection.Binding {
			b.Exe = sudo
			return newPool(t).Bind(connection.Target{Host: "h", Dialer: d, Become: &b})
		}
		assert.Equal(t, "app", runScript(t, bind(connection.Become{User: "app", Password: "right"}), "echo $BECAME"))
		for want, b := range map[string]connection.Become{
			"Missing sudo password":    {},
			"Incorrect sudo password":  {Password: "wrong"},
			`"pbrun" is not supported`: {Method: "pbrun"},
			"not a user name":          {User: "-x"},
			"line break":               {Password: "a\nb"},
		} {
			_, err := tryScript(t.Context(), bind(b), "true", nil)
			assert.ErrorContains(t, err, want)
			assert.NotErrorIs(t, err, connection.ErrUnreachable)
		}
	}
}

func TestBecomeStartsInDir(t *testing.T) {
	sudo := fakeSudo(t)
	t.Parallel()
	pool := newPool(t)
	in := func(dir string) connection.Binding {
		return pool.Bind(connection.Target{Host: "h", Dialer: local.Dialer{}, Become: &connection.Become{Exe: sudo, Password: "right", Dir: dir}})
	}
	for _, dir := range []string{t.TempDir(), t.TempDir()} {
		assert.Equal(t, dir, runScript(t, in(dir), "pwd"))
	}
	_, err := tryScript(t.Context(), in("/no such folder"), "true", nil)
	assert.ErrorContains(t, err, "/no such folder")
}

func TestRoundTrips(t *testing.T) {
	sudo := fakeSudo(t)
	t.Parallel()
	_, d, relay := inProcess(t)
	pool := newPool(t)
	for _, become := range []*connection.Become{nil, {Exe: sudo, Password: "right"}} {
		c := pool.Bind(connection.Target{Host: "h", Dialer: d, Become: become})
		runScript(t, c, "true")
		echoFrom(t, c)
		relay.SetRoundTrip(100 * time.Millisecond)
		// The least of a few, since a stalled machine can split one round trip in two.
		for _, input := range []string{"", strings.Repeat("\x00", 32<<10)} {
			fewest := 100
			for try := 0; try < 5 && fewest > 1; try++ {
				before := relay.RoundTrips()
				out, err := tryScript(t.Context(), c, "wc -c", strings.NewReader(input))
				require.NoError(t, err)
				assert.Equal(t, strconv.Itoa(len(input)), out)
				fewest = min(fewest, relay.RoundTrips()-before)
			}
			assert.Equal(t, 1, fewest)
		}
		relay.SetRoundTrip(0)
	}
}

// TestController is the process that TestKilledController kills.
func TestController(t *testing.T) {
	port, _ := strconv.Atoi(os.Getenv("DROVER_TEST_PORT"))
	if os.Getenv("DROVER_TEST_PORT") == "" {
		t.Skip("run by TestKilledController")
	}
	target := connection.Target{Host: "h", Dialer: local.Dialer{}}
	if dir := os.Getenv("DROVER_TEST_DIR"); port != 0 {
		s := testenv.Server{Host: "127.0.0.1", Port: port, KeyFile: dir + "/id_ed25519", KnownHostsFile: dir + "/known_hosts"}
		target = as(&s, "free", connection.Become{})
	}
	c := new(connection.Pool).Bind(target)
	fmt.Println(runScript(t, c, "sleep 300 >/dev/null 2>&1 & echo $!"))
	for _, stdin := range []io.Reader{nil, io.MultiReader()} {
		go c.Exec(t.Context(), &connection.Cmd{ //nolint:errcheck // It never returns.
			Argv: []string{"/bin/sh", "-c", "trap '' TERM; sleep 300 & echo $$ $!; wait"}, Stdin: stdin, Stdout: os.Stdout,
		})
	}
	time.Sleep(patience)
}

func killController(t *testing.T, observer connection.Connection, env ...string) {
	controller := exec.Command(os.Args[0], "-test.run=^TestController$")
	controller.Env = append(os.Environ(), env...)
	stdout, err := controller.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, controller.Start())
	var lines []string
	for scanner := bufio.NewScanner(stdout); len(lines) < 3 && scanner.Scan(); {
		lines = append(lines, scanner.Text())
	}
	require.NoError(t, controller.Process.Kill())
	require.Error(t, controller.Wait())
	require.Regexp(t, `^\d+( \d+){4}$`, strings.Join(lines, " "))
	living := "for p in " + strings.Join(lines, " ") + "; do kill -0 $p 2>&- && ! grep -qs ') Z ' /proc/$p/stat && echo $p; done"
	assert.Eventually(t, func() bool { return runScript(t, observer, living) == lines[0] }, patience, 100*time.Millisecond, "only the daemon is left")
	runScript(t, observer, "kill "+lines[0])
}

func TestKilledController(t *testing.T) {
	t.Parallel()
	killController(t, newPool(t).Bind(connection.Target{Host: "h", Dialer: local.Dialer{}}), "DROVER_TEST_PORT=0")
}

func TestKilledControllerOverSSHAndSudo(t *testing.T) {
	s := becomeServer(t)
	t.Parallel()
	observer := newPool(t).Bind(connection.Target{Host: "h", Dialer: s.Dialer()})
	killController(t, observer, "DROVER_TEST_PORT="+strconv.Itoa(s.Port), "DROVER_TEST_DIR="+s.Dir)
}

func TestManyTasksOnOneHost(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"10", "2"} {
		s := testenv.SSHD(t, testenv.Options{
			Config: []string{"MaxSessions " + limit, "LogLevel VERBOSE"}, Users: []testenv.User{{Name: "app"}},
		})
		pool := newPool(t)
		var tasks sync.WaitGroup
		for i := range 50 {
			target := connection.Target{Host: "h", Dialer: s.Dialer()}
			var stdin io.Reader
			switch i % 5 {
			case 0:
				target.Become = &connection.Become{Method: "su", User: "app"}
			case 1:
				stdin = io.MultiReader()
			}
			tasks.Go(func() {
				out, err := tryScript(t.Context(), pool.Bind(target), "sleep 0.05; echo "+strconv.Itoa(i), stdin)
				assert.NoError(t, err)
				assert.Equal(t, strconv.Itoa(i), out)
			})
		}
		tasks.Wait()
		assert.Equal(t, 1, s.Logins())
	}
}

func TestManyDialsToOneServer(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{Config: []string{"MaxStartups 3"}})
	t.Parallel()
	pool := newPool(t)
	var tasks sync.WaitGroup
	for i := range 40 {
		tasks.Go(func() { assert.NoError(t, ping(t.Context(), pool, strconv.Itoa(i), s.Dialer())) })
	}
	tasks.Wait()
	assert.Contains(t, s.Log(), "MaxStartups")
	assert.Equal(t, 40, s.Logins())
}

func TestGigabytesAreStreamed(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{})
	t.Parallel()
	var n atomic.Int64
	count := onOutput(func(p []byte) { n.Add(int64(len(p))) })
	_, err := newPool(t).Bind(connection.Target{Host: "h", Dialer: s.Dialer()}).Exec(t.Context(), &connection.Cmd{
		Argv: []string{"/bin/sh", "-c", "head -c 8M /dev/zero >&2; head -c 2G /dev/zero"}, Stdout: count, Stderr: count,
	})
	require.NoError(t, err)
	assert.EqualValues(t, int64(2<<30+8<<20), n.Load())
}

func TestSoakWithCuts(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{})
	t.Parallel()
	target, relay := relayed(t, s)
	pool := newPool(t)
	var succeeded sync.Map
	var hosts sync.WaitGroup
	for h := range 4 {
		target.Host = strconv.Itoa(h)
		c, random := pool.Bind(target), rand.New(rand.NewPCG(1, uint64(h)))
		hosts.Go(func() {
			for i := range 500 {
				if random.IntN(100) == 0 {
					time.AfterFunc(time.Duration(random.IntN(5000))*time.Microsecond, relay.Cut)
				}
				id := fmt.Sprintf("%d-%d", h, i)
				err := soakTask(t.Context(), c, id, i)
				succeeded.Store(id, err == nil)
				if err != nil {
					assert.ErrorIs(t, err, connection.ErrUnreachable)
				}
			}
		})
	}
	hosts.Wait()
	require.NoError(t, pool.Close())
	assert.Greater(t, s.Logins(), 20)

	observer := newPool(t).Bind(connection.Target{Host: "h", Dialer: s.Dialer()})
	assert.Empty(t, runScript(t, observer, "sort ran | uniq -d"), "commands that ran twice")
	assert.Empty(t, runScript(t, observer, "find . -name 'file-*' ! -size 200000c"), "files that are half written")
	ran := runScript(t, observer, "cat ran; ls") + "\n"
	for id, ok := range succeeded.Range {
		assert.True(t, !ok.(bool) || strings.Contains(ran, id.(string)+"\n"), "%s succeeded without running", id)
	}
	assert.Eventually(t, func() bool {
		return runScript(t, observer, "grep -lsx dd /proc/[0-9]*/comm | wc -l; grep -ls '_dv_relaye[d]' /proc/[0-9]*/cmdline") == "1"
	}, patience, 200*time.Millisecond, "only the observer's shell is left")
}

func soakTask(ctx context.Context, c connection.Connection, id string, i int) error {
	content := io.MultiReader(strings.NewReader(strings.Repeat("x", 200000)))
	switch i % 50 {
	case 0:
		return connection.Upload(ctx, c, "file-"+id, content, 0o600)
	case 25:
		return connection.Upload(ctx, struct{ connection.Connection }{c}, "file-"+id, content, 0o600)
	}
	_, err := tryScript(ctx, c, "echo "+id+" >>ran", nil)
	return err
}

func TestForwardingRefused(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{Config: []string{"AllowTcpForwarding no"}})
	t.Parallel()
	dialer, _, err := connection.As[connection.NetDialer](t.Context(), newPool(t).Bind(connection.Target{Host: "h", Dialer: s.Dialer()}))
	require.NoError(t, err)
	_, err = dialer.DialContext(t.Context(), "tcp", s.Addr())
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}
