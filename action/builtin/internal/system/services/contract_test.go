package services

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/dev/contract"
	"github.com/drover/drover/internal/run/ability"
)

type target = contract.System[ability.Services]

// userManager starts tester's own systemd, which on a simulated machine always runs.
const userManager = `cd /etc/systemd/system; mkdir user@.service.d
printf '[Service]\nEnvironment=XDG_RUNTIME_DIR=/run/user/%%i\n' >user@.service.d/dir.conf
systemctl daemon-reload; systemctl start user@1000`

func TestContract(t *testing.T) {
	contract.Suite[ability.Services]{Open: of, Setup: userManager, Rules: []contract.Rule[ability.Services]{
		{Says: "steps are taken in order, before the unit is described", Test: takesSteps},
		{Says: "a step that fails is named, and ends the request", Test: stopsAtAFailure},
		{Says: "only what is asked for is described", Test: describes},
		{Says: "only force replaces a link that is in the way", Test: forces},
		{Says: "a changed file counts after daemon-reload", Test: reloads},
		{Says: "no_block does not wait for a failure", Test: doesNotBlock},
		{Says: "each scope has units of its own", Test: keepsScopesApart},
		{Says: "without privileges the system's units can only be described", Test: needsRoot},
		{Says: "services are listed by name", Test: lists},
	}}.Run(t)
}

const (
	daemon  = "[Service]\nExecStart=/bin/sleep infinity\nExecReload=/bin/true\n[Install]\nWantedBy=default.target\n"
	unitDir = "/etc/systemd/system/"
)

// request takes the verbs on a unit, and then describes it fully.
func request(unit string, verbs ...string) ability.UnitRequest {
	req := ability.UnitRequest{Describe: unit, AskInstall: true}
	for _, verb := range verbs {
		step := ability.UnitStep{Verb: verb}
		if verb != "daemon-reload" && verb != "daemon-reexec" {
			step.Unit = unit
		}
		req.Steps = append(req.Steps, step)
	}
	return req
}

func control(t *testing.T, services ability.Services, req ability.UnitRequest) ability.UnitState {
	t.Helper()
	state, err := services.ControlUnits(t.Context(), req)
	require.NoError(t, err)
	return state
}

func refusal(t *testing.T, services ability.Services, req ability.UnitRequest) *ability.Rejection {
	t.Helper()
	_, err := services.ControlUnits(t.Context(), req)
	return contract.Rejection(t, err)
}

func brief(state ability.UnitState) string {
	return state.Properties["LoadState"] + " " + state.Properties["ActiveState"] + " " + state.Install
}

func takesSteps(t *testing.T, s target) {
	s.Write(t, "/usr/lib/systemd/system/steps.service", daemon)
	started := control(t, s.Root, request("steps", "enable", "stop", "start"))
	assert.Equal(t, "loaded active enabled", brief(started))
	assert.Contains(t, started.Remarks, "Created symlink")
	pid := started.Properties["MainPID"]
	assert.Equal(t, pid, control(t, s.Root, request("steps", "start", "reload", "daemon-reexec")).Properties["MainPID"])
	assert.NotContains(t, []string{pid, "0", ""}, control(t, s.Root, request("steps", "restart")).Properties["MainPID"])
	assert.Equal(t, "masked inactive masked", brief(control(t, s.Root, request("steps", "stop", "disable", "mask"))))
	assert.Equal(t, "start", refusal(t, s.Root, request("steps", "start")).Step)
	assert.Equal(t, "loaded inactive disabled", brief(control(t, s.Root, request("steps", "unmask"))))
}

func stopsAtAFailure(t *testing.T, s target) {
	s.Write(t, unitDir+"half.service", daemon)
	rejection := refusal(t, s.Root, request("half", "enable", "reload", "start"))
	assert.Equal(t, "reload", rejection.Step)
	assert.NotZero(t, rejection.Status)
	assert.ErrorContains(t, rejection, "not active")
	assert.Equal(t, "loaded inactive enabled", brief(control(t, s.Root, request("half"))))
	for _, verb := range []string{"start", "restart", "reload", "enable", "stop"} {
		assert.Equal(t, verb, refusal(t, s.Root, request("none", verb)).Step)
	}
}

