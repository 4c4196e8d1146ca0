package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/drover/drover/internal/run/ability"
)

// ControlUnits implements [ability.Services].
func (s Session) ControlUnits(ctx context.Context, req ability.UnitRequest) (state ability.UnitState, _ error) {
	t, err := s.begin(ctx)
	if err != nil {
		return state, err
	}
	defer t.end()
	m := t.managerOf(req.Scope)
	for _, step := range req.Steps {
		remarks, err := t.takeStep(m, step, !req.NoBlock)
		if rejection, rejected := errors.AsType[*ability.Rejection](err); rejected {
			rejection.Step = step.Verb
		}
		if err != nil {
			return state, err
		}
		state.Remarks += remarks
	}
	if req.Describe == "" {
		return state, nil
	}
	onDisk := t.readUnit(m, req.Describe)
	if req.Scope != "global" { // No manager runs for that.
		state.Properties = t.properties(m, t.loadUnit(m, req.Describe), onDisk)
	}
	if req.AskInstall || state.Properties == nil {
		state.Install = cmp.Or(t.installStateAs(m, onDisk), state.Properties["UnitFileState"])
	}
	return state, nil
}

// installStateAs is installState for the name by which the unit was found.
func (t *turn) installStateAs(m manager, u unit) string {
	if u.alias && !u.masked {
		return "alias"
	}
	return t.installState(m, u)
}

func (t *turn) takeStep(m manager, step ability.UnitStep, wait bool) (remarks string, err error) {
	if !t.user.IsRoot() && m.user != t.user.Name {
		return "", accessDenied(step)
	}
	u := t.readUnit(m, step.Unit)
	switch step.Verb {
	case "start", "restart":
		return "", t.start(m, t.loadUnit(m, step.Unit), step.Verb, wait)
	case "reload":
		return "", t.reload(m, t.loadUnit(m, step.Unit), wait)
	case "stop":
		if u.file == "" && !t.isHeld(m, u.id) {
			return "", reject(5, "Failed to stop %s: Unit %[1]s not loaded.", u.id)
		}
		t.stop(m, u)
		return "", nil
	case "daemon-reload", "daemon-reexec":
		t.record(step.Verb, "")
		t.reloadManager(m)
		return "", nil
	case "enable":
		remarks, err = t.enable(m, u)
	case "disable":
		err = t.disable(m, u)
	case "mask":
		err = t.mask(m, u, step.Force)
	case "unmask":
		err = t.unmask(m, u)
	default:
		err = fmt.Errorf("systemctl has no verb %q", step.Verb)
	}
	if err == nil {
		t.recordUnit(step.Verb, u)
		t.reloadManager(m)
	}
	return remarks, err
}

func accessDenied(step ability.UnitStep) error {
	switch step.Verb {
	case "daemon-reload":
		return reject(1, "Reload daemon failed: Access denied")
	case "start", "stop", "restart", "reload":
		return reject(4, "Failed to %s %s: Access denied", step.Verb, unitName(step.Unit))
	}
	return reject(1, "Failed to %s unit: Access denied", step.Verb)
}

// properties are the commonest of what "systemctl show" prints.
func (t *turn) properties(m manager, u, onDisk unit) map[string]string {
	yes := map[bool]string{true: "yes", false: "no"}
	run := t.runOf(m, u.id)
	active, sub := run.activity()
	properties := map[string]string{
		"Id": u.id, "Description": cmp.Or(u.value("Unit", "Description"), u.id),
		"LoadState": u.loadState(), "ActiveState": active, "SubState": sub,
		"Result":    cmp.Or(run.result, "success"),
		"CanReload": yes[u.canReload()], "NeedDaemonReload": yes[u.stamp != onDisk.stamp],
	}
	optional := map[string]string{"FragmentPath": u.file, "UnitFileState": t.installState(m, u)}
	if u.isService() {
		optional["User"] = u.value("Service", "User")
		optional["Group"] = u.value("Service", "Group")
		optional["MainPID"] = "0"
	}
	if u.isService() && u.loadState() == "loaded" {
		optional["Type"] = u.serviceType()
	}
	if sub == "running" {
		optional["MainPID"] = fmt.Sprint(1000 + run.starts)
	}
	optional["LoadError"] = map[string]string{
		"not-found":   `org.freedesktop.systemd1.NoSuchUnit "Unit ` + u.id + ` not found."`,
		"masked":      `org.freedesktop.systemd1.UnitMasked "Unit ` + u.id + ` is masked."`,
		"error":       `System.Error.EBUSY "Unit ` + u.id + " " + busyFault + `"`,
		"bad-setting": `org.freedesktop.systemd1.BadUnitSetting "Unit ` + u.id + ` has a bad unit file setting."`,
	}[u.loadState()]
	for name, value := range optional {
		if value != "" {
			properties[name] = value
		}
	}
	return properties
}

// ListServices implements [ability.Services].
func (s Session) ListServices(ctx context.Context) (map[string]ability.ServiceState, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer t.end()
	m := systemManager()
	var names []string
	for _, dir := range m.dirs {
		for _, f := range t.root.List(dir, 1) {
			names = append(names, path.Base(f.Path))
		}
	}
	for key := range t.units {
		if key.user == m.user && t.isHeld(m, key.id) {
			names = append(names, key.id)
		}
	}
	services := map[string]ability.ServiceState{}
	for _, name := range names {
		if state := t.serviceState(m, name); path.Ext(name) == ".service" && state.Status != "" {
			services[name] = state
		}
	}
	return services, nil
}

// serviceState has no Status for a name that systemd would not list.
func (t *turn) serviceState(m manager, name string) ability.ServiceState {
	u := t.readUnit(m, name)
	run := t.runOf(m, u.id)
	active, sub := run.activity()
	state := ability.ServiceState{Name: name, State: "stopped", Status: t.installStateAs(m, u), Source: "systemd"}
	switch {
	case u.file == "" && t.root.Lstat(m.dirs[0]+"/"+name).Target != "": // The link leads nowhere.
		return ability.ServiceState{Name: name, State: "inactive", Status: "bad", Source: "systemd"}
	case u.alias:
		state.State = active
	case strings.Contains(name, "@."):
		state.State = "unknown"
	case sub == "running":
		state.State = "running"
	case !t.isHeld(m, u.id):
		state.State = "inactive"
	}
	if u.alias || !t.isHeld(m, u.id) {
		return state
	}
	switch load := run.loaded.loadState(); {
	case load == "not-found", load == "masked":
		state.Status = load
	case run.failed, !t.findUnitFile(m, name).Exists:
		state.Status = active
	}
	return state
}

// A Service has the fields of drovertest.Service.
type Service struct{ Running, Failed, Enabled, Masked, NeedsReload bool }

// Service describes one of the system's units, and reports whether there is one of that name.
func (m *Machine) Service(name string) (Service, bool) {
	t := m.inspect()
	defer t.end()
	system := systemManager()
	u := t.readUnit(system, name)
	run := t.runOf(system, u.id)
	return Service{
		Running: run.active, Failed: run.failed, Enabled: t.installState(system, u) == "enabled", Masked: u.masked,
		NeedsReload: run.active && run.loaded.text != u.text,
	}, u.file != "" || run.active
}
