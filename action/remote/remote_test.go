package remote_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/dev/testenv"
)

// shellConn starts each script in a new process of one shell.
type shellConn struct {
	shell []string
	argvs *[]string
}

func (c shellConn) Close() error { return nil }

func (c shellConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	if c.argvs != nil {
		*c.argvs = append(*c.argvs, cmd.Argv...)
	}
	p := exec.CommandContext(ctx, c.shell[0], append(c.shell[1:len(c.shell):len(c.shell)], cmd.Argv[1:]...)...)
	p.Stdin, p.Stdout, p.Stderr, p.Env = cmd.Stdin, cmd.Stdout, cmd.Stderr, append(os.Environ(), "LC_ALL=POSIX")
	for name, text := range cmd.Env {
		p.Env = append(p.Env, name+"="+text)
	}
	err := p.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return connection.Exit{Code: exit.ExitCode()}, nil
	}
	return connection.Exit{}, err
}

func inEachShell(t *testing.T, test func(t *testing.T, conn shellConn, dir string)) {
	for _, shell := range []string{"/bin/sh", "bash --posix", "busybox sh"} {
		t.Run(shell, func(t *testing.T) {
			if shell != "/bin/sh" {
				testenv.Integration(t)
			}
			test(t, shellConn{strings.Fields(shell), new([]string)}, t.TempDir())
		})
	}
}

func everyByte(times int) string {
	var b []byte
	for i := range 256 {
		b = append(b, byte(i), '7')
	}
	return strings.Repeat(string(b)+`secret\c%s`, times)
}

func TestEachWayOfWriting(t *testing.T) {
	inEachShell(t, func(t *testing.T, conn shellConn, dir string) {
		small, large := everyByte(1), everyByte(600)
		write := func(name string, content io.Reader) remote.Change {
			return remote.Change{Op: remote.Write, Path: dir + "/" + name, Content: content, Attrs: remote.Attrs{Mode: "0640"}}
		}
		checked := write("checked", strings.NewReader(small))
		checked.Validate = []string{"sh", "-c", `[ "$LC_ALL" = POSIX ] && [ -z "$DROVER_CONTENT" ] && [ -s "$0" ]`, "%s"}
		copied := write("copied", nil)
		copied.From = dir + "/streamed"
		require.NoError(t, remote.Apply(t.Context(), conn,
			write("inlined", strings.NewReader(small)), checked,
			write("staged", strings.NewReader(small)), write("-staged", strings.NewReader("")),
			write("streamed", strings.NewReader(large)), write("unsized", iotest.HalfReader(strings.NewReader(large))),
			write("empty", nil), copied))

		want := map[string]string{"inlined": small, "checked": small, "staged": small, "-staged": "", "streamed": large, "unsized": large, "empty": "", "copied": large}
		top, err := remote.Stat(t.Context(), conn, remote.Query{Path: dir, Depth: -1})
		require.NoError(t, err)
		require.Len(t, top.Entries, len(want))
		for _, f := range top.Entries {
			data, err := os.ReadFile(f.Path)
			require.NoError(t, err)
			assert.True(t, want[filepath.Base(f.Path)] == string(data), f.Path)
			assert.Equal(t, fs.FileMode(0o640), f.Mode)
		}
		assert.NotContains(t, strings.Join(*conn.argvs, " "), "secret")
	})
}

func TestFailedContentChangesNothing(t *testing.T) {
	inEachShell(t, func(t *testing.T, conn shellConn, dir string) {
		broken := errors.New("broken")
		content := io.MultiReader(strings.NewReader(everyByte(600)), iotest.ErrReader(broken))
		require.ErrorIs(t, remote.Apply(t.Context(), conn, remote.Change{Op: remote.Write, Path: dir + "/f", Content: content}), broken)
		err := remote.Apply(t.Context(), conn, remote.Change{Op: remote.Write, Path: dir + "/absent/f", Content: strings.NewReader("x")})
		require.ErrorContains(t, err, "cannot write "+dir+"/absent/f")
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, entries)
	})
}

func TestModeAgreesWithChmod(t *testing.T) {
	file := filepath.Join(t.TempDir(), "f")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for _, old := range []fs.FileMode{0o640, 0o751} {
		for _, mode := range []remote.Mode{"644", "u+x", "a=rX", "go=u-w", "u=rw,g=,o+r", "+w", "=r", "u+s,o-x"} {
			require.NoError(t, os.Chmod(file, old))
			require.NoError(t, exec.Command("/bin/sh", "-c", `umask 027; chmod -- "$0" "$1" 2>/dev/null; :`, string(mode), file).Run())
			info, err := os.Stat(file)
			require.NoError(t, err)
			got, err := mode.Apply(old, 0o027)
			require.NoError(t, err)
			assert.Equal(t, info.Mode(), got, "%s on %v", mode, old)
		}
	}
	for _, mode := range []remote.Mode{"888", "17777", "u+q", "rw", "u+x,"} {
		_, err := mode.Apply(0, 0)
		assert.ErrorContains(t, err, fmt.Sprintf("%q", mode))
	}
}

func TestLinkThatLeadsBelowItself(t *testing.T) {
	inEachShell(t, func(t *testing.T, conn shellConn, dir string) {
		link := filepath.Join(dir, "l")
		require.NoError(t, os.Symlink("l/a", link))
		f, err := remote.Stat(t.Context(), conn, remote.Query{Path: link})
		require.NoError(t, err)
		assert.Equal(t, "l/a", f.Target)
		assert.Equal(t, link+"/a", f.Resolved)
	})
}
