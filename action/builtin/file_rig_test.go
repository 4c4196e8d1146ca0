package builtin_test

import (
	"context"
	"math/rand/v2"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// A fileRig runs actions on one target, in a directory of its own there.
type fileRig struct {
	testing.TB
	dialer connection.Dialer
	pool   *connection.Pool
	dir    string
	env    map[string]any
	vars   map[string]any
	async  *executor.Async
	check  bool
	diffs  []result.Diff
}

func newFileRig(t testing.TB, dialer connection.Dialer) *fileRig {
	r := &fileRig{TB: t, dialer: dialer, pool: new(connection.Pool)}
	t.Cleanup(func() { r.pool.Close() })
	return r
}

func localRig(t testing.TB) *fileRig { return rigThrough(t, local.Dialer{}) }

// rigThrough is for a dialer that reaches this machine.
func rigThrough(t testing.TB, dialer connection.Dialer) *fileRig {
	dir := t.TempDir()
	r := newFileRig(t, dialer)
	r.dir = dir
	return r
}

// remoteRig is for a target that has a /tmp of its own.
func remoteRig(t testing.TB, dialer connection.Dialer) *fileRig {
	r := newFileRig(t, dialer)
	r.dir = decodeAs[builtin.FileResult](t, r.changes(builtin.Tempfile{State: builtin.Directory})).Path
	return r
}

// busyBoxServer has BusyBox and nothing else, not even /proc.
func busyBoxServer(t testing.TB, config ...string) *testenv.Server {
	return testenv.SSHD(t, testenv.Options{BusyBox: true, Config: config, Setup: "umount /run/busybox/proc"})
}

// onEachTarget runs test locally and on a fake host, and in integration tests on BusyBox and as an ordinary user over OpenSSH.
func onEachTarget(t *testing.T, test func(r *fileRig)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) { test(localRig(t)) })
	t.Run("fake", func(t *testing.T) { test(remoteRig(t, drovertest.NewHost(t, "fake"))) })
	t.Run("busybox", func(t *testing.T) { test(remoteRig(t, busyBoxServer(t).Dialer())) })
	t.Run("user", func(t *testing.T) {
		server := testenv.SSHD(t, testenv.Options{Users: []testenv.User{{Name: "plain", Shell: "/bin/bash"}}})
		dialer := server.Dialer()
		dialer.User = "plain"
		r := newFileRig(t, dialer)
		r.dir = server.Dir + "/plain"
		test(r)
	})
}

func (r *fileRig) at(name string) string { return r.dir + "/" + name }

func (r *fileRig) runIn(ctx context.Context, a action.ActionPlugin) result.Report {
	r.Helper()
	var rec drovertest.Recorder
	runner := drover.Runner{Callbacks: []result.Handler{&rec}, Connections: r.pool, Check: r.check, Diff: r.diffs != nil}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "target", Dialer: r.dialer}}}
	_, err := runner.Run(ctx, inv, drover.Play{Hosts: "all", Tasks: []drover.Task{{Name: "task", Action: a, Env: r.env, Vars: r.vars, Async: r.async}}})
	res := rec.Result("target", "task")
	require.NotNil(r, res, "%v", err)
	for _, e := range drovertest.Events[*result.FileDiff](&rec) {
		r.diffs = append(r.diffs, e.Diff)
	}
	return res.Report
}

func (r *fileRig) ends(want result.Status, a action.ActionPlugin) result.Report {
	r.Helper()
	res := r.runIn(r.Context(), a)
	require.Equal(r, want, res.Status, "%s: %s %v", a.Info().Name, res.Msg, res.Data)
	return res
}

func (r *fileRig) ok(a action.ActionPlugin) result.Report { r.Helper(); return r.ends(result.OK, a) }

func (r *fileRig) changes(a action.ActionPlugin) result.Report {
	r.Helper()
	return r.ends(result.Changed, a)
}

func (r *fileRig) fails(a action.ActionPlugin, cause string) result.Report {
	r.Helper()
	res := r.ends(result.Failed, a)
	require.Contains(r, res.Msg, cause)
	return res
}

// converges checks that a is predicted without being done, is done, and is then done with.
func (r *fileRig) converges(a action.ActionPlugin) result.Report {
	r.Helper()
	before := r.tree()
	r.check = true
	r.changes(a)
	require.Equal(r, before, r.tree(), "check mode changed something")
	r.check = false
	res := r.changes(a)
	r.ok(a)
	return res
}

func (r *fileRig) conn() connection.Binding {
	return r.pool.Bind(connection.Target{Host: "target", Dialer: r.dialer})
}

func (r *fileRig) apply(changes ...remote.Change) {
	r.Helper()
	require.NoError(r, remote.Apply(r.Context(), r.conn(), changes...))
}

func (r *fileRig) write(name, content string) {
	r.Helper()
	r.apply(remote.Change{Op: remote.Mkdir, Path: path.Dir(r.at(name))},
		remote.Change{Op: remote.Write, Path: r.at(name), Content: strings.NewReader(content)})
}

func (r *fileRig) link(name, target string) {
	r.Helper()
	r.apply(remote.Change{Op: remote.Symlink, Path: r.at(name), From: target})
}

func (r *fileRig) stat(name string) remote.File {
	r.Helper()
	f, err := remote.Stat(r.Context(), r.conn(), remote.Query{Path: r.at(name), Read: 8 << 20, Depth: -1})
	require.NoError(r, err)
	return f
}

func (r *fileRig) read(name string) string {
	r.Helper()
	f := r.stat(name)
	require.True(r, f.IsRegular(), "%q is not a file", name)
	return string(f.Content)
}

// names lists all that is below a directory.
func (r *fileRig) names(dir string) (names []string) {
	r.Helper()
	top := r.stat(dir)
	for _, f := range top.Entries {
		names = append(names, f.Path[len(top.Path)+1:])
	}
	return names
}

// tree describes every path closely enough to show any change.
func (r *fileRig) tree() map[string][4]any {
	r.Helper()
	state := map[string][4]any{}
	for _, f := range r.stat(".").Entries {
		state[f.Path] = [4]any{f.Mode, f.UID, f.Inode, f.Size}
	}
	return state
}

func decodeAs[T any](t testing.TB, res result.Report) T {
	t.Helper()
	v, err := result.Decode[T](res)
	require.NoError(t, err)
	return v
}

// execOnly is a Dialer whose connections can only run commands, and count them.
type execOnly struct {
	connection.Dialer
	commands atomic.Int32
	// seen, if not nil, is shown each command.
	seen func(*connection.Cmd)
}

type execOnlyConn struct {
	connection.Connection
	dialer *execOnly
}

func (d *execOnly) Dial(ctx context.Context) (connection.Connection, error) {
	conn, err := d.Dialer.Dial(ctx)
	return execOnlyConn{conn, d}, err
}

func (c execOnlyConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	if c.dialer.commands.Add(1); c.dialer.seen != nil {
		c.dialer.seen(cmd)
	}
	return c.Connection.Exec(ctx, cmd)
}

// noise is n bytes that are the same each time and do not compress.
func noise(n int) string {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	return string(data)
}
