package drovertest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/drovertest"
)

const (
	appUnitFile = "/etc/systemd/system/app.service"
	goodUnit    = "[Service]\nType=exec\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
	badUnit     = goodUnit + "[Service]\nUser=stranger\n"
)

func TestUnitThatSystemdHoldsIsReadAgainOnlyOnDaemonReload(t *testing.T) {
	for name, first := range map[string]string{
		"failed":  ` [{service: {name: app, state: started}, failed_when: false}]`,
		"enabled": ` [{service: {name: app, enabled: true}}]`,
		"timed":   ` [{service: {name: app.timer, state: started}}]`,
	} {
		m := drovertest.NewMachine(t, name)
		m.WriteFile(appUnitFile, badUnit, 0o644)
		m.WriteFile("/etc/systemd/system/app.timer", "[Timer]\nOnActiveSec=1d\n", 0o644)
		runTasks(t, first, m)
		m.WriteFile(appUnitFile, goodUnit, 0o644)
		assert.Contains(t, tryTasks(t, ` [{service: {name: app, state: started}}]`, m).Msg,
			"Job for app.service failed because the control process exited with error code.\nIts User stranger does not exist.", name)
		runTasks(t, ` [{systemd_service: {name: app, state: started, daemon_reload: true}}]`, m)
		assert.True(t, found(m.Service("app")).Running, name)
	}
}

func TestUnitThatNothingHoldsIsReadAfresh(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.WriteFile(appUnitFile, badUnit, 0o644)
	runTasks(t, ` [{systemd_service: {name: app, daemon_reload: true}}]`, m)
	m.WriteFile(appUnitFile, goodUnit, 0o644)
	runTasks(t, ` [{service: {name: app, state: started}}]`, m)
	assert.True(t, found(m.Service("app")).Running)
}

func TestTimerOfAMaskedServiceDoesNotStart(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.WriteFile("/etc/systemd/system/app.timer", "[Timer]\nOnActiveSec=1d\n", 0o644)
	res := tryTasks(t, ` [{systemd_service: {name: app, masked: true}}, {service: {name: app.timer, state: started}}]`, m)
	assert.Contains(t, res.Msg, "Job failed.")
	assert.Equal(t, drovertest.Service{}, found(m.Service("app.timer")))
}

func TestTemplateWithAnEnabledInstanceIsIndirect(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.WriteFile("/etc/systemd/system/app@.service", goodUnit, 0o644)
	runTasks(t, `
  - service: {name: app@one, enabled: true}
  - service_facts:
  - assert: {that: "ansible_facts.services['app@.service'].status == 'indirect'"}`, m)
}

func TestSystemctlRefusesAllButRoot(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	for args, words := range map[string]string{
		`daemon_reload: true`:        "Reload daemon failed: Access denied",
		`name: cron, state: stopped`: "Failed to stop cron.service: Access denied",
		`name: cron, masked: true`:   "Failed to mask unit: Access denied",
	} {
		assert.Contains(t, tryTasks(t, " [{become: false, systemd_service: {"+args+"}}]", m).Msg, words)
	}
}

func TestFailedUnitWhoseFileWentAndCameBackNeedsAReload(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.WriteFile(appUnitFile, badUnit, 0o644)
	runTasks(t, `
  - {service: {name: app, state: started}, failed_when: false}
  - file: {path: `+appUnitFile+`, state: absent}
  - systemd_service: {daemon_reload: true}`, m)
	m.WriteFile(appUnitFile, goodUnit, 0o644)
	assert.Contains(t, tryTasks(t, ` [{service: {name: app, state: started}}]`, m).Msg, "failed to load properly")
	runTasks(t, ` [{systemd_service: {name: app, state: started, daemon_reload: true}}]`, m)
}

func TestReloadFailsForAUserThatDoesNotExist(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.WriteFile(appUnitFile, goodUnit, 0o644)
	runTasks(t, ` [{service: {name: app, state: started}}]`, m)
	m.WriteFile(appUnitFile, badUnit+"ExecReload=/bin/true\n", 0o644)
	res := tryTasks(t, ` [{systemd_service: {name: app, state: reloaded, daemon_reload: true}}]`, m)
	assert.Contains(t, res.Msg, "Job for app.service failed.")
	assert.True(t, found(m.Service("app")).Running)
}
