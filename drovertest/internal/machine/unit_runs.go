package machine

import (
	"path"
	"slices"
	"strings"
)

// A unitKey is a manager's user and a unit's id.
type unitKey struct{ user, id string }

// A unitRun is what a manager remembers of a unit that it has started.
type unitRun struct {
	// loaded is the unit as the manager last read it. While it is active, only a daemon-reload reads it again.
	loaded         unit
	active, failed bool
	// starts counts its starts, and reloads its reloads.
	starts, reloads int
}

// runOf returns a zero run, which is not kept, for a unit that was never started.
func (t *turn) runOf(m manager, id string) *unitRun {
	if run := t.units[unitKey{m.user, id}]; run != nil {
		return run
	}
	return &unitRun{}
}

// loadUnit returns a unit as its manager has it.
func (t *turn) loadUnit(m manager, name string) unit {
	u := t.readUnit(m, name)
	if run := t.runOf(m, u.id); run.active {
		run.loaded.alias = u.alias
		return run.loaded
	}
	return u
}

func (t *turn) reloadManager(m manager) {
	for key, run := range t.units {
		if key.user == m.user {
			run.loaded = t.readUnit(m, key.id)
		}
	}
}

// start starts or restarts a unit, as verb says.
func (t *turn) start(m manager, u unit, verb string, wait bool) error {
	switch u.loadState() {
	case "not-found":
		return reject(5, "Failed to %s %s: Unit %[2]s not found.", verb, u.id)
	case "masked":
		return reject(1, "Failed to %s %s: Unit %[2]s is masked.", verb, u.id)
	case "bad-setting":
		return reject(1, "Failed to %s %s: Unit %[2]s has a bad unit file setting.", verb, u.id)
	}
	if strings.Contains(u.id, "@.") {
		return reject(1, "Failed to %s %s: Unit name %[2]s is missing the instance name.", verb, u.id)
	}
	run := t.runOf(m, u.id)
	if run.active && verb == "start" {
		return nil
	}
	t.units[unitKey{m.user, u.id}] = run
	cause, noticed := t.startFault(m, u)
	run.loaded = u
	run.starts++
	run.failed = cause != ""
	run.active = !run.failed && (!u.isService() || u.serviceType() != "oneshot" || u.remains())
	t.recordUnit(verb, u)
	if run.failed && noticed && wait {
		return jobFailure(u, cause)
	}
	return nil
}

func jobFailure(u unit, cause string) error {
	return reject(1, "Job for %s failed because %s.", u.id, cause)
}

// startFault says why a unit fails at once, if it does, and whether the caller of systemctl gets to know.
// For a simple service systemd reports success as soon as it has a process.
func (t *turn) startFault(m manager, u unit) (cause string, noticed bool) {
	if section := map[string]string{".timer": "Timer", ".path": "Path"}[path.Ext(u.id)]; section != "" {
		triggered := u.value(section, "Unit")
		if triggered == "" {
			triggered = strings.TrimSuffix(u.id, path.Ext(u.id))
		}
		if t.readUnit(m, triggered).file == "" {
			return "the unit " + unitName(triggered) + " that it triggers is not found", true
		}
	}
	for _, file := range u.values("Service", "EnvironmentFile") {
		if t.isMissing(file) {
			return "its EnvironmentFile " + file + " is missing", true
		}
	}
	before := len(u.values("Service", "ExecStartPre")) > 0
	noticed = before || u.serviceType() != "simple" && u.serviceType() != "idle"
	accounts := readAccounts(t.root)
	lacks := func(db database, name string) bool {
		isName := name != "" && !strings.Contains(name, "%") && strings.Trim(name, "0123456789") != ""
		return isName && db.named(name) == nil && u.value("Service", "DynamicUser") == ""
	}
	switch {
	case lacks(accounts.users, u.value("Service", "User")):
		return "its User " + u.value("Service", "User") + " does not exist", noticed
	case lacks(accounts.groups, u.value("Service", "Group")):
		return "its Group " + u.value("Service", "Group") + " does not exist", noticed
	case t.isMissing(u.value("Service", "WorkingDirectory")) && !u.makesDirectories():
		return "its WorkingDirectory is missing", noticed
	case u.runsFalse("ExecStartPre"):
		return controlFailure, true
	case u.runsFalse("ExecStart"):
		return controlFailure, u.serviceType() != "simple" && u.serviceType() != "idle" && u.serviceType() != "exec"
	}
	return "", false
}

const controlFailure = "the control process exited with error code"

// isMissing reports whether a setting names a path that must exist, and does not.
func (t *turn) isMissing(setting string) bool {
	return strings.HasPrefix(setting, "/") && !strings.ContainsAny(setting, "%*") && !t.exists(setting)
}

// makesDirectories reports whether systemd would make one for the unit, which might be the working directory.
func (u unit) makesDirectories() bool {
	return slices.ContainsFunc([]string{"State", "Runtime", "Cache", "Logs"}, func(kind string) bool {
		return u.value("Service", kind+"Directory") != ""
	})
}

// runsFalse reports whether one of a setting's commands is false, the only program whose result is known.
func (u unit) runsFalse(setting string) bool {
	return slices.ContainsFunc(u.values("Service", setting), func(line string) bool {
		return line[0] != '-' && path.Base(strings.Fields(line)[0]) == "false"
	})
}

func (t *turn) stop(m manager, u unit) {
	if run := t.runOf(m, u.id); run.active {
		run.active = false
		t.recordUnit("stop", u)
	}
}

func (u unit) canReload() bool { return len(u.values("Service", "ExecReload")) > 0 }

func (t *turn) reload(m manager, u unit, wait bool) error {
	run := t.runOf(m, u.id)
	switch {
	case u.masked:
		return reject(1, "Failed to reload %s: Unit %[1]s is masked.", u.id)
	case !u.canReload():
		return reject(3, "Failed to reload %s: Job type reload is not applicable for unit %[1]s.", u.id)
	case !run.active:
		return reject(1, "%s is not active, cannot reload.", u.id)
	case u.runsFalse("ExecReload") && wait:
		return jobFailure(u, controlFailure)
	}
	run.reloads++
	t.recordUnit("reload", u)
	return nil
}

func (t *turn) recordUnit(verb string, u unit) { t.record(verb, strings.TrimSuffix(u.id, ".service")) }

// runsUnit reports whether an active service runs as a user.
func (t *turn) runsUnit(user string) bool {
	for _, run := range t.units {
		if run.active && run.loaded.serviceType() != "oneshot" && run.loaded.value("Service", "User") == user {
			return true
		}
	}
	return false
}

// activity returns a unit's ActiveState and SubState.
func (r *unitRun) activity() (active, sub string) {
	switch {
	case r.failed:
		return "failed", "failed"
	case !r.active:
		return "inactive", "dead"
	case r.loaded.isService() && r.loaded.text != "" && r.loaded.serviceType() == "oneshot":
		return "active", "exited"
	}
	subStates := map[string]string{".service": "running", ".socket": "listening", ".timer": "waiting", ".path": "waiting", ".mount": "mounted"}
	if sub, known := subStates[path.Ext(r.loaded.id)]; known {
		return "active", sub
	}
	return "active", "active"
}
