package drovertest_test

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/drovertest"
)

func TestAccountToolsRefuseInTheirOwnWords(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	runTasks(t, ` [{user: {name: ann}}]`, m)
	for task, words := range map[string]string{
		`user: {name: ann, comment: "a:b"}`:                        "usermod: invalid field 'a:b'",
		`user: {name: bob, comment: "a:b"}`:                        "useradd: invalid comment 'a:b'",
		`user: {name: bob}, become: false`:                         "useradd: Permission denied.",
		`user: {name: bob, shell: bash}, become: false`:            "useradd: invalid shell 'bash'",
		`user: {name: ann, shell: /bin/bash}, become: false`:       "usermod: Permission denied.",
		`user: {name: ann, password_expire_min: 3}, become: false`: "chage: Permission denied.",
		`user: {name: ann, state: absent}, become: false`:          "userdel: Permission denied.",
		`user: {name: ann, home: /srv/ann}, become_user: ann`:      "usermod: user ann is currently used by process",
	} {
		assert.Contains(t, tryTasks(t, " [{"+task+"}]", m).Msg, words, task)
	}
	assert.Equal(t, []string{"useradd ann"}, m.Changes())
}

func TestDirectoryOfANewKeyInheritsSetGroupID(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	runTasks(t, `
  - file: {path: /srv/ann, state: directory, mode: "2775"}
  - user: {name: ann, home: /srv/ann, generate_ssh_key: true}`, m)
	assert.Equal(t, fs.ModeDir|fs.ModeSetgid|0o700, found(m.File("/srv/ann/.ssh")).Mode)
}
