package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/result"
)

// A Unit is a systemd unit as it is wanted. Its fields are those of builtin.SystemdService.
type Unit struct {
	Name            string
	State           option.State
	Enabled, Masked *bool
	DaemonReload    bool
	DaemonReexec    bool
	Scope           string
	Force           bool
	NoBlock         bool
}

// A systemdJob is one run of a Unit.
type systemdJob struct {
	Unit
	system.Plan
	req *action.Request
}

// A unitState is what systemctl says of a unit.
type unitState struct {
	// name is the one that the unit's file has, and install is its state for is-enabled.
	name, install string
	status        map[string]string
	complaint     string
	// hasScript reports an init script of that name, and scriptStarts that a runlevel starts it.
	hasScript, scriptStarts bool
}

// Converge makes the unit so or, in check mode, predicts that. status is what "systemctl show" said before any change.
func (s Unit) Converge(ctx context.Context, req *action.Request) (out result.Outcome, status map[string]string, err error) {
	if err := s.check(); err != nil {
		return result.Outcome{}, nil, err
	}
	j := &systemdJob{Unit: s, req: req}
	var verbs system.Flags
	verbs.When(s.DaemonReload && !req.Check, "daemon-reload")
	verbs.When(s.DaemonReexec && !req.Check, "daemon-reexec")
	for _, verb := range verbs {
		j.RunText("ctl "+verb, "failure during "+verb+": ")
	}
	j.Changed = false
	unit, err := j.look(ctx)
	if err == nil {
		err = j.converge(ctx, unit)
	}
	if err != nil {
		return result.Outcome{Warnings: j.Warnings}, nil, err
	}
	return j.Outcome(s.Name, nil), unit.status, nil
}

func (s Unit) check() error {
	switch {
	case s.Name == "" && (s.State != "" || s.Enabled != nil || s.Masked != nil):
		return errors.New("state, enabled and masked need a name")
	case s.Name == "" && !s.DaemonReload && !s.DaemonReexec:
		return errors.New("one of the following is required: name, daemon_reload, daemon_reexec")
	case strings.ContainsAny(s.Name, "*?["):
		return fmt.Errorf("name must be one unit, not a pattern: %s", s.Name)
	case strings.HasPrefix(s.Name, "/") && s.Enabled != nil:
		return option.Refuse("systemd_service", "name", "a unit file is enabled by its name, not its path")
	case s.Scope == "global" && s.State != "":
		return errors.New("state cannot be used with scope=global, which has no running manager")
	}
	return nil
}

// prelude defines ctl, which is systemctl with the task's flags.
func (s Unit) prelude() string {
	var script string
	argv := system.Flags{"systemctl", "--no-pager", "--no-ask-password"}
	argv.When(s.Scope == "user" || s.Scope == "global", "--"+s.Scope)
	argv.When(s.NoBlock, "--no-block")
	if s.Scope == "user" {
		// The task's own setting wins, when systemctl is given its environment.
		script += `_whole id -u || exit; export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/run/user/$_answer}"` + "\n"
	}
	return script + "has systemctl || give_up 'the target has no systemctl'\nctl() { plain " + quote.Words(argv...) + ` "$@"; }` + "\n"
}

// look carries out what is planned so far, and then describes the unit.
func (j *systemdJob) look(ctx context.Context) (*unitState, error) {
	observe := ""
	if j.Name != "" {
		observe = "_u=" + quote.Word(j.Name) + `
is_enabled() { ctl is-enabled -- "$_u" 2>/dev/null; }
ask ctl show -- "$_u"; _show=$_found; say show; printf %s "$_show"
[ ! -f "/etc/init.d/${_u%.service}" ] || say script
for _l in /etc/rc?.d/S[0-9][0-9]"${_u%.service}"; do [ ! -L "$_l" ] || say starts; done` + "\n"
		// is-enabled is slow, so it is asked only if it matters or the manager is silent.
		if j.Enabled == nil && j.Masked == nil {
			observe += `[ -n "$_show" ] || `
		}
		observe += `{ ask is_enabled; say install; printf %s "$_found"; }
[ "$_show$_found" ] || { say version; need plain systemctl --version; }`
	}
	said, err := j.Apply(ctx, j.req, j.prelude(), observe)
	unit := &unitState{
		name: j.Name, install: said.Text("install"), status: systemdProperties(said.Lines("show")),
		hasScript: said.Has("script"), scriptStarts: said.Has("starts"), complaint: said.Text("stderr"),
	}
	if said.Has("install") {
		unit.install = cmp.Or(unit.install, unit.status["UnitFileState"])
	}
	if unit.install == "alias" && unit.status["Id"] != "" {
		unit.name = unit.status["Id"]
		unit.install = unit.status["UnitFileState"]
	}
	return unit, err
}

