package drovertest_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// convergenceFault returns what TestPlays says of tasks on a machine, where the command "append" grows a file.
func convergenceFault(t *testing.T, tasks string) string {
	test := &complaints{TB: t}
	m := drovertest.NewMachine(test, "web")
	m.Add(drovertest.Rule{Command: "true"}, drovertest.Rule{Command: "false", Code: 1, Stderr: "no good"})
	m.Add(drovertest.Rule{Command: "append", Run: func(context.Context, drovertest.Call, io.Writer, io.Writer) int {
		m.WriteFile("/srv/log", found(m.ReadFile("/srv/log"))+"line\n", 0o644)
		return 0
	}})
	drovertest.TestPlays(test, nil, drovertest.Inventory(m), playsOf(t, "\n  - "+tasks)...)
	return strings.Join(test.texts, "\n")
}

func TestPlaysThatConverge(t *testing.T) {
	for _, tasks := range []string{
		"copy: content=a dest=/etc/a",
		"{command: 'true', changed_when: false, async: 10, poll: 1}",
		"{command: 'false', ignore_errors: true, changed_when: false}",
		"{block: [{command: 'false', changed_when: false}], rescue: [debug: ]}",
		"{copy: content=a dest=/tmp/a, delegate_to: localhost}",
		"{apt: update_cache=true, changed_when: false}",
		"group_by: key=debian\n  - add_host: name=new\n  - ping:",
		"ping:\n  - {command: append, check_mode: false, tags: molecule-idempotence-notest}",
		"{block: [{service: name=cron state=started}, {file: path=/none}], rescue: [meta: end_host]}\n  - {user: name=app, check_mode: false}",
		"{tempfile: , register: made, changed_when: false}\n  - {file: 'path={{ made.path }} state=absent', changed_when: false}",
		"user: name=app\n  - {file: path=/home/app/a state=directory, become_user: app}", // That fails in check mode.
	} {
		synctest.Test(t, func(t *testing.T) { assert.Empty(t, convergenceFault(t, tasks), tasks) })
	}
}

func TestPlaysThatDoNot(t *testing.T) {
	const check, first, second = "check mode must change nothing", "the first run must succeed", "the second run must change nothing"
	for tasks, want := range map[string][]string{
		"{name: Eager, copy: content=a dest=/etc/a, check_mode: false}":                            {check, `"Eager"`, "site.yml:5", "+a"},
		"service: name=none state=started\n  - {name: Late, user: name=app, check_mode: false}":    {check, `"Late"`, "+app:x:"},
		"{name: Hidden, command: append, check_mode: false, changed_when: false}":                  {check, `"Hidden"`, "+line"},
		"{block: [file: path=/none], rescue: [{name: Rescue, user: name=app, check_mode: false}]}": {check, `"Rescue"`},
		"{set_fact: {a: '{{ none_such }}'}}\n  - {name: After, user: name=app, check_mode: false}": {check, `"After"`},
		"{name: Real, command: 'true', check_mode: false}":                                         {check, `"Real"`, "run true"},
		"{copy: content=a dest=/etc/a, check_mode: false}\n  - copy: content=a dest=/etc/b":        {check, "site.yml:5"},
		"setup:\n  - set_fact: a=1\n  - {ping: , when: false}":                                     {"ran no task"},
		`{copy: {content: "[Service]\nUser=app\nExecStart=/bin/true", dest: /etc/systemd/system/app.service}, notify: Start}` +
			"\n  handlers: [{name: Start, service: name=app state=restarted}]": {first, "the service app has failed", `"Start"`},
		"setup:\n  - {name: Stamp, copy: 'content={{ ansible_facts.date_time.iso8601 }} dest=/etc/a'}":     {second, `"Stamp"`},
		"{name: Flip, package: 'name=app state={{ item }}', loop: [absent, present], changed_when: false}": {second, `"Flip"`, "uninstall app"},
		`{name: Now, copy: {content: "{{ '%F %T' | strftime }}", dest: /etc/a}}`:                           {second, `"Now"`},
		`{copy: {content: "[Service]\nUser=app\nExecStart=/bin/true\n[Install]\nWantedBy=a.target", dest: /etc/systemd/system/app.service}}` +
			"\n  - {service: name=app enabled=true, notify: Boot}\n  handlers: [{name: Boot, reboot: }]": {first, "the service app has failed", `"Boot"`},
		`{name: Binary, copy: {content: "\e[2J", dest: /etc/a}, check_mode: false}`:                                                                      {check, "4 bytes with the SHA-256"},
		"{name: Bad, command: 'false'}":                                                                                                                  {first, `"Bad"`, "no good"},
		"{name: Items, command: '{{ item }}', loop: ['true', 'false']}":                                                                                  {first, `"Items"`, "item false", "no good"},
		"{stat: path=/etc/a, register: a}\n  - copy: content=a dest=/etc/a\n  - {name: Twice, fail: , when: a.stat.exists}":                              {"second run must succeed", `"Twice"`},
		"{name: Always, command: 'true'}":                                                                                                                {second, `"Always"`, "run true"},
		"{name: A, copy: content=a dest=/etc/a}\n  - {name: B, copy: content=b dest=/etc/a}":                                                             {second, `"A"`, `"B"`, "-b", "+a"},
		"{name: Grows, lineinfile: path=/etc/hosts regexp=^x line=y insertafter=EOF}\n  - {name: Spoils, replace: path=/etc/hosts regexp=^y$ replace=z}": {second, `"Grows"`, "+y"},
		"{name: Quiet, command: append, changed_when: false}":                                                                                            {second, `"Quiet"`, "/srv/log", "+line"},
		"{name: Restart, service: name=cron state=restarted, changed_when: false}":                                                                       {second, `"Restart"`, "unit cron.service", "+starts: 3"},
		"{name: Here, file: path=/tmp/a state=touch, delegate_to: localhost}":                                                                            {second, `"Here"`},
	} {
		fault := convergenceFault(t, tasks)
		for _, part := range want {
			assert.Contains(t, fault, part, tasks)
		}
	}
}

