package finder_test

import (
	"path"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/finder"
	"github.com/drover/drover/result"
)

const (
	root   = files.MountPoint
	script = "#!/bin/sh\necho '{\"mine\": true}'"
)

// place returns the place of a playbook beside files, which are alternating names and contents. It has no ansible-core.
func place(t *testing.T, settings finder.Settings, namesAndContents ...string) finder.Place {
	t.Helper()
	mount := fstest.MapFS{}
	for pair := range slices.Chunk(namesAndContents, 2) {
		mount[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	settings.Tree = files.Tree{Mount: mount}
	settings.Abs = func(dir string) string { return path.Join(root, dir) }
	settings.Builtin = builtin.Actions()
	settings.AnsibleCore = t.TempDir()
	project := finder.New(settings)
	require.NoError(t, project.AddPlaybookDir(t.Context(), root, false))
	return finder.Place{Project: project, Dir: root}
}

func find(t *testing.T, p finder.Place, name string) finder.Action {
	t.Helper()
	found, known := p.Action(name)
	require.True(t, known, name)
	return found
}

func TestWhatANameMeans(t *testing.T) {
	settings := finder.Settings{Own: map[string]action.ActionPlugin{"ping": builtin.Debug{}}, Library: []string{"more"}}
	p := place(t, settings, "library/stat", script, "library/ping", script, "library/copy", script, "more/deep/mine", script)
	for name, want := range map[string]struct {
		plain  action.ActionPlugin
		behind bool
	}{
		"apt":                  {builtin.Apt{}, true},
		"debug":                {builtin.Debug{}, false},
		"ping":                 {builtin.Debug{}, false},
		"copy":                 {builtin.Copy{}, true},
		"ansible.builtin.stat": {builtin.Stat{}, true},
		"stat":                 {python.Module{}, false},
		"mine":                 {python.Module{}, false},
		"a10_server":           {python.Module{}, false},
		"not.yet.installed":    {python.Module{}, false},
	} {
		found := find(t, p, name)
		assert.IsType(t, want.plain, found.Plain(), name)
		assert.Equal(t, want.behind, found.Behind() != nil, name)
	}
	for _, name := range []string{"typo", "ansible.builtin.mine"} {
		_, known := p.Action(name)
		assert.False(t, known, name)
	}
}

func TestPolicies(t *testing.T) {
	args := map[string]any{"path": "/"}
	assert.False(t, find(t, place(t, finder.Settings{}), "stat").Module.Preferred(args))

	preferring := find(t, place(t, finder.Settings{Policy: finder.PreferModule}), "stat")
	bound, err := action.Bind(preferring.Standalone(), action.Vars{}, args)
	require.NoError(t, err)
	require.IsType(t, python.Module{}, bound)
	assert.Equal(t, args, bound.(python.Module).Args)

	strict := place(t, finder.Settings{Policy: finder.NativeOnly}, "library/mine", script)
	assert.Nil(t, find(t, strict, "stat").Behind())
	_, err = find(t, strict, "mine").Module.Foresee(t.Context(), nil)
	assert.ErrorContains(t, err, "allows only native ones")
}

func TestAStandaloneActionTurnsToItsModule(t *testing.T) {
	p := place(t, finder.Settings{}, "r/library/stat", script)
	stat := find(t, p, "stat").Standalone()
	var pool connection.Pool
	defer pool.Close()
	run := func(args map[string]any) (result.Outcome, error) {
		bound, err := action.Bind(stat, action.Vars{}, args)
		require.NoError(t, err)
		conn := pool.Bind(connection.Target{Dialer: local.Dialer{}})
		defer conn.Close()
		s := scope.New(t.Context(), &scope.Task{}, scope.Dict{Dict: value.NewDict("ansible_remote_tmp", t.TempDir())})
		return bound.Run(t.Context(), &action.Request{Conn: conn, Vars: action.Vars(s.Handle())})
	}
	out, err := run(map[string]any{"path": "/"})
	require.NoError(t, err)
	assert.Contains(t, value.Plain(out.Data), "stat")
	assert.Empty(t, out.Via)

	refused := map[string]any{"path": "/", "bogus": 1}
	_, err = run(refused)
	assert.ErrorContains(t, err, "bogus\nAnsible's module cannot take over")

	require.NoError(t, p.Project.AddRole(t.Context(), root+"/r", false))
	out, err = run(refused)
	require.NoError(t, err)
	assert.Equal(t, "python", out.Via)
	assert.Contains(t, value.Plain(out.Data), "mine")
}

func TestTemplateIsTakenOverByCopy(t *testing.T) {
	template := find(t, place(t, finder.Settings{}), "template")
	args := map[string]any{"src": "a", "dest": "/a"}
	_, err := template.Module.ForeseeTakeover(t.Context(), args, false)
	assert.ErrorContains(t, err, "ansible.builtin.copy")
	assert.Equal(t, map[string]any{"src": "a", "dest": "/a"}, args)
}

func TestNamesOfOneModuleAndItsGroups(t *testing.T) {
	const collection = "collections/ansible_collections/my/own/"
	p := place(t, finder.Settings{}, collection+"plugins/modules/a", script, collection+"plugins/modules/b", script,
		collection+"meta/runtime.yml", "action_groups: {some: [a]}")
	p.Collections = []string{"my.own"}
	s := scope.New(t.Context(), &scope.Task{})
	assert.True(t, find(t, p, "a").Same(s, find(t, p, "my.own.a")))
	assert.False(t, find(t, p, "b").Same(s, find(t, p, "my.own.a")))
	for name, want := range map[string]bool{"a": true, "b": false, "stat": false, "debug": false} {
		member, err := find(t, p, name).InGroup(s, "my.own.some")
		require.NoError(t, err)
		assert.Equal(t, want, member, name)
	}
}
