package report_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/drovertest"
)

// planOf returns the plan of these tasks on two hosts. They come after a command whose result is in "out".
func planOf(t *testing.T, tasks, laterPlays string) string {
	plan, _ := dryRun(t, shop(t, 2), load(t, `
- hosts: web
  gather_facts: false
  vars: {flag: false, other: false, conf: /srv/shop/shop.conf}
  handlers: [{name: restart, command: restart}]
  tasks: [{name: look, command: look, register: out}, `+tasks+"]\n"+laterPlays)...)
	return plan
}

func TestPlanDoubtsWhatTheRealRunMayDecideOtherwise(t *testing.T) {
	const (
		unsure = `, when: out.stdout == 'yes'}, `
		remove = `{name: remove, file: {path: /srv/shop, state: absent}}, `
	)
	for _, tasks := range []string{
		`{include_tasks: sets.yml` + unsure + `{name: last, ping: , when: flag}`,
		`{include_tasks: sets.yml` + unsure + `{name: last, ping: , when: inner is defined}`,
		`{include_tasks: "{{ out.stdout }}.yml"` + unsure + `{name: last, ping: , when: other}`,
		`{include_vars: vars.yml` + unsure + `{name: last, ping: , when: flag}`,
		`{service_facts: ` + unsure + `{name: last, ping: , when: ansible_facts.services is defined}`,
		`{set_fact: {f: "{{ out.stdout }}", cacheable: true}}, {name: last, ping: , when: ansible_facts.f == 'yes'}`,
		`{group_by: {key: "g{{ out.stdout }}"}}, {name: last, ping: , when: "'gyes' in group_names"}`,
		`{add_host: {name: new, groups: late}` + unsure + `{name: last, ping: , when: groups.late is defined}`,
		`{name: last, ping: , when: not ansible_check_mode}`,
		`{file: {name: /srv/shop, state: absent}}, {name: last, replace: {destfile: "{{ conf }}", regexp: absent}}`,
		`{copy: {dest: /srv/shop/, src: job.sh}, loop: [1]}, {stat: {path: /srv/shop/job.sh}, check_mode: false, register: s}, {name: last, ping: , when: s.stat.exists}`,
		`{name: last, ping: , when: not ansible_check_mode, loop: [1]}`,
		`{set_fact: {flag: true}, when: not ansible_check_mode}, {name: last, ping: , when: flag}`,
		`{copy: {dest: /srv/shop/new, content: x}}, {stat: {path: /srv/shop/new}, register: new}, {name: last, ping: , when: new.stat.exists}`,
		remove + `{name: last, command: {cmd: make, creates: "{{ conf }}"}}`,
		remove + `{name: last, lineinfile: {path: "{{ item }}", line: debug = off}, loop: ["{{ conf }}"]}`,
		`{copy: {dest: "{{ item }}", content: x}, loop: ["{{ conf }}"]}, {name: last, lineinfile: {path: "{{ conf }}", line: debug = off}}`,
	} {
		assert.Regexp(t, `\n  last \(\w+\)\n  \? .* but may (run|differ) on web1, web2\n +depends on `, planOf(t, tasks, ""), tasks)
	}
}

func TestPlanDoesNotDoubtWhatIsCertain(t *testing.T) {
	for _, tasks := range []string{
		`{include_tasks: sets.yml, when: out.rc == 1}, {name: last, ping: , when: other}`,
		`{blockinfile: {path: "{{ conf }}", block: new}}, {name: last, replace: {path: "{{ conf }}", regexp: absent}}`,
		`{copy: {dest: "{{ item }}", content: x}, loop: [/srv/shop/new, "{{ conf }}"], when: item != conf}, {name: last, stat: {path: "{{ conf }}"}}`,
		`{include_vars: vars.yml, when: other}, {name: last, ping: , when: flag}`,
		`{group_by: {key: sure}}, {name: last, ping: , when: "'g' in group_names or 'g' in groups"}`,
		`{name: last, ping: , when: [other, not ansible_check_mode]}`,
		`{lineinfile: {path: "{{ conf }}", line: new}}, {name: last, lineinfile: {path: "{{ conf }}", line: debug = off}}`,
		`{file: {path: /srv/shop, mode: "0700"}}, {name: last, stat: {path: "{{ conf }}"}}`,
		`{copy: {dest: /srv/shop/shop, content: x}}, {name: last, stat: {path: "{{ conf }}"}}`,
	} {
		plan := planOf(t, tasks, "")
		assert.True(t, strings.HasPrefix(plan, "PLAN: what"), plan)
		assert.NotContains(t, plan, "last (", tasks)
	}
}

func TestPlanIsIncompleteIfAPlayMayHaveOtherHosts(t *testing.T) {
	const later = "- {hosts: gyes, tasks: [command: wipe]}"
	assert.Contains(t, planOf(t, `{group_by: {key: "g{{ out.stdout }}"}}`, later), "INCOMPLETE PLAN: the hosts of a group")
	assert.NotContains(t, planOf(t, `{group_by: {key: g}}`, later), "INCOMPLETE")
	assert.NotContains(t, planOf(t, `{add_host: {name: new, groups: g}}`, later), "INCOMPLETE")
	assert.Contains(t, planOf(t, `{add_host: {name: new, groups: gyes}, when: out.rc == 1, no_log: true}`, later), "INCOMPLETE")
}

