package drovertest_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// eachInstallation runs test with no ansible-core, and with the one for integration tests if there is one.
func eachInstallation(t *testing.T, test func(t *testing.T, l playbook.Loader)) {
	cores := map[string]string{"no ansible-core": t.TempDir()}
	if core := os.Getenv("DROVER_ANSIBLE"); core != "" {
		cores["ansible-core"] = core
	}
	for name, core := range cores {
		t.Run(name, func(t *testing.T) {
			test(t, playbook.Loader{Config: playbook.Config{AnsibleCore: core}, FS: fstest.MapFS{
				"library/own.sh": {Data: []byte("#!/bin/sh\necho {}\n")},
				"library/pip.py": {Data: []byte("from ansible.module_utils.basic import AnsibleModule\n")},
				"page.j2":        {Data: []byte("text")},
			}})
		})
	}
}

func TestAnUnstubbedModuleFailsAtOnce(t *testing.T) {
	eachInstallation(t, func(t *testing.T, l playbook.Loader) {
		for _, tt := range []struct{ task, module, key, start string }{
			{"git: {repo: r, dest: /d}", "git", "git", "drovertest:"},
			{"ansible.builtin.git: {repo: r}, async: 60, poll: 5", "ansible.builtin.git", "git", "drovertest:"},
			{"git: {repo: r}, retries: 3, failed_when: false, become: true", "git", "git", "drovertest:"},
			{"git: {repo: r}, check_mode: true, delegate_to: localhost", "git", "git", "drovertest:"},
			{"acme.tools.thing: {}", "acme.tools.thing", "acme.tools.thing", "drovertest:"},
			{"own: {}", "own", "own", "drovertest:"},
			{"pip: {of_its_own: 1}", "pip", "pip", "drovertest:"},
			{"package: {name: a}", "dnf", "package", "drovertest:"},
			{"package: {name: a}, async: 60", "package", "package", "This action (package) does not support async."},
			{"service: {name: a, state: started, use: runit}", "runit", "service", "drovertest:"},
			{"user: {name: a, login_class: b}", "user", "user", "Unsupported parameters for (user) module: login_class\n"},
			{"user: {name: a, local: true}", "user", "user", "Unsupported parameters for (user) module: local\n"},
			{"template: {src: page.j2, dest: /a, attributes: +i}", "template", "template", "Unsupported parameters for (template) module: attributes\n"},
		} {
			synctest.Test(t, func(t *testing.T) {
				test := &complaints{TB: t}
				web := drovertest.NewHost(test, "web", drovertest.Rule{Command: "*"})
				web.Facts = map[string]any{"pkg_mgr": "dnf"}
				text := onWeb("{name: Do it, ignore_errors: true, " + tt.task + "}")
				began := time.Now()
				res := runText(t, l, drover.Runner{}, drovertest.Inventory(web), text)
				assert.Equal(t, result.Failed, res.Status, tt.task)
				assert.Equal(t, res.Msg, test.only(t))
				assert.True(t, strings.HasPrefix(res.Msg, tt.start), res.Msg)
				assert.Contains(t, res.Msg, `"Do it" needs Ansible's module `+tt.module+",")
				assert.Contains(t, res.Msg, `the key "`+tt.key+`" in Stubs.Actions`)
				assert.Empty(t, web.Commands())
				assert.Zero(t, time.Since(began))

				stub := new(drovertest.Stub)
				runner := drover.Runner{Executor: drovertest.Stubs{Actions: map[string]*drovertest.Stub{tt.key: stub}}}
				res = runText(t, l, runner, drovertest.Inventory(web), text)
				assert.Equal(t, result.OK, res.Status, "%s: %s", tt.task, res.Msg)
				assert.Len(t, stub.Calls(), 1, tt.task)
			})
		}
	})
}

func TestAMisspeltOptionIsNotTakenForAMissingStub(t *testing.T) {
	eachInstallation(t, func(t *testing.T, l playbook.Loader) {
		test := &complaints{TB: t}
		res := runText(t, l, drover.Runner{}, drovertest.Inventory(drovertest.NewHost(test, "web")), onWeb("user: {name: a, shel: /bin/sh}"))
		assert.Regexp(t, `^Unsupported parameters for \(user\) module: shel; did you mean 'shell'\?\n`, res.Msg)
		assert.NotContains(t, test.only(t), "stub")
	})
}

func TestAModuleFromGoFailsAtOnce(t *testing.T) {
	test := &complaints{TB: t}
	res := lastResult(t, drover.Runner{}, drovertest.Inventory(drovertest.NewHost(test, "web")),
		drover.Play{Hosts: "web", Tasks: []drover.Task{{Action: python.Module{Name: "community.general.ufw"}}}})
	assert.Equal(t, result.Failed, res.Status)
	assert.Contains(t, test.only(t), `the key "community.general.ufw"`)
}
