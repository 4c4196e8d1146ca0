package shell_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/posix/shell"
)

const (
	// unblockAll leaves the three streams non-blocking, as sudo and Node.js can.
	unblockAll = `dd iflag=nonblock oflag=nonblock count=0 status=none; dd oflag=nonblock count=0 status=none >&2; `
	// listNonBlocking prints those of the three streams that are.
	listNonBlocking = `for fd in 0 1 2; do grep -l '^flags:.*[4-7]...$' /proc/$$/fdinfo/$fd; done; echo end`
)

func TestACommandCannotLeaveTheShellNonBlocking(t *testing.T) {
	bothWays(t, func(t *testing.T, h *here) {
		out, _ := h.run(t, unblockAll+listNonBlocking)
		require.Equal(t, 3, strings.Count(out, "fdinfo"), out)
		out, _ = h.run(t, listNonBlocking)
		assert.Equal(t, "end\n", out)
		assert.EqualValues(t, 1, h.opens.Load())
	})
}

// nonBlocking returns a connection whose shells start with non-blocking streams, and have only the given programs.
func nonBlocking(t *testing.T, programs ...string) *here {
	dir := t.TempDir()
	for _, name := range append(programs, "cat", "dd", "sleep", "grep", "setsid") {
		require.NoError(t, os.Symlink("/usr/bin/"+name, filepath.Join(dir, name)))
	}
	h := &here{Client: shell.New(shell.Config{Open: func(_ context.Context, argv []string) (*shell.Stream, error) {
		cmd := exec.Command("/bin/sh", append([]string{"-c", unblockAll + `exec "$@"`, "sh"}, argv...)...)
		cmd.Env = []string{"PATH=" + dir}
		p, err := shell.StartProcess(cmd)
		if err != nil {
			return nil, err
		}
		return &p.Stream, nil
	}})}
	t.Cleanup(h.Client.Close)
	return h
}

func TestShellStartsOnNonBlockingStreams(t *testing.T) {
	testenv.Integration(t)
	for _, program := range []string{"perl", "python3"} {
		h := nonBlocking(t, program)
		for _, stdin := range []io.Reader{strings.NewReader("in "), io.MultiReader(strings.NewReader("in "))} {
			var out strings.Builder
			_, err := h.Exec(t.Context(), &connection.Cmd{Argv: []string{"/bin/sh", "-c", "cat; " + listNonBlocking}, Stdin: stdin, Stdout: &out})
			require.NoError(t, err, program)
			assert.Equal(t, "in end\n", out.String(), program)
		}
	}
	_, err := nonBlocking(t).Exec(t.Context(), &connection.Cmd{Argv: []string{"cat"}})
	assert.ErrorContains(t, err, "input is non-blocking")
}
