package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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
