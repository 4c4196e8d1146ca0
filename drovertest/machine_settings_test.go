package drovertest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/drovertest"
)

func TestCrontabBelongsToItsUserAndToCron(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	runTasks(t, ` [{cron: {name: one, job: "true"}, become: false}]`, m)
	const name = "/var/spool/cron/crontabs/tester"
	want := drovertest.File{Path: name, Content: "#Ansible: one\n* * * * * true\n", Mode: 0o600, Owner: "tester", Group: "crontab"}
	assert.Equal(t, want, found(m.File(name)))
}

func TestFailedSysctlReloadListsWhatItSet(t *testing.T) {
	res := tryTasks(t, `
  - sysctl: {name: net.ipv4.ip_forward, value: "1"}
  - sysctl: {name: net.ipv4.nonsense, value: "1"}`, drovertest.NewMachine(t, "web"))
	assert.Equal(t, "Failed to reload sysctl: net.ipv4.ip_forward = 1\nsysctl: cannot stat /proc/sys/net/ipv4/nonsense: No such file or directory\n", res.Msg)
}

func TestOnlyRootSetsTheHostname(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	assert.Contains(t, tryTasks(t, ` [{hostname: {name: db}, become: false}]`, m).Msg, "Could not set pretty hostname: Access denied")
	assert.Equal(t, "web\n", found(m.ReadFile("/etc/hostname")))
}
