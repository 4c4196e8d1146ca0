package scratch_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
)

// shellIn returns a command that runs text in dir, which is also its TMPDIR.
func shellIn(shell []string, dir, text string) *exec.Cmd {
	cmd := exec.Command(shell[0], append(shell[1:len(shell):len(shell)], "-c", text)...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=/nowhere", "TMPDIR=" + dir}
	return cmd
}

func assertEmpty(t *testing.T, dir string) {
	t.Helper()
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheFolderIsPrivateInTheFirstPlaceThatAllowsIt(t *testing.T) {
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		for _, umask := range []string{"000", "277"} {
			dir := t.TempDir()
			require.NoError(t, os.Mkdir(dir+"/-a b", 0o777))
			text := scratch.Functions + "umask " + umask + `; _scratch_make "" missing "-a b" . && printf %s "$_scratch"`
			out, err := shellIn(shell, dir, text).CombinedOutput()
			require.NoError(t, err, "%s", out)
			assert.Equal(t, dir+"/-a b", filepath.Dir(string(out)))
			info, err := os.Stat(string(out))
			require.NoError(t, err)
			assert.Zero(t, info.Mode()&0o077, "nobody else may use it")
			assert.NoError(t, os.WriteFile(string(out)+"/file", nil, 0o600))
		}
	})
}

func TestTheFolderGoesWhateverEndsTheShell(t *testing.T) {
	const start = scratch.Functions + script.Tools + `_scratch_remove_at_exit; _scratch_make . || exit
mkdir -p "$_scratch/a/b" && chmod 500 "$_scratch/a" && echo ready; read -r _line; exit 7`
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		for signal, status := range map[syscall.Signal]int{0: 7, syscall.SIGHUP: 143, syscall.SIGPIPE: 143, syscall.SIGTERM: 143} {
			dir := t.TempDir()
			cmd := shellIn(shell, dir, start)
			stdin, err := cmd.StdinPipe()
			require.NoError(t, err)
			stdout, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			_, err = bufio.NewReader(stdout).ReadString('\n')
			require.NoError(t, err)
			require.NoError(t, cmd.Process.Signal(signal))
			require.NoError(t, stdin.Close())
			require.Error(t, cmd.Wait())
			assert.Equal(t, status, cmd.ProcessState.ExitCode(), signal)
			assertEmpty(t, dir)
		}
	})
}

func TestAPathThatWasCutShortIsNeitherUsedNorRemoved(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/mktemp", []byte("#!/bin/sh\nprintf %s \"$TMPDIR\"\n"), 0o755))
	text := scratch.Functions + `PATH=$PWD; _scratch_remove_at_exit; _scratch_make . && echo made; _scratch=$PWD`
	out, err := shellIn([]string{"/bin/sh"}, dir, text).CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "the answer of mktemp is incomplete\n", string(out))
	assert.FileExists(t, dir+"/mktemp")
}

func TestFileHoldsAllOfTheInputOrFails(t *testing.T) {
	const program = "#!/bin/sh\necho ran\n"
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		for input, want := range map[string]string{program: "ran\n", program[:12]: "the copy is incomplete\n"} {
			dir := t.TempDir()
			cmd := shellIn(shell, dir, script.Tools+scratch.File("it's $1", int64(len(program)))+`"$_file"`)
			cmd.Stdin = strings.NewReader(input)
			out, err := cmd.CombinedOutput()
			assert.Equal(t, want, string(out))
			assert.Equal(t, input == program, err == nil, err)
			assertEmpty(t, dir)
		}
	})
}

// taskConn runs commands under a task's TMPDIR, and calls after when each has ended.
type taskConn struct {
	connection.Connection
	tmpdir string
	after  func()
	trips  int
}

func (c *taskConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	c.trips++
	cmd.Env = script.WithTask(cmd.Env, map[string]string{"TMPDIR": c.tmpdir})
	exit, err := c.Connection.Exec(ctx, cmd)
	if c.after != nil {
		c.after()
	}
	if err == nil {
		err = ctx.Err()
	}
	return exit, err
}

func TestAFolderLastsUntilItIsRemoved(t *testing.T) {
	conn := &taskConn{Connection: dial(t), tmpdir: t.TempDir()}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	folder, err := scratch.Make(ctx, conn, `mkdir "$_scratch/inner"`)
	require.NoError(t, err)
	assert.Equal(t, conn.tmpdir, filepath.Dir(folder.Path))
	assert.DirExists(t, folder.Path+"/inner")

	cancel()
	folder.Remove(ctx)
	assertEmpty(t, conn.tmpdir)
	assert.Equal(t, 2, conn.trips)
}

func TestAMakeThatFailsLeavesNothing(t *testing.T) {
	conn := &taskConn{Connection: dial(t), tmpdir: t.TempDir()}
	_, err := scratch.Make(t.Context(), conn, `mkdir "$_scratch/missing/inner"`)
	assert.ErrorContains(t, err, "No such file")

	_, err = scratch.Make(t.Context(), conn, "exit 0")
	assert.ErrorContains(t, err, "is not its name")

	ctx, cancel := context.WithCancel(t.Context())
	conn.after = cancel
	_, err = scratch.Make(ctx, conn, "true")
	assert.ErrorIs(t, err, context.Canceled)
	assertEmpty(t, conn.tmpdir)

	conn.tmpdir += "/missing"
	_, err = scratch.Make(t.Context(), conn, "true")
	assert.ErrorContains(t, err, conn.tmpdir)
}

func dial(t *testing.T) connection.Connection {
	conn, err := local.Dialer{}.Dial(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	return conn
}
