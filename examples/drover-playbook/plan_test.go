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
