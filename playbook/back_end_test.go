package playbook_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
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
