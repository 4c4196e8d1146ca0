package machine

import (
	"cmp"
	"path"
	"strings"
)

// A unitKey is a manager's user and a unit's id.
type unitKey struct{ user, id string }

// A unitRun is what a manager remembers of a unit that it has loaded.
type unitRun struct {
	// loaded is the unit as the manager last read it. While it is held, only a daemon-reload reads it again.
	loaded         unit
	active, failed bool
	// exited reports that it was started as a oneshot, and so has no process. user is who it was started as.
	exited bool
	user   string
	// result says how it last failed, as "systemctl show" does.
	result string
	// wanted reports that it was enabled when the manager last read the links.
	wanted bool
	// starts counts its starts, and reloads its reloads.
	starts, reloads int
}

// runOf returns a zero run, which is not kept, for a unit that was never loaded.
func (t *turn) runOf(m manager, id string) *unitRun {
	if run := t.units[unitKey{m.user, id}]; run != nil {
		return run
	}
	return &unitRun{}
}

// isHeld reports whether the manager has a reason to keep a unit in memory.
func (t *turn) isHeld(m manager, id string) bool {
	if t.runOf(m, id).holds() {
		return true
	}
	for key, run := range t.units {
		if key.user == m.user && run.holds() && run.loaded.triggers() == id {
			return true
		}
	}
	return false
}

func (r *unitRun) holds() bool { return r.active || r.failed || r.wanted }

// loadUnit returns a unit as its manager has it. One that had no file is looked for again.
func (t *turn) loadUnit(m manager, name string) unit {
	u := t.readUnit(m, name)
	run := t.runOf(m, u.id)
	if !t.isHeld(m, u.id) {
		return u
	}
	if run.loaded.file == "" {
		u.busy = u.isService() && u.file != "" && (run.active || run.failed)
		t.keep(m, u)
		return u
	}
	run.loaded.asked = u.asked
	run.loaded.alias = u.alias
	return run.loaded
}

// keep has the manager remember a unit, and the one that it triggers.
func (t *turn) keep(m manager, u unit) *unitRun {
	if id := u.triggers(); id != "" && !t.isHeld(m, id) && path.Ext(id) == ".service" {
		t.keep(m, t.readUnit(m, id))
	}
	run := t.runOf(m, u.id)
	run.loaded = u
	t.units[unitKey{m.user, u.id}] = run
	return run
}

func (t *turn) reloadManager(m manager) {
	for key, run := range t.units {
		if key.user == m.user {
			run.loaded = t.readUnit(m, key.id)
			run.wanted = false
			// A timer that is gone no longer knows what to start.
			if run.active && path.Ext(key.id) == ".timer" && run.loaded.loadState() != "loaded" {
				run.active = false
				run.failed = true
				run.result = "resources"
			}
		}
	}
	for _, name := range t.wantedUnits(m) {
		t.keep(m, t.readUnit(m, name)).wanted = true
	}
}

// wantedUnits returns the names of the units that another wants.
func (t *turn) wantedUnits(m manager) (names []string) {
	for _, dir := range m.dirs {
		for _, f := range t.root.List(dir, 2) {
			if isWantedBy(f.Path) {
				names = append(names, path.Base(f.Path))
			}
		}
	}
	return names
}

const busyFault = "failed to load properly, please adjust/correct and reload service manager: Device or resource busy"

// start starts or restarts a unit, as verb says.
func (t *turn) start(m manager, u unit, verb string, wait bool) error {
	switch u.loadState() {
	case "not-found":
		return reject(5, "Failed to %s %s: Unit %s not found.", verb, u.asked, u.id)
	case "masked":
		return reject(1, "Failed to %s %s: Unit %s is masked.", verb, u.asked, u.id)
	case "error":
		return reject(1, "Failed to %s %s: Unit %s %s", verb, u.asked, u.id, busyFault)
	case "bad-setting":
		return reject(1, "Failed to %s %s: Unit %s has a bad unit file setting.", verb, u.asked, u.id)
	}
	if strings.Contains(u.id, "@.") {
		return reject(1, "Failed to %s %s: Unit name %[2]s is missing the instance name.", verb, u.id)
	}
	if t.runOf(m, u.id).active && verb == "start" {
		return nil
	}
	if id := u.triggers(); id != "" && t.loadUnit(m, id).loadState() != "loaded" {
		t.stop(m, u)
		if !wait {
			return nil
		}
		return reject(1, "Job failed. See \"journalctl -xe\" for details.\nThe unit %s, which it triggers, is not loaded.", id)
	}
	cause, noticed := t.startFault(u)
	run := t.keep(m, u)
	run.starts++
	run.failed = cause != ""
	run.exited = u.isService() && u.serviceType() == "oneshot"
	run.user = u.value("Service", "User")
	run.active = !run.failed && (!run.exited || u.remains())
	run.result = ""
	t.recordUnit(verb, u)
	if !run.failed {
		return nil
	}
	because := "the control process exited with error code"
	run.result = "exit-code"
	if t.missingEnvironment(u) != "" {
		because = "of unavailable resources or another system error"
		run.result = "resources"
	}
	if noticed && wait {
		// The second line stands for what the journal would say.
		return reject(1, "Job for %s failed because %s.\n%s.", u.id, because, cause)
	}
	return nil
}

func (t *turn) stop(m manager, u unit) {
	if run := t.runOf(m, u.id); run.active {
		run.active = false
		// For a oneshot, which its file may have become since, to be killed is a failure.
		if !run.exited && run.loaded.isService() && run.loaded.loadState() == "loaded" && run.loaded.serviceType() == "oneshot" {
			run.failed = true
			run.result = "signal"
		}
		t.recordUnit("stop", u)
	}
}

func (u unit) canReload() bool { return len(u.values("Service", "ExecReload")) > 0 }

func (t *turn) reload(m manager, u unit, wait bool) error {
	run := t.runOf(m, u.id)
	switch {
	case u.masked:
		return reject(1, "Failed to reload %s: Unit %s is masked.", u.asked, u.id)
	case !u.canReload():
		return reject(3, "Failed to reload %s: Job type reload is not applicable for unit %s.", u.asked, u.id)
	case !run.active:
		return reject(1, "%s is not active, cannot reload.", u.id)
	}
	// Its file may have changed since it was started.
	run.active = !run.exited || u.remains()
	if cause := t.processFault(u); wait && (cause != "" || u.runsFalse("ExecReload") || t.missingEnvironment(u) != "") {
		return reject(1, "Job for %s failed.\n%s.", u.id, cmp.Or(cause, "Its ExecReload failed"))
	}
	run.reloads++
	t.recordUnit("reload", u)
	return nil
}

func (t *turn) recordUnit(verb string, u unit) { t.record(verb, strings.TrimSuffix(u.id, ".service")) }

// runsUnit reports whether an active service runs as a user.
func (t *turn) runsUnit(user string) bool {
	for _, run := range t.units {
		if run.active && !run.exited && run.user == user {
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
	case r.exited:
		return "active", "exited"
	}
	subStates := map[string]string{".service": "running", ".socket": "listening", ".timer": "waiting", ".path": "waiting", ".mount": "mounted"}
	if sub, known := subStates[path.Ext(r.loaded.id)]; known {
		return "active", sub
	}
	return "active", "active"
}
