package finder_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/playbook/internal/finder"
	"github.com/drover/drover/playbook/internal/helper"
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
		// With no ansible-core to ask, the source decides between the builtin and an error.
		_, err := p.Project.Plugin(t.Context(), helper.Filter, "upper", true)
		assert.Equal(t, replaces, errors.Is(err, catalog.ErrNoCore), source)
	}
}

func TestTheFirstPluginOfANameWins(t *testing.T) {
	p := place(t, finder.Settings{}, "lookup_plugins/env.py", "", "r/lookup_plugins/env.py", "", "r/lookup_plugins/late.py", "")
	assert.False(t, p.Project.MayBeLookup("late"))
	require.NoError(t, p.Project.AddRole(t.Context(), root+"/r", false))
	assert.True(t, p.Project.MayBeLookup("late"))

	_, err := p.Project.Plugin(t.Context(), helper.Lookup, "ansible.legacy.env", true)
	assert.ErrorContains(t, err, "the lookup plugin "+root+"/lookup_plugins/env.py is written in Python")
	plugin, err := p.Project.Plugin(t.Context(), helper.Lookup, "ansible.builtin.env", true)
	require.NoError(t, err)
	assert.Nil(t, plugin)
}

func TestWhichActionsAPluginReplaces(t *testing.T) {
	settings := finder.Settings{Own: map[string]action.ActionPlugin{"fail": builtin.Debug{}}}
	p := place(t, settings, "action_plugins/copy.py", "", "action_plugins/fail.py", "",
		"collections/ansible_collections/my/own/plugins/action/debug.py", "")
	p.Collections = []string{"my.own"}
	for name, want := range map[string]bool{
		"copy": true, "template": true, "debug": true, "ansible.builtin.copy": false, "ansible.legacy.debug": false, "fail": false,
	} {
		_, replaced := p.Replacement(t.Context(), name)
		assert.Equal(t, want, replaced, name)
	}
}

func TestACollectionsRoleBringsNoPlugins(t *testing.T) {
	project := place(t, finder.Settings{}, "r/vars_plugins/v.py", "").Project
	require.NoError(t, project.AddRole(t.Context(), root+"/r", true))
	assert.Empty(t, project.PluginNames(t.Context(), helper.Vars))
	for range 2 {
		require.NoError(t, project.AddRole(t.Context(), root+"/r", false))
		assert.Equal(t, 1, project.CountPlugins(t.Context(), helper.Vars))
	}
}

func TestAnUnknownKindOfPluginIsRefused(t *testing.T) {
	project := finder.New(finder.Settings{PluginPaths: map[string][]string{"callback": nil}})
	assert.ErrorContains(t, project.AddConfiguredPlugins(), `"callback"`)
}