func TestPlanListsHandlersThatMayRun(t *testing.T) {
	const open = "Handler: restart\n  ? not predicted, but may run on web1, web2\n"
	assert.Contains(t, planOf(t, `{command: migrate, notify: restart}`, ""), open)
	assert.Contains(t, planOf(t, `{include_tasks: sets.yml, when: out.rc == 1}`, ""), open)
	assert.Contains(t, planOf(t, `{ping: , changed_when: out.rc == 1, notify: restart}`, ""), open)
	assert.NotContains(t, planOf(t, `{command: migrate, notify: restart}, {ping: , changed_when: true, notify: restart}`, ""), open)
}

func TestPlanTellsChangesWithoutLinesApart(t *testing.T) {
	for tasks, want := range map[string]string{
		`{file: {path: /srv/shop/now, state: link, force: true, src: "/v{{ inventory_hostname[-1] }}"}}`: "a link to /v2",
		`{copy: {dest: "/srv/shop/empty{{ inventory_hostname[-1] }}", content: ""}}`:                     "/srv/shop/empty2",
		`{copy: {dest: /srv/shop/binary, content: "\0{{ inventory_hostname }}"}}`:                        "SHA-1",
	} {
		plan := planOf(t, tasks, "")
		assert.Contains(t, plan, "~ would change web2\n")
		assert.Contains(t, plan, want)
	}
}

func TestADryRunEvaluatesEachLookupOnce(t *testing.T) {
	var mu sync.Mutex
	calls := map[any]int{}
	count := func(_ context.Context, _ action.Vars, terms []any, _ map[string]any) ([]any, error) {
		mu.Lock()
		defer mu.Unlock()
		calls[terms[0]]++
		return terms, nil
	}
	runner := drover.Runner{Check: true, Lookups: map[string]action.Lookup{"count": count}}
	_, err := runner.Run(t.Context(), drovertest.Inventory(shop(t, 1)...), load(t, `
- hosts: web
  gather_facts: false
  tasks:
    - file: {path: "{{ lookup('count', '/srv/shop') }}", state: "{{ lookup('count', 'directory') }}", mode: "{{ lookup('count', '0700') }}"}
    - stat: {path: "{{ lookup('count', '/srv') }}"}
    - copy: {dest: "{{ lookup('count', '/srv/shop/' ~ item) }}", content: x}
      loop: "{{ query('count', 'a', 'b') }}"
    - command: {cmd: make, creates: "{{ lookup('count', '/made') }}"}
      vars: {ansible_become: true, ansible_become_user: "{{ lookup('count', 'root') }}"}
`)...)
	require.NoError(t, err)
	assert.Equal(t, map[any]int{
		"/srv/shop": 1, "directory": 1, "0700": 1, "/srv": 1, "a": 1, "/srv/shop/a": 1, "/srv/shop/b": 1, "/made": 1, "root": 1,
	}, calls)
}

func TestPlanListsHostsApartByTheirSettings(t *testing.T) {
	const key = `copy: {dest: /srv/shop/key, content: x, mode: "{{ '0600' if inventory_hostname == 'web1' else '0777' }}"}`
	for _, tasks := range []string{"{" + key + "}", "{" + key + ", loop: [1]}"} {
		assert.Regexp(t, `(?s)would change web1\n.*with mode 0600\n.*would change web2\n.*with mode 0777\n`, planOf(t, tasks, ""))
	}
	plan := planOf(t, `{command: migrate, environment: {TOKEN: hunter2}}`, "")
	assert.Contains(t, plan, "with environment TOKEN (values not shown)")
	assert.NotContains(t, plan, "hunter2")
	assert.NotContains(t, plan, "on the controller")
}

func TestPlanTellsOfALocalConnection(t *testing.T) {
	assert.Contains(t, planOf(t, `{command: migrate, connection: local}`, ""), "on the controller")
	assert.Contains(t, planOf(t, `{copy: {dest: "`+t.TempDir()+`/new", content: x}, connection: local}`, ""), "on the controller")
	assert.NotContains(t, planOf(t, `{group_by: {key: g}, connection: local}`, ""), "on the controller")
}

func TestSettingsAreMaskedAndHidden(t *testing.T) {
	plan, log := dryRun(t, shop(t, 1), load(t, `
- hosts: web
  gather_facts: false
  vars: {ansible_become_password: hunter2hunter2}
  handlers: [{name: restart, command: restart}]
  tasks:
    - {copy: {dest: /srv/shop/a, content: x, owner: hunter2hunter2}}
    - {copy: {dest: /srv/shop/b, content: x, mode: "0751"}, no_log: true}
    - {command: migrate, environment: {TOKEN: x}, notify: restart, no_log: true}
`)...)
	for _, secret := range []string{"hunter2", `"0751"`, "TOKEN"} {
		assert.NotContains(t, log, secret)
	}
	assert.Contains(t, plan, "with owner ***")
	assert.Contains(t, plan, "Handler: restart\n  ? not predicted")
}
