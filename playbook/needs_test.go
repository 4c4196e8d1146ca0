package playbook_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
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
    - include_role: {name: "{{ x }}"}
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
		"file absent: missing", "file on-{{ os }}.yml: unknown", "file {{ os }}.yml: unknown", "file {{ x }}: unknown",
		"filter basename: native", "filter in_defaults: missing", "filter in_template: missing", "filter in_var: missing",
		"filter in_vars: missing", "filter map: native", "lookup odd_lookup: missing", "lookup odd_loop: missing", "test odd_test: missing",
	}, got)
}
