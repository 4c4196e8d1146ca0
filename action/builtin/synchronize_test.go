package builtin_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// elsewhere hides that a Dialer leads to the controller, so that two rsyncs are used.
type elsewhere struct{ connection.Dialer }

// syncRig runs synchronize for the host "web", which sees this machine's files.
type syncRig struct {
	testing.TB
	// src holds a, sub/b and a link to a. dest does not exist. Both are in dir, and all end in a slash.
	dir, src, dest string
	hosts          []inventory.Host
	runner         drover.Runner
	// task has the keywords of every task.
	task  drover.Task
	diffs []*result.FileDiff
}

func newSyncRig(t testing.TB, web connection.Dialer) *syncRig {
	if _, err := exec.LookPath("rsync"); err != nil && os.Getenv("DROVER_INTEGRATION") == "" {
		t.Skip("rsync is not installed")
	}
	dir := t.TempDir()
	for _, open := range []string{dir, filepath.Dir(dir)} {
		require.NoError(t, os.Chmod(open, 0o777))
	}
	pool := new(connection.Pool)
	t.Cleanup(func() { pool.Close() })
	r := &syncRig{
		TB: t, dir: dir + "/", src: dir + "/src/", dest: dir + "/dest/",
		hosts:  []inventory.Host{{Name: "web", Dialer: web}, {Name: "other", Dialer: elsewhere{local.Dialer{}}}},
		runner: drover.Runner{Connections: pool},
	}
	r.put(r.src+"a", "one")
	r.put(r.src+"sub/b", "two")
	require.NoError(t, os.Symlink("a", r.src+"link"))
	return r
}

func (r *syncRig) put(name, content string) {
	require.NoError(r, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(r, os.WriteFile(name, []byte(content), 0o755))
	require.NoError(r, os.Chtimes(name, archiveTime, archiveTime))
}

// holds returns the content of each file below dir, and the target of each link.
func (r *syncRig) holds(dir string) map[string]string {
	found := map[string]string{}
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(name); err == nil {
			found[strings.TrimPrefix(name, dir)] = "-> " + target
			return nil
		}
		content, err := os.ReadFile(name)
		found[strings.TrimPrefix(name, dir)] = string(content)
		return err
	})
	require.NoError(r, err)
	return found
}

func (r *syncRig) runIn(ctx context.Context, s builtin.Synchronize) *result.TaskResult {
	r.Helper()
	var rec drovertest.Recorder
	runner := r.runner
	runner.Callbacks = []result.Handler{&rec}
	task := r.task
	task.Name = "sync"
	task.Action = s
	inv := inventory.Inventory{Hosts: r.hosts, Localhost: local.Dialer{}}
	_, err := runner.Run(ctx, inv, drover.Play{Hosts: "web", Tasks: []drover.Task{task}})
	res := rec.Result("web", "sync")
	require.NotNil(r, res, "%v", err)
	r.diffs = drovertest.Events[*result.FileDiff](&rec)
	return res
}

func (r *syncRig) ends(want result.Status, s builtin.Synchronize) *result.TaskResult {
	r.Helper()
	res := r.runIn(r.Context(), s)
	require.Equal(r, want, res.Status, res.Msg)
	return res
}

func (r *syncRig) converges(s builtin.Synchronize) {
	r.Helper()
	r.ends(result.Changed, s)
	r.ends(result.OK, s)
}

// inEachLayout runs test with the two rsyncs in each place that they can be, and in both directions.
// s copies the rig's src to its dest.
func inEachLayout(t *testing.T, test func(r *syncRig, s builtin.Synchronize)) {
	t.Parallel()
	for _, c := range []struct {
		name, mode string
		web        connection.Dialer
		delegate   any
	}{
		{"push", "", elsewhere{local.Dialer{}}, nil},
		{"pull", "pull", elsewhere{local.Dialer{}}, nil},
		{"local", "", local.Dialer{}, nil},
		{"push from a delegate", "push", elsewhere{local.Dialer{}}, "other"},
		{"pull to a delegate", "pull", elsewhere{local.Dialer{}}, "other"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newSyncRig(t, c.web)
			r.task.DelegateTo = c.delegate
			test(r, builtin.Synchronize{Src: r.src, Dest: r.dest, Mode: c.mode})
		})
	}
}

