package drovertest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// spy is a test that keeps its complaints.
type spy struct {
	testing.TB
	said strings.Builder
}

func (s *spy) Error(args ...any)                 { fmt.Fprint(&s.said, args...) }
func (s *spy) Errorf(format string, args ...any) { fmt.Fprintf(&s.said, format, args...) }

func run(t *testing.T, runner drover.Runner, host *drovertest.Host, tasks ...drover.Task) (*drovertest.Recorder, error) {
	rec := new(drovertest.Recorder)
	runner.Callbacks = []result.Handler{rec}
	_, err := runner.Run(t.Context(), drovertest.Inventory(host), drover.Play{Hosts: "all", Tasks: tasks})
	return rec, err
}

func TestCommandWithNoRuleFailsTheTest(t *testing.T) {
	test := &spy{TB: t}
	host := drovertest.NewHost(test, "web", drovertest.Rule{Command: "a.b *", Times: 1})
	task := drover.Task{Name: "Try", Action: builtin.Shell{Cmd: "a.b c\nd"}, IgnoreErrors: true}
	rec, err := run(t, drover.Runner{}, host, task, task)
	require.NoError(t, err)
	assert.Equal(t, []string{"changed: Try", "failed: Try"}, rec.Trace("web"))
	assert.Equal(t, `drovertest: add a rule to host web, or stub the task "Try": it ran "a.b c\nd"`, test.said.String())
	assert.Nil(t, rec.Result("web", "Other"))
}

func TestRuleSeesTheCallAndWritesLive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := drovertest.NewHost(t, "web", drovertest.Rule{Command: "greet *", Stdout: "!", Run: func(_ context.Context, call drovertest.Call, stdout, _ io.Writer) int {
			fmt.Fprint(stdout, call.User, call.Dir, call.Env["A"], call.Stdin)
			time.Sleep(time.Hour)
			return 3
		}})
		rec, err := run(t, drover.Runner{}, host, drover.Task{
			Action: builtin.Command{Argv: []string{"greet", "$HOME"}, Chdir: "/", Stdin: "in"},
			Become: &connection.Become{User: "app"}, Env: map[string]any{"A": 1},
		})
		require.ErrorIs(t, err, drover.ErrFailed)
		res := rec.Result("web", "command")
		assert.Equal(t, []any{3, "app/1in\n!"}, []any{res.Data["rc"], res.Data["stdout"]})
		assert.Equal(t, time.Hour, res.Time.Sub(drovertest.Events[*result.Output](rec)[0].Time))
		assert.Equal(t, []string{"greet $HOME"}, host.Commands())
	})
}

func TestActionsOnFilesNeedNoRule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := drovertest.NewHost(t, "web")
		host.WriteFile("/etc/a", "one\n", 0o644)
		sources := fstest.MapFS{"t": {Data: []byte("{{ 1 + 1 }}\n")}}
		for _, a := range []action.ActionPlugin{
			builtin.Ping{}, builtin.Setup{}, builtin.WaitForConnection{}, builtin.WaitFor{Path: "/etc/a", SearchRegex: "one"},
			builtin.Stat{Path: "/etc/a"}, builtin.Slurp{Src: "/etc/a"}, builtin.Find{Paths: []string{"/etc"}, Contains: "one"},
			builtin.Fetch{Src: "/etc/a", Dest: t.TempDir()}, builtin.Tempfile{},
			builtin.File{Path: "/srv/d", State: builtin.Directory, Owner: "app"},
			builtin.File{Path: "/srv/now", State: builtin.Touched},
			builtin.Template{Src: "t", FS: sources, Dest: "/srv/d/t", Backup: true},
			builtin.Assemble{Src: "/srv/d", Dest: "/etc/a"},
			builtin.LineInFile{Path: "/etc/a", Line: "three"}, builtin.Replace{Path: "/etc/a", Regexp: "three", Replace: "3"},
			builtin.Command{Cmd: "never", Creates: "/etc/a*"}, builtin.Shell{Cmd: "never", Removes: "/absent"},
		} {
			_, err := run(t, drover.Runner{}, host, drover.Task{Action: a})
			require.NoError(t, err, "%+v", a)
		}
		content, _ := host.ReadFile("/etc/a")
		assert.Equal(t, "2\n3\n", content)
	})
}

func TestCreatesMatchesAsPythonsGlob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := drovertest.NewHost(t, "web")
		host.WriteFile("/srv/app/.hidden", "", 0o644)
		// The host has no rule for the command, so running it would fail the test.
		for _, guarded := range []builtin.Command{
			{Creates: "/srv/app/.h*"}, {Creates: "/srv/*/"}, {Creates: "/srv/[^a]pp"}, {Removes: "/srv/app/*"},
		} {
			guarded.Cmd = "never"
			_, err := run(t, drover.Runner{}, host, drover.Task{Action: guarded})
			require.NoError(t, err, "%+v", guarded)
		}
	})
}

