package shell_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/posix/shell"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// here is a connection to this machine that counts its streams.
type here struct {
	*shell.Client
	opens atomic.Int32
}

type dialer struct{ noProc bool }

func (d dialer) Dial(context.Context) (connection.Connection, error) {
	h := new(here)
	h.Client = shell.New(shell.Config{NoProc: d.noProc, Open: func(_ context.Context, argv []string) (*shell.Stream, error) {
		h.opens.Add(1)
		p, err := shell.StartProcess(exec.Command(argv[0], argv[1:]...))
		if err != nil {
			return nil, err
		}
		return &p.Stream, nil
	}})
	return h, nil
}

func (h *here) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	code, err := h.Client.Exec(ctx, (*shell.Cmd)(cmd))
	return connection.Exit{Code: code}, err
}

func (h *here) Close() error { h.Client.Close(); return nil }

func (h *here) run(t *testing.T, script string, args ...string) (string, int) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	exit, err := h.Exec(t.Context(), &connection.Cmd{Argv: append([]string{"/bin/sh", "-c", script}, args...), Stdout: &stdout, Stderr: &stderr})
	require.NoError(t, err)
	return stdout.String() + stderr.String(), exit.Code
}

func bothWays(t *testing.T, test func(*testing.T, *here)) {
	t.Parallel()
	for name, d := range map[string]dialer{"default": {}, "without proc": {noProc: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, err := d.Dial(t.Context())
			require.NoError(t, err)
			defer c.Close()
			test(t, c.(*here))
		})
	}
}

func TestContractWithoutProc(t *testing.T) {
	t.Parallel()
	drovertest.TestDialer(t, dialer{noProc: true})
}

func TestOneShellServesManyCommands(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		for range 20 {
			out, _ := h.run(t, `echo "a$leak" | tr a b | cat; leak=1; cd /; set -f; trap '' TERM; exec >&-`, "sh")
			assert.Equal(t, "b\n", out)
		}
		assert.EqualValues(t, 1, h.opens.Load())
	})
}

func TestChildMayFinishWriting(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		out, _ := h.run(t, "(echo late) &")
		assert.Equal(t, "late\n", out)
	})
}

func TestCommandThatSignalsItsGroup(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		out, code := h.run(t, "echo before; kill 0; sleep 300")
		assert.Equal(t, "before\n", out)
		assert.Equal(t, 143, code)
		out, _ = h.run(t, "echo after")
		assert.Equal(t, "after\n", out)
	})
}

// Python's subprocess, for one, starts children with every other descriptor closed.
func TestChildWithoutInheritedDescriptorsRetiresTheShell(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		pid, _ := h.run(t, "sleep 300 9>&- & echo $!")
		h.run(t, "kill "+pid)
		assert.EqualValues(t, 2, h.opens.Load())
	})
}

func TestUsersScriptKeepsItsMessages(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		want, _ := exec.Command("/bin/sh", "-c", "drover-missing").CombinedOutput()
		out, _ := h.run(t, "drover-missing")
		assert.Equal(t, string(want), out)
	})
}

func TestReplyThatEndsLikeAMarkerArrives(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		stdin, feed := io.Pipe()
		replies, stdout := io.Pipe()
		go func() {
			_, _ = io.ReadFull(replies, make([]byte, 2))
			feed.Close()
		}()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := h.Exec(ctx, &connection.Cmd{Argv: []string{"/bin/sh", "-c", `printf 'a\036'; cat`}, Stdin: stdin, Stdout: stdout})
		assert.NoError(t, err)
	})
}

func TestCommandInheritsNothingOfTheFraming(t *testing.T) {
	const script = `grep SigIgn /proc/$$/status; env | grep _dv; for fd in 3 4 5 6; do [ ! -e /proc/$$/fd/$fd ] || echo $fd; done`
	want, _ := exec.Command("/bin/sh", "-c", "exec 2>&1; "+script).Output()
	bothWays(t, func(t *testing.T, h *here) {
		for _, stdin := range []io.Reader{nil, strings.NewReader("in"), io.MultiReader()} {
			var got bytes.Buffer
			_, err := h.Exec(t.Context(), &connection.Cmd{Argv: []string{"/bin/sh", "-c", "exec 2>&1; " + script}, Stdin: stdin, Stdout: &got})
			require.NoError(t, err)
			assert.Equal(t, string(want), got.String())
		}
	})
}