var systemdProperty = regexp.MustCompile(`^([A-Z]\w*)=(.*)`)

// systemdProperties reads "systemctl show", in which a command may span lines.
func systemdProperties(lines []string) map[string]string {
	properties := map[string]string{}
	last := ""
	for _, line := range lines {
		open := strings.HasPrefix(properties[last], "{") && !strings.HasSuffix(properties[last], "}")
		if m := systemdProperty.FindStringSubmatch(line); m != nil && !open {
			last = m[1]
			properties[m[1]] = m[2]
		} else if last != "" {
			properties[last] += "\n" + line
		}
	}
	return properties
}

func (u *unitState) exists() bool {
	if state, known := u.status["LoadState"]; known {
		return state != "not-found" || u.hasScript
	}
	return u.install != "" && u.install != "not-found" || u.hasScript
}

// enabled goes by the init script where a mask hides the unit's own state.
func (u *unitState) enabled() bool {
	return u.install == "enabled" || u.install == "masked" && u.hasScript && u.scriptStarts
}

func (u *unitState) loadError() string {
	if state := u.status["LoadState"]; state == "not-found" || state == "masked" {
		return ""
	}
	return u.status["LoadError"]
}

func (j *systemdJob) converge(ctx context.Context, unit *unitState) (err error) {
	if cause := unit.loadError(); cause != "" {
		return fmt.Errorf("Error loading unit file '%s': %s", j.Name, cause)
	}
	exists := unit.exists()
	if j.planMask(unit) && !j.req.Check {
		if unit, err = j.look(ctx); err != nil { // Whether it is enabled shows only now.
			return err
		}
	}
	if !exists && (j.Enabled != nil || j.State != "") {
		if unit.status["LoadState"] == "" && j.State != "" && unit.complaint != "" {
			return fmt.Errorf("Could not find the requested service %s: %s", j.Name, unit.complaint)
		}
		return serviceMissing(j.Name)
	}
	before := j.Changed
	j.planInstall(unit)
	installs := j.Script
	if err := j.planState(unit); err != nil || j.req.Check || j.Script == "" {
		return err
	}
	onlyInstalls := j.Script == installs
	said, err := j.Apply(ctx, j.req, j.prelude(), "")
	if unit.install == "indirect" && onlyInstalls { // Such a unit looks the same once it is enabled.
		j.Changed = before || strings.Contains(said["stderr"], "Created symlink")
	}
	return err
}

func (j *systemdJob) ctl(verb, unit string, forceable bool) {
	argv := system.Flags{"ctl", verb}
	argv.When(j.Force && forceable, "--force")
	j.RunText(quote.Words(append(argv, "--", unit)...), fmt.Sprintf("Unable to %s service %s: ", verb, j.Name))
}

func (j *systemdJob) planMask(unit *unitState) bool {
	if masked := unit.install == "masked"; j.Masked == nil || *j.Masked == masked {
		return false
	}
	j.Note("masked", !*j.Masked, *j.Masked)
	j.ctl(map[bool]string{true: "mask", false: "unmask"}[*j.Masked], unit.name, true)
	return true
}

func (j *systemdJob) planInstall(unit *unitState) {
	switch {
	case j.Enabled == nil || *j.Enabled == unit.enabled():
	case slices.Contains([]string{"static", "generated", "transient"}, unit.install):
		// It has no [Install] section, so there is nothing to do either way.
	default:
		j.Note("enabled", !*j.Enabled, *j.Enabled)
		j.ctl(map[bool]string{true: "enable", false: "disable"}[*j.Enabled], unit.name, true)
	}
}

func (j *systemdJob) planState(unit *unitState) error {
	active := unit.status["ActiveState"]
	switch {
	case j.State == "":
		return nil
	case active == "" && strings.Contains(unit.complaint, "Running in chroot"):
		j.Warn("state is not applied: %s", unit.complaint)
		return nil
	case active == "":
		return fmt.Errorf("Service is in unknown state: %s", cmp.Or(unit.complaint, "systemctl printed nothing"))
	}
	running := active == "active" || active == "activating" || active == "reloading" || active == "deactivating" && j.State == option.Stopped
	if verb := serviceVerb(j.State, running); verb != "" {
		j.Note("state", active, j.State)
		j.ctl(verb, j.Name, false)
	}
	return nil
}
