package playbook_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/playbook"
)

func TestNeeds(t *testing.T) {
	l := playbook.Loader{
		Config:  playbook.Config{AnsibleCore: t.TempDir()},
		Actions: map[string]action.ActionPlugin{"mine": builtin.Ping{}},
		FS: tree(
			"site.yml", `
- hosts: all
  vars_files: [more.yml]
  tasks:
    - {mine: , when: "x is odd_test"}
    - {stat: {path: /, bogus: 1}}
    - {stat: {path: "{{ x | basename }}"}, with_odd_loop: 1}
    - {typo: }
    - {ping: some words}
    - {action: "{{ x }}"}
    - include_role: {name: web}
    - include_role: {name: absent}
    - include_role: {name: "acme.base.{{ x }}"}
    - {debug: {var: x | in_var}}
  handlers:
    - {name: h, script_module: }
`,
			"more.yml", `a: "{{ lookup('odd_lookup') }}"`,
			"library/script_module", "#!/bin/sh",
			"roles/web/library/python_script.py", "#!/usr/bin/env python3\n# WANT_JSON",
			"roles/web/defaults/main.yml", `b: ["{{ x | map('in_defaults') }}"]`,
			"roles/web/tasks/main.yml", `[include_tasks: "on-{{ os }}.yml", include_vars: "{{ os }}.yml", include_tasks: main.yml]`,
			"roles/web/tasks/on-debian.yml", `[python_script: , template: src=conf.j2 dest=/a]`,
			"roles/web/tasks/unused.yml", `[never: ]`,
			"roles/web/vars/debian.yml", `c: "{{ x | in_vars }}"`,
			"roles/web/templates/conf.j2", `{% if x | in_template %}{% endif %}`,
		),
	}
	needs, err := l.Needs(t.Context(), "site.yml")
	require.NoError(t, err)
	var got []string
	for _, n := range needs {
		got = append(got, fmt.Sprint(n.Kind, " ", n.Name, ": ", n.Support))
		if n.Name == "stat" && n.Support == playbook.Missing {
			assert.Equal(t, []string{"/drover-fs/site.yml:6"}, n.Uses)
			assert.Contains(t, n.Reason, "the native action lacks bogus, and the module 'stat' cannot run: ansible-core was not found")
		}
	}
	assert.Equal(t, []string{
		"action debug: native", "action include_vars: native", "action mine: native", "action ping: missing", "action python_script: python",
		"action script_module: program", "action setup: native", "action stat: missing", "action stat: native",
		"action template: native", "action typo: missing", "action {{ x }}: unknown",
		"file absent: missing", "file acme.base.{{ x }}: unknown", "file on-{{ os }}.yml: unknown", "file {{ os }}.yml: unknown",
		"filter basename: native", "filter in_defaults: missing", "filter in_template: unknown", "filter in_var: missing",
		"filter in_vars: unknown", "filter map: native", "lookup odd_lookup: missing", "lookup odd_loop: missing", "test odd_test: missing",
	}, got)
}

// needsOf returns the needs of site.yml that are of one kind, by name.
func needsOf(t *testing.T, l playbook.Loader, kind string) (map[string]playbook.Support, map[string]playbook.Need) {
	t.Helper()
	needs, err := l.Needs(t.Context(), "site.yml")
	require.NoError(t, err)
	supports := map[string]playbook.Support{}
	byName := map[string]playbook.Need{}
	for _, need := range needs {
		if need.Kind == kind {
			supports[need.Name] = need.Support
			byName[need.Name] = need
		}
	}
	return supports, byName
}

func TestNeedsFollowsTemplates(t *testing.T) {
	l := playbook.Loader{Config: playbook.Config{AnsibleCore: t.TempDir()}, FS: tree(
		"site.yml", `
- hosts: all
  vars: {a: "{{ lookup('template', 'play.j2') }}"}
  roles: [web, db]
`,
		"templates/play.j2", "{{ x | in_play }}",
		"roles/web/defaults/main.yml", `
a: "{{ query('template', 'lookup/' + 'defaults.j2') }}"
for_db: "{{ lookup('template', 'of-db.j2') }}"
absent: "{{ lookup('template', 'absent.j2') }}"`,
		"roles/web/tasks/main.yml", `
- merge_files: {sources: ["{{ role_path }}/templates/merged.j2"]}
- {debug: , with_template: [loop.j2]}
- {debug: , when: "q('template', 'os-' ~ os ~ '.j2')"}
- template: {src: "{{ role_path }}/templates/sub/top.j2", dest: /a}
- template: {src: "etc/{{ item }}.j2", dest: /a}
- template: {src: square.j2, dest: /a, variable_start_string: "[[", variable_end_string: "]]"}`,
		"roles/web/templates/lookup/defaults.j2", "{{ x | in_defaults }} {{ lookup('template', 'nested.j2') }}",
		"roles/web/templates/nested.j2", "{{ x | in_nested }} {{ lookup('template', 'nested.j2') if again }}",
		"roles/web/templates/merged.j2", "{{ x | in_argument }}",
		"roles/web/templates/loop.j2", "{{ x | in_loop }}",
		"roles/web/templates/os-debian.j2", "{{ x | in_guess }}",
		"roles/web/templates/sub/top.j2", "{% extends 'base.j2' %}{% from 'macros.j2' import m %}{% include 'no.j2' ignore missing %}",
		"roles/web/templates/sub/base.j2", "{{ x | in_base }}{% include 'top.j2' %}",
		"roles/web/templates/macros.j2", "{% macro m() %}{{ x | in_macro }}{% endmacro %}",
		"roles/web/templates/etc/deep/down.j2", "{{ x | in_deep }}",
		"roles/web/templates/square.j2", "{{ x | only_text }} [[ x | in_square ]]{% include 'inherits.j2' %}",
		"roles/web/templates/inherits.j2", "{{ x | only_text }} [[ x | in_included ]]",
		"roles/web/templates/unused.j2", "{{ x | never }}",
		"roles/db/templates/nested.j2", "{{ x | never }}",
		"roles/db/templates/of-db.j2", "{{ x | in_other_role }}",
	)}
	const missing, unknown = playbook.Missing, playbook.Unknown
	filters, _ := needsOf(t, l, "filter")
	assert.Equal(t, map[string]playbook.Support{
		"in_play": missing, "in_defaults": missing, "in_nested": missing, "in_loop": missing, "in_base": missing,
		"in_macro": missing, "in_square": missing, "in_included": missing,
		"in_guess": unknown, "in_argument": unknown, "in_deep": unknown, "in_other_role": unknown,
	}, filters)
	files, _ := needsOf(t, l, "file")
	assert.Equal(t, map[string]playbook.Support{
		"absent.j2": unknown, "of-db.j2": unknown, "os-{{ os }}.j2": unknown, "etc/{{ item }}.j2": unknown,
	}, files)
}