func describes(t *testing.T, s target) {
	assert.Empty(t, control(t, s.Root, ability.UnitRequest{}).Properties)
	assert.Equal(t, "loaded active ", brief(control(t, s.Root, ability.UnitRequest{Describe: "cron"})))
	assert.Equal(t, "not-found inactive ", brief(control(t, s.Root, ability.UnitRequest{Describe: "none"})))
	alias := control(t, s.Root, request("sshd"))
	assert.Equal(t, "alias", alias.Install)
	assert.Subset(t, alias.Properties, map[string]string{"Id": "ssh.service", "UnitFileState": "enabled"})
	s.Write(t, unitDir+"plain.service", "[Service]\nExecStart=/bin/sleep infinity\n")
	assert.Equal(t, "static", control(t, s.Root, request("plain")).Install)
}

func forces(t *testing.T, s target) {
	s.Write(t, "/opt/linked.service", daemon)
	s.Apply(t, remote.Change{Op: remote.Symlink, Path: unitDir + "linked.service", From: "/opt/linked.service"})
	mask := request("linked", "mask")
	assert.Equal(t, "mask", refusal(t, s.Root, mask).Step)
	mask.Steps[0].Force = true
	assert.Equal(t, "masked", control(t, s.Root, mask).Install)
}

func reloads(t *testing.T, s target) {
	s.Write(t, unitDir+"edited.service", "[Unit]\nDescription=old\n"+daemon)
	control(t, s.Root, request("edited", "start"))
	s.Write(t, unitDir+"edited.service", "[Unit]\nDescription=new\n"+daemon)
	assert.Subset(t, control(t, s.Root, request("edited")).Properties, map[string]string{"Description": "old", "NeedDaemonReload": "yes"})
	assert.Subset(t, control(t, s.Root, request("edited", "daemon-reload")).Properties, map[string]string{"Description": "new", "NeedDaemonReload": "no"})
}

func doesNotBlock(t *testing.T, s target) {
	s.Write(t, unitDir+"doomed.service", "[Service]\nType=oneshot\nUser=none\nExecStart=/bin/true\n")
	start := request("doomed", "start")
	assert.Equal(t, "start", refusal(t, s.Root, start).Step)
	assert.Equal(t, "loaded failed static", brief(control(t, s.Root, request("doomed"))))
	start.NoBlock = true
	control(t, s.Root, start)
}

func keepsScopesApart(t *testing.T, s target) {
	s.Apply(t, remote.Change{Op: remote.Mkdir, Path: "/etc/systemd/user"})
	s.Write(t, "/etc/systemd/user/mine.service", daemon)
	own := request("mine", "daemon-reload", "start")
	own.Scope = "user"
	assert.Equal(t, "loaded active disabled", brief(control(t, s.Tester, own)))
	assert.Equal(t, "not-found", control(t, s.Root, request("mine")).Properties["LoadState"])

	global := request("mine", "enable")
	global.Scope = "global"
	global.AskInstall = false
	state := control(t, s.Root, global)
	assert.Empty(t, state.Properties)
	assert.Equal(t, "enabled", state.Install)
}

func needsRoot(t *testing.T, s target) {
	for _, verb := range []string{"stop", "restart", "disable", "mask", "daemon-reload"} {
		assert.Equal(t, verb, refusal(t, s.Tester, request("cron", verb)).Step)
	}
	assert.Equal(t, "loaded active enabled", brief(control(t, s.Tester, request("cron"))))
}

func lists(t *testing.T, s target) {
	s.Write(t, unitDir+"idle.service", daemon)
	s.Write(t, unitDir+"waiting.service", daemon)
	control(t, s.Root, request("waiting", "enable"))
	want := map[string]ability.ServiceState{
		"cron.service":    {Name: "cron.service", State: "running", Status: "enabled", Source: "systemd"},
		"idle.service":    {Name: "idle.service", State: "inactive", Status: "disabled", Source: "systemd"},
		"waiting.service": {Name: "waiting.service", State: "stopped", Status: "enabled", Source: "systemd"},
	}
	for _, services := range []ability.Services{s.Root, s.Tester} {
		listed, err := services.ListServices(t.Context())
		require.NoError(t, err)
		for name, state := range want {
			assert.Equal(t, state, listed[name])
		}
		assert.NotContains(t, listed, "none.service")
	}
}