func TestStubsAnswerToEveryNameOfAnAction(t *testing.T) {
	loader := playbook.Loader{FS: fstest.MapFS{"site.yml": {Data: []byte(`
- hosts: all
  gather_facts: false
  tasks:
    - systemd: {name: "{{ item }}"}
      loop: [a]
    - ansible.builtin.systemd_service: {name: b}
    - apt: {name: c}
    - {name: Special, apt: {name: d}, async: 10}
    - acme.tools.absent: {}
`)}}}
	plays, err := loader.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	unit, apt := &drovertest.Stub{}, &drovertest.Stub{Outcome: result.Outcome{Changed: true}}
	var rec drovertest.Recorder
	runner := drover.Runner{Callbacks: []result.Handler{&rec}, Executor: drovertest.Stubs{
		Tasks:   map[string]*drovertest.Stub{"Special": {}},
		Actions: map[string]*drovertest.Stub{"systemd": unit, "ansible.builtin.apt": apt, "acme.tools.absent": {Err: errors.New("no")}},
	}}
	_, err = runner.Run(t.Context(), drovertest.Inventory(drovertest.NewHost(t, "web")), plays...)
	require.ErrorIs(t, err, drover.ErrFailed)
	assert.Equal(t, []string{"ok: systemd", "ok: ansible.builtin.systemd_service", "changed: apt", "ok: Special", "failed: acme.tools.absent"}, rec.Trace("web"))
	assert.Len(t, unit.Calls(), 2)
	assert.Equal(t, []drovertest.StubCall{{Host: "web", Task: "apt", Args: map[string]any{"name": "c"}}}, apt.Calls())
}

func TestStubDoesNotHideAnActionThatCannotBeBuilt(t *testing.T) {
	runner := drover.Runner{Executor: drovertest.Stubs{Actions: map[string]*drovertest.Stub{"apt": {}}}}
	rec, err := run(t, runner, drovertest.NewHost(t, "web"), drover.Task{Action: action.From(func(v action.Vars) (builtin.Apt, error) {
		names, err := action.Get[[]string](v, "packages")
		return builtin.Apt{Name: names}, err
	})})
	require.ErrorIs(t, err, drover.ErrFailed)
	assert.Equal(t, "'packages' is undefined", rec.Result("web", "apt").Msg)
}

// flaws are the ways in which marker can break an action's contract.
type flaws struct{ WritesInCheck, NeverWrites, AlwaysChanged, NeverChanged, RewritesQuietly, OtherDiff bool }

var marker = action.Define(action.Info{Name: "marker", Check: true}, func(ctx context.Context, req *action.Request, is flaws) (result.Outcome, error) {
	f, err := remote.Stat(ctx, req.Conn, remote.Query{Path: "marker", Read: 9})
	out := result.Outcome{Changed: is.AlwaysChanged || !f.Exists && !is.NeverChanged}
	if is.OtherDiff {
		out.Diffs = []result.Diff{{After: fmt.Sprint(req.Check)}}
	}
	if err != nil || is.NeverWrites || req.Check && !is.WritesInCheck || f.Exists && !is.RewritesQuietly {
		return out, err
	}
	return out, remote.Apply(ctx, req.Conn, remote.Change{Op: remote.Write, Path: "marker", Content: strings.NewReader(string(f.Content) + "x")})
})

func TestActionCatchesEachFlaw(t *testing.T) {
	complaint := func(target connection.Dialer, is flaws) string {
		test := &spy{TB: t}
		drovertest.TestAction(test, target, marker(is))
		return test.said.String()
	}
	assert.Empty(t, complaint(drovertest.NewHost(t, "web"), flaws{}))
	for want, is := range map[string]flaws{
		"predicts the change: the host was changed":          {WritesInCheck: true},
		"predicts the change: the status is ok":              {NeverChanged: true},
		"predicts no second change: the status is changed":   {NeverWrites: true},
		"no second change: the status is changed":            {AlwaysChanged: true},
		"a second run changes nothing: the host was changed": {RewritesQuietly: true},
		"but check mode gave":                                {OtherDiff: true},
	} {
		assert.Contains(t, complaint(drovertest.NewHost(t, "web"), is), want)
	}
	assert.Contains(t, complaint(local.Dialer{Dir: t.TempDir()}, flaws{WritesInCheck: true}), "check mode changed nothing")
}
