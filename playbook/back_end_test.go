package playbook_test

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

func TestBackEndsTakeTheirModuleDefaults(t *testing.T) {
	var got []map[string]any
	spy := func(name string) action.ActionPlugin {
		return action.Define(action.Info{Name: name}, func(_ context.Context, _ *action.Request, args map[string]any) (result.Outcome, error) {
			got = append(got, args)
			return result.Outcome{}, nil
		})(nil)
	}
	_, err := runOnFake(t, &playbook.Loader{
		Actions: map[string]action.ActionPlugin{"apt": spy("apt"), "systemd": spy("systemd")},
		FS: tree("site.yml", `
- hosts: all
  gather_facts: false
  module_defaults:
    ansible.builtin.apt: {state: latest, purge: true, default_release: "{{ item }}", force: "{{ omit }}"}
    dnf: {enablerepo: "{{ undefined_here }}"}
    package: {purge: false}
    systemd: {scope: user}
  tasks:
    - {package: {use: apt, name: a, state: absent}, loop: [stable]}
    - {package: {use: apt, name: b, state: "{{ omit }}"}, loop: [sid]}
    - service: {use: systemd, name: c}
`),
	})
	require.NoError(t, err)
	assert.Equal(t, []map[string]any{
		{"name": []any{"a"}, "state": "absent", "purge": false, "default_release": "stable"},
		{"name": []any{"b"}, "state": "latest", "purge": false, "default_release": "sid"},
		{"name": "c", "scope": "user"},
	}, got)
}

// echoModule is a module that returns its arguments.
const echoModule = `#!/bin/sh
# WANT_JSON
printf '{"given": %s}' "$(cat "$1")"
`

func TestABackEndIsTheSameWhenAModuleDoesTheWork(t *testing.T) {
	testenv.Integration(t)
	const defaults = `module_defaults: {echo: {name: unused, state: "{{ 'absent' }}", force: "{{ omit }}"}}`
	for name, tt := range map[string]struct {
		policy playbook.ModulePolicy
		task   string
	}{
		"package":              {playbook.PreferNative, "package: {use: echo, name: [a]}"},
		"package under async":  {playbook.PreferNative, "package: {use: echo, name: [a]}, async: 30, poll: 1"},
		"service under async":  {playbook.PreferNative, "service: {use: echo, name: a}, async: 30, poll: 1"},
		"package as a module":  {playbook.PreferPython, "package: {use: echo, name: [a]}"},
		"service as a module":  {playbook.PreferPython, "service: {use: echo, name: a}"},
		"chosen by a variable": {playbook.PreferPython, "package: {name: [a]}, vars: {ansible_package_use: echo}, check_mode: true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := playbook.Config{Modules: tt.policy, AnsibleCore: os.Getenv("DROVER_ANSIBLE")}
			r := locally(t, config, "{"+tt.task+", "+defaults+"}", "library/echo", echoModule)
			require.Equal(t, result.OK, r.Status, r.Msg)
			given, err := result.Get[map[string]any](r.Report, "given")
			require.NoError(t, err)
			assert.Equal(t, "absent", given["state"])
			assert.NotEqual(t, "unused", given["name"])
			assert.NotContains(t, given, "force")
		})
	}
}
