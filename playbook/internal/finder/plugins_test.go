package finder_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/playbook/internal/finder"
)

func TestOnlyTheKeysOfAPluginsTableAreItsNames(t *testing.T) {
	const class = "class FilterModule:\n  def filters(self):\n    "
	for source, replaces := range map[string]bool{
		class + `"""Like 'upper', or {'upper': f}."""` + "\n    return {'mine': f}":        false,
		class + "return {'mine': f}  # unlike 'upper'":                                     false,
		class + "return {'mine': lambda x, upper=f: x}":                                    false,
		class + "return {'a': partial(f, upper=g), 'b': partial(f, 'upper')}":              false,
		"def f(x, upper=str):\n  return {'upper': x}\nT = {'f': f}\n" + class + "return T": false,

		class + "return {'a': lambda x: '#}', 'upper': (f)}":                 true,
		class + "return {n: f for n in ('lower', 'upper')}":                  true,
		class + "t = {'a': f}\n    t.update(upper=f)\n    return t":          true,
		class + "return build()\ndef build():\n  t['upper'] = f\n  return t": true,
		class + "return self.t\n  def __init__(self): self.t = {'upper': f}": true,
		"T = {'upper': f}\n" + class + "return {'a': f, **T}":                true,
	} {
		p := place(t, finder.Settings{}, "filter_plugins/a.py", source)
		_, found := p.Project.Plugin(finder.FilterKind, "upper")
		assert.Equal(t, replaces, found, source)
	}
}

func TestTheFirstPluginOfANameWins(t *testing.T) {
	p := place(t, finder.Settings{}, "lookup_plugins/env.py", "", "r/lookup_plugins/env.py", "", "r/lookup_plugins/late.py", "")
	assert.False(t, p.MayBeLookup("late"))
	require.NoError(t, p.Project.AddRole(root+"/r", false))
	assert.True(t, p.MayBeLookup("late"))

	plugin, _ := p.Project.Plugin(finder.LookupKind, "ansible.legacy.env")
	assert.Equal(t, finder.Plugin{Kind: finder.LookupKind, Name: "ansible.legacy.env", File: root + "/lookup_plugins/env.py"}, plugin)
	_, found := p.Project.Plugin(finder.LookupKind, "ansible.builtin.env")
	assert.False(t, found)
}

func TestWhichActionsAPluginReplaces(t *testing.T) {
	settings := finder.Settings{Own: map[string]action.ActionPlugin{"fail": builtin.Debug{}}}
	p := place(t, settings, "action_plugins/copy.py", "", "action_plugins/fail.py", "",
		"collections/ansible_collections/my/own/plugins/action/debug.py", "")
	p.Collections = []string{"my.own"}
	for name, want := range map[string]string{
		"copy": "copy", "template": "copy", "debug": "debug", "ansible.builtin.copy": "", "ansible.legacy.debug": "", "fail": "",
	} {
		plugin, found := p.ActionPlugin(name)
		assert.Equal(t, want != "", found, name)
		assert.Equal(t, want, plugin.Name, name)
	}
}

func TestAVarsPluginIsRefusedEachTimeButNotInACollectionsRole(t *testing.T) {
	project := place(t, finder.Settings{}, "r/vars_plugins/v.py", "").Project
	assert.NoError(t, project.AddRole(root+"/r", true))
	for range 2 {
		assert.ErrorContains(t, project.AddRole(root+"/r", false), "v.py is a vars plugin")
	}
}

func TestAnUnknownKindOfPluginIsRefused(t *testing.T) {
	project := finder.New(finder.Settings{PluginPaths: map[string][]string{"callback": nil}})
	assert.ErrorContains(t, project.AddConfiguredPlugins(), `"callback"`)
}