func TestBadEnvironmentName(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		_, err := h.Exec(t.Context(), &connection.Cmd{Argv: []string{"true"}, Env: map[string]string{"a;b": "c"}})
		assert.EqualError(t, err, `"a;b" cannot be the name of an environment variable`)
	})
}

func TestTargetWithoutTools(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		bare := h.Enter([]string{"env", "PATH=" + t.TempDir()})
		defer bare.Close()
		err := bare.Warm(t.Context())
		assert.EqualError(t, err, "cannot start a shell: the target has no cat")
		assert.ErrorIs(t, err, shell.ErrUnreachable)
	})
}

func TestCancelKillsAChildInAnotherSession(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("needs setsid")
	}
	bothWays(t, func(t *testing.T, h *here) {
		ctx, cancel := context.WithCancel(t.Context())
		var pid string
		stdout := writerFunc(func(p []byte) { pid = strings.TrimSpace(string(p)); cancel() })
		_, err := h.Exec(ctx, &connection.Cmd{Argv: []string{"/bin/sh", "-c", `setsid sh -c 'echo $$; exec sleep 300'; :`}, Stdout: stdout})
		require.ErrorIs(t, err, context.Canceled)
		assert.Eventually(t, func() bool {
			argv, _ := os.ReadFile("/proc/" + pid + "/cmdline")
			return len(argv) == 0
		}, 30*time.Second, 20*time.Millisecond)
	})
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestTidyScriptSparesOnlyItself(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		out, code := h.run(t, "echo tidy; exit 3", shell.TidyScript)
		assert.Equal(t, "tidy\n", out)
		assert.Equal(t, 3, code)
		out, _ = h.run(t, "(sleep 0.1; echo late) &")
		assert.Equal(t, "late\n", out)
	})
}

func TestTidyScriptStartsNoShellWhateverItsText(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		first, _ := h.run(t, "echo $$", shell.TidyScript)
		second, _ := h.run(t, "echo $$", shell.TidyScript)
		assert.Equal(t, first, second)
		own, _ := h.run(t, "echo $$", "other")
		assert.NotEqual(t, first, own)
	})
}

// The prefix acts as podman can: what it has not passed on when its program ends is lost.
func TestStreamedCommandOutlastsAPrefixThatDropsOutput(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		const lossy = `mkfifo "$0/$$"; while IFS= read -r l; do sleep 0.1; printf '%s\n' "$l"; done <"$0/$$" & "$@" >"$0/$$"; kill $!`
		inside := h.Enter([]string{"/bin/sh", "-c", lossy, t.TempDir()})
		defer inside.Close()
		unread, feed := io.Pipe()
		defer feed.Close()
		var out strings.Builder
		code, err := inside.Exec(t.Context(), &shell.Cmd{Argv: []string{"/bin/sh", "-c", "echo last; exit 3"}, Stdin: unread, Stdout: &out})
		require.NoError(t, err)
		assert.Equal(t, 3, code)
		assert.Equal(t, "last\n", out.String())
	})
}

func TestChildThatKeepsWritingIsHeardOut(t *testing.T) {
	const script = "(for i in 1 2 3 4 5 6 7 8; do sleep 0.2; printf $i; done; exec sleep 5) & exit 3"
	bothWays(t, func(t *testing.T, h *here) {
		out, code := h.run(t, script)
		assert.Equal(t, []any{"12345678", 3}, []any{out, code})
	})
}

func TestReplacedDirectoryIsEnteredAnew(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		dir := t.TempDir() + "/work"
		require.NoError(t, os.Mkdir(dir, 0o700))
		inside := &here{Client: h.Enter([]string{"/bin/sh", "-c", `cd "$0" && exec "$@"`, dir})}
		defer inside.Close()
		inside.run(t, `rmdir "$1"; mkdir "$1"; : >"$1/new"`, "sh", dir)
		out, _ := inside.run(t, "ls")
		assert.Equal(t, "new\n", out)
	})
}
