package playbook_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/playbook"
)

type supports = map[string]playbook.Support

// withoutAnsible returns a Loader of these names and texts that finds no ansible-core.
func withoutAnsible(t *testing.T, files ...string) playbook.Loader {
	return playbook.Loader{Config: playbook.Config{AnsibleCore: t.TempDir()}, FS: tree(files...)}
}

func assertNeeds(t *testing.T, l playbook.Loader, kind string, want supports) map[string]playbook.Need {
	t.Helper()
	got, details := needsOf(t, l, kind)
	assert.Equal(t, want, got, kind)
	return details
}

func TestNeedsReadsAFolderOfVariablesAsARunDoes(t *testing.T) {
	l := withoutAnsible(t,
		"site.yml", playOf(
			`include_vars: {dir: all, name: "{{ n }}", ignore_files: [old.yml]}`,
			`include_vars: {dir: "{{ playbook_dir }}/top", depth: 1, files_matching: ^a}`,
			`include_vars: {dir: some, files_matching: "{{ pattern }}"}`,
			`include_vars: {dir: "os/{{ os }}"}`,
			`include_vars: {dir: absent}`,
		),
		"vars/all/a.yml", `a: "{{ 1 | in_folder }}"`,
		"vars/all/old.yml", `a: "{{ 1 | never }}"`,
		"vars/all/deep/b.yml", `a: "{{ 1 | in_deep }}"`,
		"top/a.yml", `a: "{{ 1 | in_top }}"`,
		"top/b.yml", `a: "{{ 1 | never }}"`,
		"top/deep/a.yml", `a: "{{ 1 | never }}"`,
		"some/a.yml", `a: "{{ 1 | by_pattern }}"`,
		"os/debian/a.yml", `a: "{{ 1 | by_os }}"`,
	)
	assertNeeds(t, l, "filter", supports{
		"in_folder": playbook.Missing, "in_deep": playbook.Missing, "in_top": playbook.Missing,
		"by_pattern": playbook.Unknown, "by_os": playbook.Unknown,
	})
	assertNeeds(t, l, "file", supports{"some": playbook.Unknown, "os/{{ os }}": playbook.Unknown, "absent": playbook.Unknown})
}

func TestNeedsFollowsALoopThatIsWrittenOut(t *testing.T) {
	l := withoutAnsible(t,
		"site.yml", playOf(
			`{include_tasks: "{{ item }}", loop: [a.yml]}`,
			`{include_role: {name: "{{ r }}"}, with_list: [web], loop_control: {loop_var: r}}`,
			`{include_vars: "v{{ item[1] }}.yml", loop: [[x, 7]]}`,
			`{template: {src: "{{ item.src }}", dest: /a}, with_items: [[{src: a.j2}], {src: "os-{{ os }}.j2"}]}`,
			`{template: "src={{item['src']}}.j2 dest=/a", loop: [{src: b}]}`,
			`{template: {src: "outer-{{ item }}.j2", dest: /a}, loop: [b], loop_control: {loop_var: inner}}`,
		),
		"a.yml", `[debug: {msg: "{{ 1 | in_tasks }}"}]`,
		"unused.yml", `[debug: {msg: "{{ 1 | never }}"}]`,
		"roles/web/tasks/main.yml", `[debug: {msg: "{{ 1 | in_role }}"}]`,
		"vars/v7.yml", `a: "{{ 1 | in_vars }}"`,
		"templates/a.j2", "{{ 1 | in_a }}",
		"templates/b.j2", "{{ 1 | in_b }}",
		"templates/os-debian.j2", "{{ 1 | by_os }}",
		"templates/outer-b.j2", "{{ 1 | by_outer }}",
		"templates/unused.j2", "{{ 1 | never }}",
	)
	assertNeeds(t, l, "filter", supports{
		"in_tasks": playbook.Missing, "in_role": playbook.Missing, "in_vars": playbook.Missing, "in_a": playbook.Missing,
		"in_b": playbook.Missing, "by_os": playbook.Unknown, "by_outer": playbook.Unknown,
	})
	assertNeeds(t, l, "file", supports{"os-{{ os }}.j2": playbook.Unknown, "outer-{{ item }}.j2": playbook.Unknown})
}

func TestNeedsAllowsForThePluginsOfARoleThatItSkips(t *testing.T) {
	for role, want := range (supports{
		"{{ which }}":           playbook.Unknown,
		"/opt/{{ which }}/role": playbook.Unknown,
		"acme.base.{{ which }}": playbook.Missing,
		"lib_{{ which }}":       playbook.Missing, // Those that match are examined.
	}) {
		t.Run(role, func(t *testing.T) {
			l := withoutAnsible(t,
				"site.yml", playOf(
					`include_role: {name: "`+role+`"}`,
					`debug: {msg: "{{ lookup('mine') | up | acme.base.up is odd_one }}"}`,
					`at_load: `,
					`include_tasks: later.yml`,
				),
				"later.yml", `[at_run_time: ]`,
				"roles/lib_a/tasks/main.yml", "[]",
			)
			assertNeeds(t, l, "filter", supports{"up": want, "acme.base.up": playbook.Missing})
			assertNeeds(t, l, "test", supports{"odd_one": want})
			assertNeeds(t, l, "lookup", supports{"mine": want})
			assertNeeds(t, l, "action", supports{"debug": playbook.Native, "at_load": playbook.Missing, "at_run_time": want})
		})
	}
}