func TestNeedsTellsGuessesFromWhatIsMissing(t *testing.T) {
	l := playbook.Loader{Config: playbook.Config{AnsibleCore: t.TempDir()}, FS: tree(
		"site.yml", playOf(
			`include_tasks: "on-{{ os }}.yml"`,
			`include_tasks: outer.yml`,
			`include_role: {name: "net/{{ plugin }}"}`,
			`include_role: {name: web, tasks_from: "{{ step }}"}`,
		),
		"outer.yml", `[include_tasks: on-both.yml]`,
		"on-both.yml", `[certain: ]`,
		"on-old.yml", `[certain: , guessed: , include_role: {name: gone}, include_tasks: further.yml]`,
		"on-broken.yml", `[import_tasks: gone.yml]`,
		"further.yml", `[further: ]`,
		"roles/net/calico/tasks/main.yml", `[in_role: ]`,
		"roles/net/README", "",
		"roles/web/tasks/stop.yml", `[in_step: ]`,
	)}
	actions, details := needsOf(t, l, "action")
	assert.Equal(t, map[string]playbook.Support{
		"certain": playbook.Missing,
		"guessed": playbook.Unknown, "further": playbook.Unknown, "in_role": playbook.Unknown, "in_step": playbook.Unknown,
	}, actions)
	assert.Equal(t, []string{"/drover-fs/on-both.yml:1", "/drover-fs/on-old.yml:1"}, details["certain"].Uses)
	assert.Contains(t, details["guessed"].Reason, "a run may never get to the file that needs it: the module 'guessed' cannot run")

	files, details := needsOf(t, l, "file")
	assert.Equal(t, map[string]playbook.Support{
		"gone": playbook.Unknown, "on-{{ os }}.yml": playbook.Unknown, "net/{{ plugin }}": playbook.Unknown, "web": playbook.Unknown,
	}, files)
	assert.Contains(t, details["gone"].Reason, "the role 'gone' was not found")
}

func TestNeedsListsTheVarsPluginsThatWouldRun(t *testing.T) {
	const plugin = `from ansible.plugins.vars import BaseVarsPlugin
class VarsModule(BaseVarsPlugin):
    REQUIRES_ENABLED = %s
    def get_vars(self, loader, path, entities):
        return {}
`
	l := playbook.Loader{
		Config: playbook.Config{AnsibleCore: testenv.Ansible(t), VarsPlugins: []string{"host_group_vars", "enabled", "acme.absent.vars"}},
		FS: tree(
			"site.yml", playOf("include_role: {name: web}"),
			"vars_plugins/enabled.py", fmt.Sprintf(plugin, "True"),
			"vars_plugins/idle.py", fmt.Sprintf(plugin, "True"),
			"vars_plugins/broken.py", "import no_such_package",
			"roles/web/vars_plugins/always.py", fmt.Sprintf(plugin, "False"),
		),
	}
	supports, details := needsOf(t, l, "vars")
	assert.Equal(t, map[string]playbook.Support{
		"enabled": playbook.Controller, "always": playbook.Controller, "broken": playbook.Missing, "acme.absent.vars": playbook.Missing,
	}, supports)
	assert.Equal(t, []string{"/drover-fs/vars_plugins/broken.py:1"}, details["broken"].Uses)
}

func TestNeedsGoesOnPastWhatDoesNotLoadBeforeARun(t *testing.T) {
	l := playbook.Loader{Config: playbook.Config{AnsibleCore: t.TempDir()}, FS: tree(
		"site.yml", playOf(
			`import_role: {name: acme.base.users, tasks_from: add}`,
			`{include_role: {name: tagged, apply: {tags: "{{ item }}"}}, loop: [a]}`,
			`{include_role: {name: by_item}, loop: [a]}`,
		),
		"roles/tagged/tasks/main.yml", "[ping: ]",
		"roles/by_item/tasks/main.yml", `[import_tasks: "{{ item }}.yml"]`,
	)}
	files, details := needsOf(t, l, "file")
	assert.Equal(t, map[string]playbook.Support{"acme.base.users": playbook.Missing, "by_item": playbook.Unknown}, files)
	assert.Contains(t, details["acme.base.users"].Reason, "the collection acme.base is not installed")
	actions, _ := needsOf(t, l, "action")
	assert.Equal(t, map[string]playbook.Support{"ping": playbook.Native}, actions)
}
