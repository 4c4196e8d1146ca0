package drovertest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
)

func TestARebootKeepsOnlyWhatIsPermanent(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.Add(drovertest.Rule{Command: "*"})
	runTasks(t, `
  - service: name=cron enabled=false
  - service: name=ssh state=stopped
  - sysctl: name=vm.swappiness value=10
  - sysctl: name=net.ipv4.ip_forward value=1 sysctl_set=true sysctl_file=/opt/unread.conf
  - copy: content=db dest=/etc/hostname
  - file: path=/var/run/reboot-required state=touch
  - reboot:
  - setup:
  - assert: {that: ansible_facts.hostname == 'db'}`, m)
	assert.False(t, found(m.Service("cron")).Running)
	assert.True(t, found(m.Service("ssh")).Running)
	assert.Equal(t, "10\n", found(m.ReadFile("/proc/sys/vm/swappiness")))
	assert.Equal(t, "0\n", found(m.ReadFile("/proc/sys/net/ipv4/ip_forward")))
	assert.Zero(t, found(m.File("/run/reboot-required")))
	assert.Equal(t, []string{"reboot"}, m.Changes("reboot"))
	assert.Equal(t, 2, m.Logins())
}

func TestARebootTakesFakeTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := drovertest.NewMachine(t, "web")
		m.RebootTime = 3 * time.Minute
		assert.Equal(t, 180, runTasks(t, "\n  - reboot:", m).Data["elapsed"])
		assert.InDelta(t, 300, runTasks(t, "\n  - reboot: pre_reboot_delay=120", m).Data["elapsed"], 2)

		began := time.Now()
		runTasks(t, `
  - {shell: sleep 2 && shutdown -r now, async: 10, poll: 0}
  - wait_for: host=web port=22 state=stopped
    delegate_to: localhost
  - wait_for_connection:`, m)
		assert.InDelta(t, 182, time.Since(began).Seconds(), 2)

		assert.Contains(t, tryTasks(t, "\n  - {reboot: , become: false}", m).Msg, "Access denied")
		assert.Contains(t, tryTasks(t, "\n  - reboot: reboot_timeout=60", m).Msg, "timed out")
		assert.Len(t, m.Changes("reboot"), 4)
	})
}

func TestARebootCanBeRefused(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	assert.Contains(t, tryTasks(t, "\n  - {reboot: , delegate_to: localhost}", m).Msg, "would reboot the controller")
	m.Add(drovertest.Rule{Command: "*shutdown *", Code: 1, Stderr: "inhibited"})
	assert.Contains(t, tryTasks(t, "\n  - reboot:", m).Msg, "inhibited")
	assert.Empty(t, m.Changes("reboot"))
}

func TestAMachineOutlivesABubbleThatUsedIt(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	synctest.Test(t, func(*testing.T) { m.Seed(builtin.User{Name: "app"}) })
	assert.Equal(t, "/home/app", found(m.User("app")).Home)
}
