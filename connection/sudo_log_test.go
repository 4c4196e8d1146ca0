package connection_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
)

// oneSocketShell is a login shell whose input and output are one socket, as some SSH servers arrange.
const oneSocketShell = `#!/usr/bin/perl
use Socket;
socketpair(my $ours, my $theirs, AF_UNIX, SOCK_STREAM, 0) or die;
if (!fork) {
	open STDIN, "<&", $theirs;
	open STDOUT, ">&", $theirs;
	exec "/bin/sh", @ARGV;
}
close $theirs;
my $feeder = fork;
if (!$feeder) {
	while (sysread STDIN, $_, 65536) { syswrite $ours, $_ }
	shutdown $ours, 1;
	exit;
}
while (sysread $ours, $_, 65536) { syswrite STDOUT, $_ }
kill "TERM", $feeder;
`

// sudoSettings has the Defaults of one account for each combination. An account's name lists them.
func sudoSettings() map[string]string {
	settings := map[string]string{}
	for logName, log := range map[string]string{"in": "log_input", "out": "log_output", "both": "log_input, log_output"} {
		for ttyName, tty := range map[string]string{"": "!use_pty", "-pty": "use_pty", "-tty": "requiretty", "-pty-tty": "use_pty, requiretty"} {
			settings["log-"+logName+ttyName] = log + ", " + tty
		}
	}
	return settings
}

// loggingServer has sudo log what passes through it. It asks for a password to become app, but not root.
func loggingServer(t *testing.T, shell string) *testenv.Server {
	options := testenv.Options{Users: []testenv.User{{Name: "app"}}}
	sudoers := "Defaults !fqdn, !compress_io, timestamp_timeout=0\nALL ALL=(root) NOPASSWD: ALL, (app) PASSWD: ALL\n"
	for name, settings := range sudoSettings() {
		options.Users = append(options.Users, testenv.User{Name: name, Password: secret, Shell: shell})
		sudoers += "Defaults:" + name + " " + settings + "\n"
	}
	options.Setup = "cat >/etc/sudoers <<'END'\n" + sudoers + "END\n" +
		"cat >/etc/one-socket <<'END'\n" + oneSocketShell + "END\n" +
		`chmod 755 /etc/one-socket; echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts`
	return testenv.SSHD(t, options)
}

func TestSudoThatLogs(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	data := make([]byte, 512<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for streams, shell := range map[string]string{"pipes": "/bin/sh", "one socket": "/etc/one-socket"} {
		s := loggingServer(t, shell)
		for login := range sudoSettings() {
			for _, user := range []string{"root", "app"} {
				t.Run(streams+"/"+login+"/"+user, func(t *testing.T) {
					t.Parallel()
					c := newPool(t).Bind(as(s, login, connection.Become{User: user, Password: secret}))
					out, err := tryScript(t.Context(), c, "id -un; cat", strings.NewReader("inline"))
					require.NoError(t, err)
					assert.Equal(t, user+"\ninline", out)

					var echoed bytes.Buffer
					exit, err := c.Exec(t.Context(), &connection.Cmd{Argv: []string{"cat"}, Stdin: io.MultiReader(bytes.NewReader(data)), Stdout: &echoed})
					require.NoError(t, err)
					assert.Zero(t, exit.Code)
					assert.True(t, bytes.Equal(data, echoed.Bytes()), "%d bytes came back", echoed.Len())
					assert.Equal(t, user, runScript(t, c, "id -un"))
				})
			}
		}
		t.Run(streams+"/contract", func(t *testing.T) {
			t.Parallel()
			login := map[string]string{"pipes": "log-both-pty-tty", "one socket": "log-out"}[streams]
			drovertest.TestDialer(t, pooled(as(s, login, connection.Become{User: "app", Password: secret})))
		})
	}
}

// loggingHere is a Become for this machine, whose sudo has settings and logs of its own.
func loggingHere(user string) *connection.Become {
	return &connection.Become{User: user, Exe: `unshare --mount /bin/sh -ec '
mount -t tmpfs tmpfs /run; mount -t tmpfs tmpfs /var/log
printf "Defaults !fqdn, log_input, log_output\nroot ALL=(ALL) ALL\n" >/run/sudoers
echo "127.0.0.1 localhost $(uname -n)" >/run/hosts
mount --bind /run/sudoers /etc/sudoers; mount --bind /run/hosts /etc/hosts
exec sudo "$@"' sh`}
}

func TestSudoThatLogsHere(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	drovertest.TestDialer(t, pooled(connection.Target{Dialer: local.Dialer{}, Become: loggingHere("root")}))
}

// A slowCounter keeps the pipes before it full.
type slowCounter struct{ n int }

func (c *slowCounter) Write(p []byte) (int, error) {
	time.Sleep(20 * time.Millisecond)
	c.n += len(p)
	return len(p), nil
}

// When its program ends, sudo drops the output that it has not been able to pass on.
func TestSudoThatLogsLosesNoOutput(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	for _, user := range []string{"root", "nobody"} {
		c := newPool(t).Bind(connection.Target{Dialer: local.Dialer{}, Become: loggingHere(user)})
		for _, stdin := range []io.Reader{nil, io.MultiReader()} {
			var stdout, stderr slowCounter
			script := "head -c 500000 /dev/zero & head -c 500000 /dev/zero >&2; wait; exit 3"
			exit, err := c.Exec(t.Context(), &connection.Cmd{Argv: []string{"/bin/sh", "-c", script}, Stdin: stdin, Stdout: &stdout, Stderr: &stderr})
			require.NoError(t, err)
			assert.Equal(t, []int{3, 500000, 500000}, []int{exit.Code, stdout.n, stderr.n})
		}
		out, err := tryScript(t.Context(), c, "(for i in 1 2 3 4 5 6; do sleep 0.3; printf $i; done) &", io.MultiReader())
		require.NoError(t, err)
		assert.Equal(t, "123456", out)
	}
}