func TestConvergenceKeepsSecrets(t *testing.T) {
	for _, tasks := range []string{
		"{name: Secret, command: login hunter2, no_log: true}",
		"{name: Secret, copy: content=hunter2 dest=/etc/a, no_log: true, check_mode: false}",
		"{name: Secret, copy: 'content=hunter2{{ 999999999 | random }} dest=/etc/a', no_log: true}",
		"{name: Secret, copy: 'content=hunter2{{ 999999999 | random }} dest=/etc/a', no_log: true, changed_when: false}",
		"{name: Secret, copy: 'content=hunter2{{ 999999999 | random }} dest=/etc/a', diff: false}",
		"{name: Secret, copy: content=hunter2 dest=/etc/a, diff: false, check_mode: false}",
	} {
		fault := convergenceFault(t, tasks)
		assert.Contains(t, fault, `"Secret"`)
		assert.NotContains(t, fault, "hunter2")
	}
}

func TestPlaysKeepsTheRunnersSettings(t *testing.T) {
	var rec drovertest.Recorder
	stub := new(drovertest.Stub)
	runner := &drover.Runner{
		Callbacks: []result.Handler{&rec},
		Executor:  drovertest.Stubs{Actions: map[string]*drovertest.Stub{"debconf": stub}},
		ExtraVars: map[string]any{"what": "app"},
	}
	drovertest.TestPlays(t, runner, drovertest.Inventory(drovertest.NewMachine(t, "web")), playsOf(t, "\n  - debconf: name={{ what }}")...)
	assert.Len(t, stub.Calls(), 3)
	assert.Len(t, rec.Trace("web"), 3)
}

func TestPlaysOnARealHostAndOnNone(t *testing.T) {
	test := &complaints{TB: t}
	plays := playsOf(t, "\n  - {name: Touch, file: path=a state=touch, become: false}")
	drovertest.TestPlays(test, nil, inventory.Inventory{Hosts: []inventory.Host{{Name: "here", Dialer: local.Dialer{Dir: t.TempDir()}}}}, plays...)
	assert.Contains(t, test.only(t), `"Touch"`)

	test = &complaints{TB: t}
	drovertest.TestPlays(test, &drover.Runner{Tags: []string{"none"}}, drovertest.Inventory(drovertest.NewMachine(t, "web")), plays...)
	assert.Contains(t, test.only(t), "ran no task")
}

func TestCheckModeDoesNotWaitForARetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		assert.Empty(t, convergenceFault(t, "{command: 'true', register: r, until: r is not skipped, retries: 30, delay: 10, changed_when: false}"))
		assert.Zero(t, time.Since(began))
	})
}

func TestOneHostsFailureDoesNotExcuseAnothersService(t *testing.T) {
	test := &complaints{TB: t}
	lacking := drovertest.NewMachine(test, "lacking")
	broken := drovertest.NewMachine(test, "broken")
	broken.WriteFile("/etc/systemd/system/app.service", "[Service]\nExecStart=/bin/false\n", 0o644)
	drovertest.TestPlays(test, nil, drovertest.Inventory(lacking, broken), playsOf(t, "\n  - {service: name=app state=started, ignore_errors: true}")...)
	assert.Contains(t, test.only(t), "the service app has failed on broken")
}

func TestPlaysUsesAListedController(t *testing.T) {
	listed := drovertest.NewMachine(t, "localhost")
	inv := drovertest.Inventory(drovertest.NewMachine(t, "web"), listed)
	plays := playsOf(t, "\n  - {copy: content=a dest=/tmp/a, connection: local}")
	plays[0].Hosts = "web"
	drovertest.TestPlays(t, nil, inv, plays...)
	assert.Equal(t, []string{"write /tmp/a"}, listed.Changes())
}
