package drovertest_test

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/drovertest"
)

// The values in the machine_*_test.go files are those that TestTwins has seen in a Debian container.

func TestFailedFileTasksNameTheirCause(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.WriteFile("/tmp/roots", "", 0o644)
	runTasks(t, ` [{file: {path: /tmp/loop, src: loop, state: link, force: true, follow: false}}]`, m)
	for task, cause := range map[string]string{
		`file: {path: /etc/new, state: directory}`:                          "Permission denied",
		`file: {path: /tmp/roots, state: absent}`:                           "Operation not permitted",
		`lineinfile: {path: /tmp/new/, line: x, create: true}`:              "No such file or directory",
		`file: {path: /etc/hosts, mode: "0600"}`:                            "Operation not permitted",
		`file: {path: /etc/hosts, owner: tester}`:                           "Operation not permitted",
		`copy: {dest: /tmp/roots, content: x}`:                              "Operation not permitted",
		`lineinfile: {path: /tmp/loop/a, line: x, create: true}`:            "Too many levels of symbolic links",
		`file: {path: /tmp/loop, state: touch}`:                             "is a link that cannot be followed",
		`file: {path: ~/.profile, src: .profile, state: link, force: true}`: "are the same file",
	} {
		assert.Contains(t, tryTasks(t, " [{become: false, "+task+"}]", m).Msg, cause, task)
	}
}

func TestLinkThroughAFileLeadsNowhere(t *testing.T) {
	res := runTasks(t, `
  - file: {path: /tmp/link, src: /etc/hosts/a, state: link, force: true, follow: false}
  - stat: {path: /tmp/link, follow: true}`, drovertest.NewMachine(t, "web"))
	assert.Equal(t, map[string]any{"exists": false}, res.Data["stat"])
}

func TestDirectoryHasALinkForEachWithin(t *testing.T) {
	runTasks(t, `
  - file: {path: "/srv/app/{{ item }}", state: directory}
    loop: [a, b, c]
  - file: {path: /srv/app/c, state: absent}
  - stat: {path: /srv/app}
    register: app
  - assert: {that: app.stat.nlink == 4}`, drovertest.NewMachine(t, "web"))
}

func TestFileThatReplacesAMaskIsNotLikeDevNull(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	runTasks(t, `
  - systemd_service: {name: app, masked: true}
  - copy: {dest: /etc/systemd/system/app.service, content: x}`, m)
	assert.Equal(t, fs.FileMode(0o644), found(m.File("/etc/systemd/system/app.service")).Mode)
}

func TestBackupOfALinkIsACopyOfItsFile(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	res := runTasks(t, `
  - file: {path: /tmp/link, src: /etc/hostname, state: link}
  - copy: {dest: /tmp/link, content: new, backup: true}`, m)
	assert.Equal(t, "web\n", found(m.ReadFile(res.Data["backup_file"].(string))))
}

func TestFileThatIsGivenAGroupKeepsTheGroupsRights(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.WriteFile("/home/tester/roots", "old", 0o664)
	runTasks(t, ` [{copy: {dest: ~/roots, content: new, group: sudo}, become: false}]`, m)
	assert.Equal(t, fs.FileMode(0o664), found(m.File("/home/tester/roots")).Mode)
}