func TestSynchronizePredictsCopiesAndSettles(t *testing.T) {
	inEachLayout(t, func(r *syncRig, s builtin.Synchronize) {
		r.put(r.src+"large", noise(3<<20))
		r.runner.Check = true
		r.runner.Diff = true
		r.ends(result.Changed, s)
		require.NoDirExists(r, r.dest)
		require.Len(r, r.diffs, 1)
		assert.Contains(r, r.diffs[0].Diff.Note, "f+++++++++ sub/b\n")

		r.runner.Check = false
		first := decodeAs[builtin.SynchronizeResult](r, r.ends(result.Changed, s).Report)
		assert.Contains(r, first.StdoutLines, "cL+++++++++ link -> a")
		assert.Contains(r, first.Cmd, "--archive")
		assert.Equal(r, r.holds(r.src), r.holds(r.dest))

		again := r.ends(result.OK, s)
		assert.Empty(r, again.Data["stdout_lines"])
		assert.Empty(r, r.diffs)

		require.NoError(r, os.Chmod(r.src+"a", 0o600))
		s.Quiet = true
		assert.Empty(r, r.ends(result.Changed, s).Msg)
	})
}

func TestSynchronizeTakesNamesAsText(t *testing.T) {
	inEachLayout(t, func(r *syncRig, s builtin.Synchronize) {
		const odd = "a b'c\"d;$(touch x)`y`&é:#!{1,2}"
		r.put(r.src+odd+"/new\nline <<item>>", "odd")
		s.Src = r.src + odd
		s.Dest = strings.TrimSuffix(r.dest, "/") + odd + "/"
		r.converges(s)
		assert.Equal(r, map[string]string{odd + "/new\nline <<item>>": "odd"}, r.holds(s.Dest))

		// With this, rsync leaves the host's path unescaped, as old versions do.
		r.task.Env = map[string]any{"RSYNC_OLD_ARGS": "1"}
		r.ends(result.OK, s)
	})
}

func TestSynchronizeOptionsTakeEffect(t *testing.T) {
	type files = map[string]string
	inEachLayout(t, func(r *syncRig, plain builtin.Synchronize) {
		r.put(r.dir+"list", "sub/b\n")
		// Before each, dest has an a of the same size and time, and a file of its own.
		for name, c := range map[string]struct {
			set  builtin.Synchronize
			want files
		}{
			"none":          {want: files{"a": "old", "own": "x", "link": "-> a", "sub/b": "two"}},
			"checksum":      {builtin.Synchronize{Checksum: true, ExistingOnly: true}, files{"a": "one", "own": "x"}},
			"delete":        {builtin.Synchronize{Delete: true, Links: new(false)}, files{"a": "old", "sub/b": "two"}},
			"copy_links":    {builtin.Synchronize{CopyLinks: true, Recursive: new(false), Dirs: true}, files{"a": "old", "own": "x", "link": "one"}},
			"not archiving": {builtin.Synchronize{Archive: new(false), Recursive: new(true)}, files{"a": "old", "own": "x", "sub/b": "two"}},
			"rsync_opts": {
				builtin.Synchronize{Delete: true, RsyncOpts: []string{"--exclude 'own'", "", "--exclude=sub -I", "--bwlimit=9m --max-size=1k"}},
				files{"a": "one", "own": "x", "link": "-> a"},
			},
			"files from a list": {
				builtin.Synchronize{DelayUpdates: new(false), RsyncOpts: []string{"--files-from", r.dir + "list", "--append-verify --stats -P --chmod=u+w"}},
				files{"a": "old", "own": "x", "sub/b": "two"},
			},
			"the rest": {
				builtin.Synchronize{Partial: true, DelayUpdates: new(false), Compress: new(false), RsyncTimeout: time.Minute, RsyncPath: "cd / && rsync"},
				files{"a": "old", "own": "x", "link": "-> a", "sub/b": "two"},
			},
		} {
			require.NoError(r, os.RemoveAll(r.dest))
			r.put(r.dest+"a", "old")
			r.put(r.dest+"own", "x")
			s := c.set
			s.Src, s.Dest, s.Mode = plain.Src, plain.Dest, plain.Mode
			r.ends(result.Changed, s)
			assert.Equal(r, c.want, r.holds(r.dest), name)
		}
	})
}

func TestSynchronizeLinksToAnEarlierCopy(t *testing.T) {
	inEachLayout(t, func(r *syncRig, s builtin.Synchronize) {
		r.ends(result.Changed, s)
		s.LinkDest = []string{r.dest}
		s.Dest = r.dir + "next copy/"
		r.converges(s)
		first, err := os.Stat(r.dest + "sub/b")
		require.NoError(r, err)
		second, err := os.Stat(s.Dest + "sub/b")
		require.NoError(r, err)
		assert.True(r, os.SameFile(first, second))

		require.NoError(r, os.Chmod(r.src+"sub", 0o700))
		r.converges(s)
	})
}

