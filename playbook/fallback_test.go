package playbook_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// locally runs one task on this machine, with more files beside its playbook.
func locally(t *testing.T, config playbook.Config, task string, files ...string) *result.TaskResult {
	t.Helper()
	l := &playbook.Loader{Config: config, FS: tree(append(files, "site.yml", playOf(task))...)}
	dir := t.TempDir()
	vars := map[string]any{"ansible_async_dir": dir, "ansible_remote_tmp": dir, "dir": dir}
	rec, _ := runSite(t, l, drover.Runner{}, inventory.Inventory{Hosts: []inventory.Host{{Name: "h1", Dialer: local.Dialer{}, Vars: vars}}})
	results := drovertest.Events[*result.TaskResult](rec)
	require.Len(t, results, 1)
	return results[0]
}

func TestWhichImplementationRuns(t *testing.T) {
	testenv.Integration(t)
	const refused = `replace: {path: /etc/passwd, regexp: "^$x", encoding: latin-1}`
	for task, want := range map[string][3]string{ // under auto, native and python
		"stat: path=/":                     {"", "", "python"},
		"shell: 'true'":                    {"", "", "python"},
		"getent: database=passwd":          {"", "", "python"},
		"debug: ":                          {"", "", ""},
		"copy: content=a dest={{ dir }}/a": {"", "", ""},
		"copy: src=/etc/passwd dest={{ dir }}/a remote_src=yes": {"", "", "python"},
		"{" + refused + ", check_mode: true}":                   {"python", "fails", "python"},
		"{stat: path=/, async: 30, poll: 1}":                    {"python", "fails", "python"},
		"{command: 'true', async: 30, poll: 1}":                 {"", "", "python"},
		"{debug: , async: 30}":                                  {"fails", "fails", "fails"},
		"copy: content=a dest={{ dir }}/a unsafe_writes=yes":    {"python", "fails", "python"},
		"debconf: name=no-such-package":                         {"python", "fails", "python"},
	} {
		t.Run(task, func(t *testing.T) {
			t.Parallel()
			var got [3]string
			for i, policy := range []playbook.ModulePolicy{playbook.PreferNative, playbook.NativeOnly, playbook.PreferPython} {
				r := locally(t, playbook.Config{Modules: policy, AnsibleCore: testenv.Ansible(t)}, task)
				if got[i] = r.Via; r.Status == result.Failed {
					got[i] = "fails"
					t.Log(r.Msg)
				}
			}
			assert.Equal(t, want, got)
		})
	}
}

func TestTemplateForAModuleKnowsItsDestination(t *testing.T) {
	testenv.Integration(t)
	dest := t.TempDir() + "/out"
	config := playbook.Config{AnsibleCore: testenv.Ansible(t)}
	r := locally(t, config, "template: src=t.j2 unsafe_writes=yes dest="+dest, "templates/t.j2", "{{ template_destpath }}")
	require.Equal(t, "python", r.Via, r.Msg)
	written, err := os.ReadFile(dest)
	require.NoError(t, err)
	assert.Equal(t, dest, string(written))
}

func TestWithoutAnsibleCore(t *testing.T) {
	none := playbook.Config{AnsibleCore: t.TempDir()}
	own := []string{"library/stat", "#!/bin/sh\necho '{\"msg\": \"mine\"}'"}
	assert.Equal(t, "mine", locally(t, none, "stat: path=/", own...).Msg)
	assert.Contains(t, locally(t, none, "ansible.builtin.stat: path=/", own...).Data, "stat")
	assert.Equal(t, "mine", locally(t, none, "approve: ticket=7", "library/approve", own[1]).Msg)
	nested := []string{"library/tests/stat", own[1]}
	assert.Contains(t, locally(t, none, "stat: path=/", nested...).Data, "stat", "only a configured folder is searched in depth")
	assert.Equal(t, "mine", locally(t, playbook.Config{AnsibleCore: none.AnsibleCore, Library: []string{"library"}}, "stat: path=/", nested...).Msg)
	assert.Equal(t, result.OK, locally(t, none, "{stat: path=/, module_defaults: {group/aws: {region: x}}}").Status)
	assert.Equal(t, result.Skipped, locally(t, none, "{debconf: , when: false}").Status)

	for task, want := range map[string]string{
		"stat: path=/ bogus=1":     "Unsupported parameters for (stat) module: bogus\nAnsible's module cannot take over: the module 'stat' cannot run: ansible-core was not found",
		"{stat: path=/, async: 9}": "This action (stat) does not support async.\nAnsible's module cannot take over",
		"stat: ":                   "missing required arguments: path",
		"debconf: ":                "the module 'debconf' cannot run: ansible-core was not found on the controller",
		"plugin: ":                 "the action plugin /drover-fs/action_plugins/plugin.py is written in Python",
		"{own: , module_defaults: {group/no.such.group: {}}}": "could not resolve the module_defaults group no.such.group",
		"own: some words": "Action 'own' does not support raw params.",
	} {
		r := locally(t, none, task, "action_plugins/plugin.py", "", "library/own", own[1])
		assert.Equal(t, result.Failed, r.Status, task)
		assert.Contains(t, r.Msg, want)
	}
}