func TestNeedsHasTheModulesOfAGuessedRoleWithNoTasks(t *testing.T) {
	l := withoutAnsible(t,
		"site.yml", playOf(`include_role: {name: "lib_{{ which }}"}`, `include_tasks: later.yml`),
		"later.yml", `[mine: ]`,
		"roles/lib_a/library/mine", "#!/bin/sh",
	)
	assertNeeds(t, l, "action", supports{"mine": playbook.Program})
}

func TestNeedsAllowsForATemplateThatAsksForAPlugin(t *testing.T) {
	l := withoutAnsible(t, "site.yml", playOf(
		`debug: {msg: "{% if 'extra' is filter %}{{ 1 | extra | other }}{% endif %}"}`,
		`debug: {msg: "{{ 0 if 'rare' is not test else 1 is rare }}"}`,
		`debug: {msg: "{{ 'wrong_kind' is test and 1 | wrong_kind }}"}`,
		`debug: {msg: "{{ 'upper' is filter and 'a' | upper }}"}`,
		`debug: {msg: "{{ 'elsewhere' is filter }}"}`,
		`debug: {msg: "{{ 1 | elsewhere }}"}`,
	))
	assertNeeds(t, l, "filter", supports{
		"extra": playbook.Unknown, "upper": playbook.Native,
		"other": playbook.Missing, "wrong_kind": playbook.Missing, "elsewhere": playbook.Missing,
	})
	assertNeeds(t, l, "test", supports{"rare": playbook.Unknown, "filter": playbook.Native, "test": playbook.Native})
}

func TestNeedsListsConnectionsAndMethodsThatAreLacking(t *testing.T) {
	l := withoutAnsible(t,
		"site.yml", `
- hosts: all
  connection: of_play
  vars: {ansible_become_method: in_play_vars}
  vars_files: [more.yml]
  roles:
    - {role: web, ansible_connection: parameter, become_method: community.general.doas}
  tasks:
    - {ping: , become_method: pbrun, connection: ansible.builtin.local}
    - {ping: , become_method: "{{ x }}", connection: "{{ x }}"}
    - {block: [ping: ], become_method: ansible.builtin.su, vars: {ansible_connection: own}}
    - {ping: , connection: community.docker.docker, vars: {ansible_connection: smart}}
    - include_tasks: "on-{{ os }}.yml"
`,
		"more.yml", "ansible_connection: in_file",
		"on-windows.yml", "[{ping: , connection: winrm}]",
		"roles/web/defaults/main.yml", "a: 1\nansible_connection: in_defaults",
		"roles/web/vars/main/a.yml", "ansible_become_method: in_role_vars",
	)
	connections := supports{
		"of_play": playbook.Missing, "parameter": playbook.Missing, "own": playbook.Missing, "in_file": playbook.Missing,
		"in_defaults": playbook.Missing, "winrm": playbook.Unknown,
	}
	details := assertNeeds(t, l, "connection", connections)
	assert.Contains(t, details["own"].Reason, "the connection plugin 'own' was not found")
	assert.Equal(t, []string{"/drover-fs/roles/web/defaults/main.yml:2"}, details["in_defaults"].Uses)
	details = assertNeeds(t, l, "become", supports{"in_play_vars": playbook.Missing, "pbrun": playbook.Missing, "in_role_vars": playbook.Missing})
	assert.Contains(t, details["pbrun"].Reason, `become method "pbrun" is not supported`)
	assert.Equal(t, []string{"/drover-fs/site.yml:9"}, details["pbrun"].Uses)

	l.Connections = map[string]playbook.Connector{"own": func(string, action.Vars) (connection.Dialer, error) { return local.Dialer{}, nil }}
	delete(connections, "own")
	assertNeeds(t, l, "connection", connections)
	assertNeeds(t, l, "become", supports{"in_play_vars": playbook.Unknown, "pbrun": playbook.Unknown, "in_role_vars": playbook.Unknown})
}

func TestNeedsTakesNoTasksForVariables(t *testing.T) {
	l := withoutAnsible(t,
		"site.yml", `[{hosts: all, roles: [web, bare], vars_files: ["{{ stage }}.yml"]}]`,
		"roles/web/tasks/main.yml", `[include_tasks: variables.yml]`,
		"roles/web/tasks/variables.yml", `[include_vars: "{{ ansible_os_family }}.yml"]`,
		"roles/web/vars/Debian.yml", `a: "{{ 1 | in_vars }}"`,
		"roles/bare/tasks/main.yml", `[include_vars: "{{ ansible_os_family }}.yml"]`,
		"roles/bare/tasks/unused.yml", `[debug: {msg: "{{ 1 | never }}"}]`,
	)
	assertNeeds(t, l, "filter", supports{"in_vars": playbook.Unknown})
	needs, err := l.Needs(t.Context(), "site.yml")
	require.NoError(t, err)
	for _, need := range needs {
		assert.NotContains(t, need.Reason, "it could be")
	}
}