func TestSynchronizeFailsWithRsyncsWords(t *testing.T) {
	inEachLayout(t, func(r *syncRig, s builtin.Synchronize) {
		absent := s
		absent.Src += "absent"
		res := r.ends(result.Failed, absent)
		assert.Contains(r, res.Msg, "No such file or directory")
		assert.Equal(r, 23, res.Data["rc"])

		deep := s
		deep.Dest += "b/c/"
		assert.Contains(r, r.ends(result.Failed, deep).Msg, "mkdir")

		s.RsyncOpts = []string{"--bogus"}
		assert.Contains(r, r.ends(result.Failed, s).Msg, "--bogus: unknown option")
	})
}

func TestSynchronizeSaysWhereRsyncIsMissing(t *testing.T) {
	r := newSyncRig(t, elsewhere{local.Dialer{}})
	res := r.ends(result.Failed, builtin.Synchronize{Src: r.src, Dest: r.dest, RsyncPath: "no-rsync-here"})
	assert.Contains(t, res.Msg, "rsync was not found on web")

	r.task.Vars = map[string]any{"ansible_rsync_path": "no-rsync-here"}
	s := builtin.Synchronize{Src: r.src, Dest: r.dest}
	assert.Contains(t, r.ends(result.Failed, s).Msg, "rsync was not found on the controller")
	r.task.DelegateTo = "other"
	assert.Contains(t, r.ends(result.Failed, s).Msg, "rsync was not found on other")
}

func TestSynchronizeRefusesBeforeItCopies(t *testing.T) {
	r := newSyncRig(t, elsewhere{local.Dialer{}})
	for cause, s := range map[string]builtin.Synchronize{
		"names a machine":  {Src: r.src, Dest: "me@there.invalid:" + r.dest},
		"--rsh and -e":     {Src: r.src, Dest: r.dest, RsyncOpts: []string{"-ve false"}},
		"would replace":    {Src: r.src, Dest: r.dest, RsyncOpts: []string{"--rsh=false"}},
		"an empty word":    {Src: r.src, Dest: r.dest, RsyncOpts: []string{"''"}},
		"rsync_opts: ":     {Src: r.src, Dest: r.dest, RsyncOpts: []string{"--exclude='"}},
		"timeout is negat": {Src: r.src, Dest: r.dest, RsyncTimeout: -1},
		"a line break":     {Src: r.src, Dest: r.dest + "\nfalse"},
		"src":              {Dest: r.dest},
	} {
		assert.Contains(t, r.ends(result.Failed, s).Msg, cause)
		assert.NoDirExists(t, r.dest)
	}
}

func refusalIn(t *testing.T, err error) string {
	refusal, ok := errors.AsType[*action.UnsupportedError](err)
	require.True(t, ok, "%v", err)
	return refusal.Reason
}

func TestSynchronizeRefusesEmbeddedFiles(t *testing.T) {
	r := newSyncRig(t, nil)
	loader := playbook.Loader{FS: fstest.MapFS{
		"site.yml":     {Data: []byte("- {hosts: web, gather_facts: false, tasks: [{synchronize: {src: site/, dest: " + r.dest + "}}]}")},
		"files/site/a": {},
	}}
	plays, err := loader.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	_, err = new(drover.Runner).Run(t.Context(), inventory.Inventory{Hosts: []inventory.Host{{Name: "web", Dialer: local.Dialer{}}}}, plays...)
	assert.Contains(t, refusalIn(t, err), "only files on disk")
}

func TestSynchronizeLeavesRealFilesAloneForAFakeHost(t *testing.T) {
	for _, delegate := range []any{nil, "web", "localhost"} {
		dir := t.TempDir()
		synctest.Test(t, func(t *testing.T) {
			task := drover.Task{Action: builtin.Synchronize{Src: "testdata/", Dest: dir + "/dest", Mode: "pull"}, DelegateTo: delegate}
			inv := drovertest.Inventory(drovertest.NewMachine(t, "web"))
			_, err := new(drover.Runner).Run(t.Context(), inv, drover.Play{Hosts: "web", Tasks: []drover.Task{task}})
			assert.Contains(t, refusalIn(t, err), "stub this task")
		})
		assert.NoDirExists(t, dir+"/dest")
	}
}

// Each host's rsync is a script that notes its first argument.
func TestSynchronizeRunsWhereItIsDelegated(t *testing.T) {
	for delegate, want := range map[any]string{
		nil:         "web --server\n",
		"localhost": "web --server\n",
		"web":       "web --delay-updates\n",
		action.Template("{{ inventory_hostname }}"): "web --delay-updates\n",
		"other": "other --delay-updates\nweb --server\n",
	} {
		r := newSyncRig(t, nil)
		for i, host := range r.hosts {
			r.put(r.dir+host.Name+"/rsync", "#!/bin/sh\necho "+host.Name+" $1 >>"+r.dir+"log\nPATH=${PATH#*:} exec rsync \"$@\"\n")
			r.hosts[i].Dialer = withPath{r.dir + host.Name}
		}
		r.task.DelegateTo = delegate
		r.ends(result.Changed, builtin.Synchronize{Src: r.src, Dest: r.dest})
		log, err := os.ReadFile(r.dir + "log")
		require.NoError(t, err)
		assert.Equal(t, want, string(log), "%v", delegate)
	}
}

