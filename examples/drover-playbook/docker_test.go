package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/internal/dev/testenv"
)

func TestRemoteUserInDocker(t *testing.T) {
	daemon := testenv.NewDocker(t)
	daemon.Start(t, "box")
	const playbook = `- hosts: all
  gather_facts: false
  tasks:
    - {command: id -un, register: flag}
    - {command: id -un, register: keyword, remote_user: guest}
    - {command: id -un, register: variable, remote_user: guest, vars: {ansible_user: root}}
    - {copy: {content: x, dest: "/tmp/by-{{ flag.stdout }}"}}
    - {stat: {path: "/tmp/by-{{ flag.stdout }}"}, register: file}
    - debug: {msg: "as {{ flag.stdout }} {{ keyword.stdout }} {{ variable.stdout }} {{ file.stat.pw_name }}"}
`
	for want, flags := range map[string][]string{"as root guest root root": nil, "as app guest root app": {"-u", "app"}} {
		flags = append(flags, "-i", "box,", "-c", "community.docker.docker", "-e", "ansible_docker_extra_args=--host="+daemon.Host)
		stdout, stderr, code := invoke(t, playbook, "", flags...)
		assert.Zero(t, code, stderr)
		assert.Contains(t, stdout, want)
	}
}
