package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPlanChangesNoHost(t *testing.T) {
	const playbook = `- hosts: all
  gather_facts: false
  tasks:
    - copy: {dest: "{{ dir }}/plain", content: "new\n"}
    - {command: "touch {{ dir }}/exempt", check_mode: false, changed_when: false}
- hosts: all
  gather_facts: false
  check_mode: false
  tasks:
    - {raw: "touch {{ dir }}/play"}
    - {shell: "touch {{ dir }}/{{ item }}", loop: [job], async: 5, poll: 1}
`
	dir := t.TempDir()
	args := []string{"-i", "a,", "-c", "local", "-e", "dir=" + dir, "--output", "plan"}
	out, errs, code := invoke(t, playbook, "", args...)
	require.Zero(t, code, out+errs)
	for _, want := range []string{"PLAN: what", "+new", "$ touch " + dir + "/exempt", "$ touch " + dir + "/play", "$ touch " + dir + "/job"} {
		assert.Contains(t, out, want)
	}
	made, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, made)

	out, _, _ = invoke(t, playbook, "", append(args, "--allow-real-tasks")...)
	assert.Contains(t, out, "NOT A PLAN")
	assert.FileExists(t, dir+"/exempt")
	assert.NoFileExists(t, dir+"/plain")

	_, errs, code = invoke(t, playbook, "", "--allow-real-tasks")
	assert.Equal(t, exitUsage, code)
	assert.Contains(t, errs, "only for --output plan")
}

func TestAPlanShowsWhatDiffsLeaveOut(t *testing.T) {
	const playbook = `- hosts: all
  gather_facts: false
  handlers:
    - {name: restart, command: "touch {{ dir }}/restarted", check_mode: false}
    - {name: reload, command: reload}
  tasks:
    - copy: {dest: "{{ dir }}/key", content: "key\n", mode: "{{ '0600' if inventory_hostname == 'a' else '0666' }}"}
    - file: {path: "{{ dir }}/folder", state: directory, mode: 0750}
    - {command: migrate, notify: restart, environment: {TOKEN: hunter2}, check_mode: false}
    - {command: look, notify: reload, changed_when: false}
    - {command: {cmd: make, creates: "{{ dir }}"}, notify: reload}
`
	dir := t.TempDir()
	out, errs, code := invoke(t, playbook, "", "-i", "a,b", "-c", "local", "-e", "dir="+dir, "--output", "plan")
	require.Zero(t, code, out+errs)
	for _, want := range []string{
		"PLAN: what", "~ would change a\n", "with mode 0600", "with mode 0666", "with mode 0750", "on the controller", "TOKEN",
		"$ would run, with unknown effect, on a, b\n      $ migrate", "$ touch " + dir + "/restarted",
	} {
		assert.Contains(t, out, want)
	}
	assert.NotContains(t, out, "hunter2")
	assert.NotContains(t, out, "$ reload")
	assert.NoFileExists(t, dir+"/restarted")
}