// withPath reaches this machine, with one more folder to find programs in. It can do nothing but Exec.
type withPath struct{ dir string }

func (d withPath) Dial(ctx context.Context) (connection.Connection, error) {
	conn, err := local.Dialer{}.Dial(ctx)
	return withPathConn{conn, d.dir}, err
}

type withPathConn struct {
	connection.Connection
	dir string
}

func (c withPathConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	own := *cmd
	own.Argv = append([]string{"env", "PATH=" + c.dir + ":" + os.Getenv("PATH")}, cmd.Argv...)
	return c.Connection.Exec(ctx, &own)
}

// The delegate's rsync is a script that asks the bridge for another command than the task's.
func TestADelegateGetsNoMoreThanTheTaskGives(t *testing.T) {
	r := newSyncRig(t, elsewhere{local.Dialer{}})
	r.task.DelegateTo = "other"
	r.task.Vars = map[string]any{"ansible_rsync_path": r.src + "client"}
	for words, cause := range map[string]string{
		"touch DEST": "does not start with",
		"rsync --server -r '$(mkdir DEST)' . DEST":       "not one plain word",
		"rsync --server -r . DEST../else":                "its path is",
		"rsync --server -r . DEST../else . DEST":         "has no option",
		"rsync --server --sender -r . DEST":              `no option "--sender"`,
		"rsync --server -rse.iL . DEST":                  "-s",
		"rsync --server -rKe.iL . DEST":                  "--keep-dirlinks",
		"rsync --server -r --delete . DEST":              `no option "--delete"`,
		"rsync --server -r --log-file DEST../log . DEST": `no option "--log-file=`,
	} {
		r.put(r.src+"client", "#!/bin/sh\nprintf '%s\\000' "+strings.ReplaceAll(words, "DEST", r.dest)+" '' >&4\nhead -c 1 <&3\n")
		res := r.ends(result.Failed, builtin.Synchronize{Src: r.src, Dest: r.dest})
		assert.Contains(t, res.Msg, "that is not the task's", words)
		assert.Contains(t, res.Msg, cause, words)
		assert.NoDirExists(t, r.dest, words)
	}

	r.runner.Check = true
	r.put(r.src+"client", "#!/bin/sh\nprintf '%s\\000' rsync --server -r . "+r.dest+" '' >&4\nhead -c 1 <&3\n")
	assert.Contains(t, r.ends(result.Failed, builtin.Synchronize{Src: r.src, Dest: r.dest}).Msg, "not a dry run")
}

func TestSynchronizeCutsALongListAndStillSeesTheChange(t *testing.T) {
	r := newSyncRig(t, elsewhere{local.Dialer{}})
	r.runner.MaxOutput = 10
	res := r.ends(result.Changed, builtin.Synchronize{Src: r.src, Dest: r.dest})
	assert.Equal(t, true, res.Data["stdout_truncated"])
	assert.Equal(t, r.holds(r.src), r.holds(r.dest))
}

func TestSynchronizeTimesOutOnAServerThatHangs(t *testing.T) {
	t.Parallel()
	r := newSyncRig(t, elsewhere{local.Dialer{}})
	res := r.ends(result.Failed, builtin.Synchronize{Src: r.src, Dest: r.dest, RsyncPath: "sleep 600; rsync", RsyncTimeout: time.Second})
	assert.Equal(t, 30, res.Data["rc"], res.Msg)
}

// slowly returns a transfer that takes many minutes, and calls then once both rsyncs are at it.
func (r *syncRig) slowly(then func()) builtin.Synchronize {
	r.put(r.src+"large", noise(8<<20))
	go func() {
		for r.Context().Err() == nil {
			if _, err := os.Stat(r.dest); err == nil {
				then()
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()
	return builtin.Synchronize{Src: r.src, Dest: r.dest, Compress: new(false), RsyncOpts: []string{"--bwlimit=10"}}
}

func (r *syncRig) noRsyncIsLeft() {
	r.Helper()
	assert.Eventually(r, func() bool {
		list, err := exec.Command("ps", "-e", "-ww", "-o", "args").Output()
		return err == nil && !strings.Contains(string(list), r.dest)
	}, time.Minute, 50*time.Millisecond)
}

func TestCancellingEndsBothRsyncs(t *testing.T) {
	t.Parallel()
	r := newSyncRig(t, elsewhere{local.Dialer{}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	res := r.runIn(ctx, r.slowly(cancel))
	assert.Contains(t, res.Msg, "cancel")
	r.noRsyncIsLeft()
}
