package playbook_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/playbook"
)

const (
	upperFilter = `
def shout(text, default=None):
    return {'join': text}

class FilterModule(object):
    def filters(self):
        # 'lower': shout,
        return {
            'upper': shout,
        }
`
	showUpper = `debug: {msg: "{{ 'a' | upper }}"}`
)

func TestPythonPluginWithABuiltinsNameIsRefused(t *testing.T) {
	for _, c := range []struct{ task, file, source string }{
		{showUpper, "filter_plugins/a.py", upperFilter},
		{showUpper, "roles/later/filter_plugins/a.py", upperFilter},
		{showUpper, "configured/filter/inner/a.py", upperFilter},
		{showUpper, "filter_plugins/a.py", "class FilterModule:\r\n\ttable = dict(upper=str.lower)\r\n\tdef filters(self): return self.table\r\n"},
		{`debug: {msg: "{{ ['a'] | map('ansible.legacy.upper') }}"}`, "filter_plugins/a.py", upperFilter},
		{`{debug: , when: 1 is odd}`, "test_plugins/a.py", "class TestModule:\n  def tests(self):\n    return {\"odd\": lambda n: False}"},
		{`debug: {msg: "{{ lookup('env', 'X', errors='ignore') }}"}`, "lookup_plugins/env.py", ""},
		{`{debug: , with_items: [1]}`, "lookup_plugins/items.py", ""},
		{`set_fact: {a: 1}`, "action_plugins/set_fact.py", ""},
		{`action: "{{ 'debug' }}"`, "roles/later/action_plugins/debug.py", ""},
		{`ansible.builtin.template: {src: a, dest: /a}`, "action_plugins/copy.py", ""},
		{`{debug: , collections: [my.own]}`, "collections/ansible_collections/my/own/plugins/action/debug.py", ""},
	} {
		l := &playbook.Loader{
			FS:     tree("site.yml", playOf(c.task, "import_role: {name: later}"), "roles/later/tasks/main.yml", "", c.file, c.source),
			Config: playbook.Config{PluginPaths: map[string][]string{"filter": {"configured/filter"}}},
		}
		_, err := runOnFake(t, l)
		assert.ErrorContains(t, err, c.file+", which is written in Python", c.task)
	}
}

func TestPythonPluginsLeaveOtherNamesAlone(t *testing.T) {
	l := &playbook.Loader{
		FS: tree("filter_plugins/a.py", upperFilter, "lookup_plugins/env.py", "", "action_plugins/fail.py", "", "action_plugins/assert.py", "",
			"vars_plugins/__init__.py", "", "vars_plugins/off.py", "class VarsModule:\n    REQUIRES_ENABLED = True\n",
			"site.yml", playOf("fail:", `ansible.builtin.assert: {that: [
        "['a'] | join | lower | default('') | ansible.builtin.upper == 'A'", "'a' | upper == 'Go'", "q('ansible.builtin.env', 'NO_SUCH') == ['']"]}`)),
		Filters: map[string]playbook.Func{"upper": func([]any, map[string]any) (any, error) { return "Go", nil }},
		Actions: map[string]action.ActionPlugin{"fail": builtin.Debug{}},
	}
	_, err := runOnFake(t, l)
	assert.NoError(t, err)
}

func TestNeedsReportsAReplacedBuiltinAsMissing(t *testing.T) {
	l := playbook.Loader{FS: tree("site.yml", playOf(showUpper), "filter_plugins/a.py", upperFilter, "action_plugins/debug.py", "")}
	needs, err := l.Needs(t.Context(), "site.yml")
	require.NoError(t, err)
	for _, name := range []string{"upper", "debug"} {
		assert.True(t, slices.ContainsFunc(needs, func(n playbook.Need) bool { return n.Name == name && n.Support == playbook.Missing }), name)
	}
}

func TestVarsPluginsAreRefusedByName(t *testing.T) {
	for _, file := range []string{"vars_plugins/v.py", "roles/r/vars_plugins/v.py", "configured/v.py"} {
		l := playbook.Loader{
			FS:     tree("site.yml", "- {hosts: all, roles: [r]}", "roles/r/tasks/main.yml", "", file, ""),
			Config: playbook.Config{PluginPaths: map[string][]string{"vars": {"configured"}}},
		}
		_, err := l.Load(t.Context(), "site.yml")
		assert.ErrorContains(t, err, file+" is a vars plugin")
	}
}

func TestVarsPluginBesideTheInventoryIsPassedOverAsInAnsible(t *testing.T) {
	l := playbook.Loader{FS: tree("inv/hosts", "h1", "inv/vars_plugins/v.py", "")}
	for _, source := range []string{"inv", "inv/hosts"} {
		_, err := l.Inventory(t.Context(), source)
		assert.NoError(t, err)
	}
}
