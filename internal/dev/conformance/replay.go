package conformance

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/format/kv"
)

// Command is a program that takes ansible-playbook's arguments.
type Command struct {
	Argv []string
	Env  []string
	// Vars are the connection variables, as name=value, of the default inventory. None means local.
	Vars []string
	// Jobs is how many cases run at once. Zero means one.
	Jobs int
}

// asCommand is set in the environment of a test binary that is to act as a [Command].
const asCommand = "DROVER_TEST_AS_COMMAND"

// Self returns the running test binary as a Command. Its TestMain must ask [IsCommand].
// Under "go test -cover", what it runs counts towards the test's coverage.
func Self(t *testing.T) Command {
	path, err := os.Executable()
	require.NoError(t, err)
	// Many cases only wait, so more run at once than there are processors.
	return Command{Argv: []string{path}, Env: []string{asCommand + "=1", "GORACE=atexit_sleep_ms=0"}, Jobs: 6}
}

// IsCommand reports whether this process was started as the Command that [Self] returns.
func IsCommand() bool { return os.Getenv(asCommand) != "" }

// Replay runs every case under the folders as a subtest.
func (c Command) Replay(t *testing.T, folders ...string) {
	var cases errgroup.Group
	cases.SetLimit(max(c.Jobs, 1))
	found := 0
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
			if dir := filepath.Dir(name); err == nil && entry.Name() == "expected.txt" {
				found++
				title := filepath.Base(filepath.Dir(dir)) + "/" + filepath.Base(dir)
				cases.Go(func() error { t.Run(title, func(t *testing.T) { c.replay(t, dir) }); return nil })
			}
			return err
		})
		assert.NoError(t, err)
	}
	_ = cases.Wait()
	assert.NotZero(t, found, "no case under %v", folders)
}

func (c Command) replay(t *testing.T, dir string) {
	tmp, err := os.MkdirTemp("", "case-")
	require.NoError(t, err)
	defer os.RemoveAll(tmp)
	root, work := filepath.Join(tmp, "case"), filepath.Join(tmp, "work")
	require.NoError(t, os.CopyFS(root, os.DirFS(dir)))
	require.NoError(t, os.Mkdir(work, 0o700))
	require.NoError(t, os.Chmod(work, 0o777))
	require.NoError(t, os.Chmod(tmp, 0o755))

	more, err := kv.Split(optional(root, "args"))
	require.NoError(t, err)
	args := append(append([]string{"-i", c.inventory(t, root), "-e", "workdir=" + work}, more...), "playbook.yml")
	stdout, stderr, code := c.run(t, root, args)

	got := strings.ReplaceAll(Trace(stdout, code), tmp, "$TMP")
	assert.Equal(t, optional(root, "expected.txt"), got, "%s%s", stdout, stderr)
	for secret := range strings.FieldsSeq(optional(root, "never-printed")) {
		assert.NotContains(t, stdout+stderr, secret)
	}
}

func (c Command) inventory(t *testing.T, root string) string {
	if own, _ := filepath.Glob(filepath.Join(root, "inventory*")); len(own) > 0 {
		return filepath.Base(own[0])
	}
	vars := "ansible_connection=local"
	if len(c.Vars) > 0 {
		vars = strings.Join(c.Vars, "\n")
	}
	text := "[web]\nh1\nh2\n\n[db]\nh3\n\n[all:vars]\n" + vars + "\n"
	require.NoError(t, os.WriteFile(filepath.Join(root, "inventory.ini"), []byte(text), 0o644))
	return "inventory.ini"
}

func (c Command) run(t *testing.T, dir string, args []string) (stdout, stderr string, code int) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(ctx, c.Argv[0], append(c.Argv[1:len(c.Argv):len(c.Argv)], args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &out, &errs, time.Second
	for _, entry := range os.Environ() {
		if !strings.HasPrefix(entry, "ANSIBLE_") {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	cmd.Env = append(append(cmd.Env, "NO_COLOR=1", "LC_ALL=C.UTF-8", "HOME="+filepath.Dir(dir)), c.Env...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(t, err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func optional(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}
