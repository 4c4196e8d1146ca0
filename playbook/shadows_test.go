package playbook_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/dev/pyhost"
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

func TestNativePolicyRefusesAPluginWithABuiltinsName(t *testing.T) {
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
			Config: playbook.Config{Modules: playbook.NativeOnly, PluginPaths: map[string][]string{"filter": {"configured/filter"}}},
		}
		_, err := runOnFake(t, l)
		assert.ErrorContains(t, err, "is written in Python, and the module policy 'native' starts no Python", c.task)
	}
}

func TestPluginsThatAreNotUsedStartNoPython(t *testing.T) {
	l := &playbook.Loader{
		FS: tree("filter_plugins/a.py", upperFilter, "lookup_plugins/env.py", "", "action_plugins/fail.py", "", "action_plugins/assert.py", "",
			"vars_plugins/__init__.py", "", "vars_plugins/off.py", "class VarsModule:\n    REQUIRES_ENABLED = True\n",
			"site.yml", playOf("fail:", `ansible.builtin.assert: {that: [
        "['a'] | join | lower | default('') | ansible.builtin.upper == 'A'", "'a' | upper == 'Go'", "q('ansible.builtin.env', 'NO_SUCH') == ['']"]}`)),
		Filters: map[string]playbook.Func{"upper": func([]any, map[string]any) (any, error) { return "Go", nil }},
		Actions: map[string]action.ActionPlugin{"fail": builtin.Debug{}},
		Config:  playbook.Config{AnsibleCore: coreThatMustNotStart(t)},
	}
	_, err := runOnFake(t, l)
	assert.NoError(t, err)
}

func TestNeedsReportsAPluginAsMissingWithoutAnsibleCore(t *testing.T) {
	l := playbook.Loader{Config: playbook.Config{AnsibleCore: t.TempDir()}, FS: tree("site.yml", playOf(showUpper), "filter_plugins/a.py", upperFilter, "action_plugins/debug.py", "")}
	needs, err := l.Needs(t.Context(), "site.yml")
	require.NoError(t, err)
	for _, name := range []string{"upper", "debug"} {
		assert.True(t, slices.ContainsFunc(needs, func(n playbook.Need) bool { return n.Name == name && n.Support == playbook.Missing }), name)
	}
}

// coreThatMustNotStart returns an installation of ansible-core whose Python fails the test.
func coreThatMustNotStart(t *testing.T) string {
	prefix := t.TempDir()
	started := filepath.Join(prefix, "started")
	for name, content := range map[string]string{
		"bin/python3":          "#!/bin/sh\ntouch " + started,
		"bin/ansible-playbook": "#!" + prefix + "/bin/python3\n",
		"lib/python3/site-packages/ansible/release.py":            "__version__ = '2.20.3'",
		"lib/python3/site-packages/ansible/module_utils/basic.py": "",
	} {
		require.NoError(t, os.Chmod(pyhost.Write(t, prefix, name, content), 0o755))
	}
	t.Cleanup(func() { assert.NoFileExists(t, started) })
	return prefix
}

func TestWithoutAnsibleCoreTheErrorSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", "")
	for file, task := range map[string]string{
		"vars_plugins/v.py": "debug:", "roles/r/vars_plugins/v.py": "debug:", "configured/v.py": "debug:",
		"filter_plugins/a.py": showUpper, "action_plugins/own.py": "own:", "lookup_plugins/own.py": "{debug: , with_own: [1]}",
	} {
		l := &playbook.Loader{
			FS:     tree("site.yml", playOf("import_role: {name: r}"), "roles/r/tasks/main.yml", "- "+task, file, upperFilter),
			Config: playbook.Config{PluginPaths: map[string][]string{"vars": {"configured"}}},
		}
		_, err := runOnFake(t, l)
		assert.ErrorContains(t, err, file+" is written in Python")
		assert.ErrorContains(t, err, "pipx install ansible-core")
	}
}

func TestVarsPluginBesideOnlyTheInventoryIsPassedOverWithAWarning(t *testing.T) {
	for playbookDir, want := range map[string]int{"": 1, "inv": 0} {
		var warnings []string
		l := playbook.Loader{
			FS:     tree("inv/hosts", "h1", "inv/vars_plugins/v.py", ""),
			Config: playbook.Config{PlaybookDir: playbookDir},
			Warn:   func(msg string) { warnings = append(warnings, msg) },
		}
		_, err := l.Inventory(t.Context(), "inv")
		require.NoError(t, err)
		assert.Len(t, warnings, want)
	}
}
