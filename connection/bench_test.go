package connection_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/dev/testenv"
)

// BenchmarkBareShell is the floor for BenchmarkCommand/local: a kept shell with no guarantees.
func BenchmarkBareShell(b *testing.B) {
	sh := exec.Command("/bin/sh")
	stdin, err := sh.StdinPipe()
	require.NoError(b, err)
	stdout, err := sh.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, sh.Start())
	for lines := bufio.NewScanner(stdout); b.Loop(); {
		_, err := io.WriteString(stdin, "uname -n\n")
		require.NoError(b, err)
		require.True(b, lines.Scan())
	}
	stdin.Close()
	require.NoError(b, sh.Wait())
}

func BenchmarkCommand(b *testing.B) {
	run := func(d func(*testing.B) connection.Dialer, argv ...string) func(*testing.B) {
		return func(b *testing.B) {
			c := newPool(b).Bind(connection.Target{Host: "h", Dialer: d(b)})
			runScript(b, c, "true")
			b.ReportAllocs()
			for b.Loop() {
				_, err := c.Exec(b.Context(), &connection.Cmd{Argv: argv, Stdout: io.Discard})
				require.NoError(b, err)
			}
		}
	}
	here := func(*testing.B) connection.Dialer { return local.Dialer{} }
	b.Run("local", run(here, "uname", "-n"))
	b.Run("local script", run(here, "/bin/sh", "-c", `[ -e "$1" ]`, "sh", "/"))
	b.Run("OpenSSH and sudo", func(b *testing.B) {
		s := testenv.SSHD(b, testenv.Options{Users: []testenv.User{{Name: "app"}}, Setup: `echo "127.0.0.1 $(uname -n)" >/etc/hosts`})
		c := newPool(b).Bind(as(s, "root", connection.Become{User: "app"}))
		runScript(b, c, "true")
		for b.Loop() {
			_, err := c.Exec(b.Context(), &connection.Cmd{Argv: []string{"uname", "-n"}, Stdout: io.Discard})
			require.NoError(b, err)
		}
	})
	b.Run("OpenSSH", run(func(b *testing.B) connection.Dialer { return testenv.SSHD(b, testenv.Options{}).Dialer() }, "uname", "-n"))
}

// BenchmarkLogin measures a login and its first command, and what stays in memory while it is idle.
func BenchmarkLogin(b *testing.B) {
	s, pool := testenv.SSHD(b, testenv.Options{}), newPool(b)
	inUse := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapInuse + m.StackInuse)
	}
	before, hosts := inUse(), 0
	for ; b.Loop(); hosts++ {
		require.NoError(b, ping(b.Context(), pool, strconv.Itoa(hosts), s.Dialer()))
	}
	b.ReportMetric((inUse()-before)/float64(hosts)/1024, "KiB/host")

	target, relay := relayed(b, s)
	relay.SetRoundTrip(100 * time.Millisecond)
	require.NoError(b, pingTarget(b.Context(), pool, target))
	b.ReportMetric(float64(relay.RoundTrips()), "round-trips")
}

// BenchmarkLargeFile logs in and sends 256 MiB, as scp does beside it.
func BenchmarkLargeFile(b *testing.B) {
	s := testenv.SSHD(b, testenv.Options{})
	source := filepath.Join(b.TempDir(), "source")
	require.NoError(b, os.WriteFile(source, make([]byte, 256<<20), 0o600))
	target, relay := relayed(b, s)
	send := func(b *testing.B, f func(connection.Connection, io.Reader) error) {
		for b.Loop() {
			file, err := os.Open(source)
			require.NoError(b, err)
			pool := new(connection.Pool)
			require.NoError(b, f(pool.Bind(target), file))
			pool.Close()
			file.Close()
		}
	}
	for _, delay := range []time.Duration{0, 25 * time.Millisecond} {
		relay.SetRoundTrip(delay)
		b.Run("Exec/"+delay.String(), func(b *testing.B) {
			send(b, func(c connection.Connection, r io.Reader) error {
				_, err := tryScript(b.Context(), c, "rm -f copy; cat >copy", r)
				return err
			})
		})
		b.Run("SFTP/"+delay.String(), func(b *testing.B) {
			send(b, func(c connection.Connection, r io.Reader) error {
				return connection.Upload(b.Context(), c, "copy", r, 0o600)
			})
		})
		b.Run("scp/"+delay.String(), func(b *testing.B) {
			for b.Loop() {
				os.Remove(filepath.Join(s.Home, "copy"))
				out, err := exec.Command("scp", "-F", "none", "-i", s.KeyFile, "-o", "UserKnownHostsFile="+s.KnownHostsFile,
					"-P", strconv.Itoa(relay.Port), source, s.User+"@"+s.Host+":"+s.Home+"/copy").CombinedOutput()
				require.NoError(b, err, "%s", out)
			}
		})
	}
}
