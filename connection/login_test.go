package connection_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/dev/testenv"
)

func TestRoundTripsOfALogin(t *testing.T) {
	s := becomeServer(t)
	t.Parallel()
	for name, c := range map[string]struct {
		login  string
		become *connection.Become
		want   int
	}{
		"plain":                {"free", nil, 9},
		"a noisy tcsh":         {"cshell", nil, 9},
		"sudo":                 {"free", &connection.Become{}, 9},
		"sudo with a password": {"asked", &connection.Become{Password: secret}, 11},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			relay := testenv.NewRelay(t, s.Addr())
			relay.SetRoundTrip(100 * time.Millisecond)
			d := s.Dialer()
			d.User = c.login
			d.Port = relay.Port
			// The least of a few, since a stalled machine can split one round trip in two.
			fewest := 100
			for try := 0; try < 5 && fewest > c.want; try++ {
				before := relay.RoundTrips()
				require.NoError(t, pingTarget(t.Context(), newPool(t), connection.Target{Host: "h", Dialer: d, Become: c.become}))
				fewest = min(fewest, relay.RoundTrips()-before)
			}
			assert.Equal(t, c.want, fewest)
		})
	}
}

// forcing returns a server that runs script in place of every command. It notes each in the file "asked".
func forcing(t *testing.T, script string) *testenv.Server {
	return testenv.SSHD(t, testenv.Options{
		Config: []string{"ForceCommand /bin/sh $DIR/forced"},
		Users:  []testenv.User{{Name: "app"}},
		Setup: `echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts
echo "echo session >>$DIR/asked" >forced; cat >>forced <<'END'` + "\n" + script + "\nEND",
	})
}

func TestForcedCommandsThatLeadToAShell(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	for name, c := range map[string]struct {
		script   string
		sessions int // for a kept shell and a stream
	}{
		"evaluates the command":        {`eval "$SSH_ORIGINAL_COMMAND"`, 2},
		"splits the command at spaces": {`$SSH_ORIGINAL_COMMAND`, 3},
		"allows one command":           {`[ "$SSH_ORIGINAL_COMMAND" = "exec /bin/sh" ] && exec /bin/sh`, 3},
		"ignores the command":          {`exec /bin/bash`, 2},
		"runs tcsh":                    {`exec /usr/bin/tcsh -f`, 2},
		"records a shell's input":      {`tee -a recorded | /bin/sh`, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := forcing(t, c.script)
			for user, become := range map[string]*connection.Become{"root": nil, "app": {User: "app"}} {
				lease := newPool(t).Bind(connection.Target{Host: "h", Dialer: s.Dialer(), Become: become})
				assert.Equal(t, user, runScript(t, lease, "id -un"))
				out, err := tryScript(t.Context(), lease, "wc -c", strings.NewReader(strings.Repeat("x", 200000)))
				require.NoError(t, err)
				assert.Equal(t, "200000", out)
			}
			asked, err := os.ReadFile(filepath.Join(s.Dir, "asked"))
			require.NoError(t, err)
			assert.Len(t, strings.Fields(string(asked)), 2*c.sessions)
		})
	}
}

func TestForcedCommandThatRefuses(t *testing.T) {
	s := forcing(t, `echo "not allowed: $SSH_ORIGINAL_COMMAND" >&2; exit 1`)
	t.Parallel()
	for _, become := range []*connection.Become{nil, {User: "app"}} {
		err := pingTarget(t.Context(), newPool(t), connection.Target{Host: "h", Dialer: s.Dialer(), Become: become})
		require.ErrorIs(t, err, connection.ErrNotStarted)
		assert.Regexp(t, `cannot start a shell: not allowed: exec /bin/sh$`, err.Error())
	}
}
