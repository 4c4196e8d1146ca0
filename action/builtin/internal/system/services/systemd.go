package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/internal/run/ability"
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
	services ability.Services
	predicts bool
	// steps are planned, and yet to be taken.
	steps []ability.UnitStep
}

// A unitState is what systemctl says of a unit, with an alias resolved.
type unitState struct {
	ability.UnitState
	// name is the one that the unit's file has.
	name string
}

// Converge makes the unit so or, in check mode, predicts that. status is what "systemctl show" said before any change.
func (s Unit) Converge(ctx context.Context, req *action.Request) (out result.Outcome, status map[string]string, err error) {
	if err := s.check(); err != nil {
		return result.Outcome{}, nil, err
	}
	j := &systemdJob{Unit: s, predicts: req.Check}
	if j.services, err = of(ctx, req.Conn); err != nil {
		return result.Outcome{}, nil, err
	}
	if s.DaemonReload && !req.Check {
		j.steps = append(j.steps, ability.UnitStep{Verb: "daemon-reload"})
	}
	if s.DaemonReexec && !req.Check {
		j.steps = append(j.steps, ability.UnitStep{Verb: "daemon-reexec"})
	}
	unit, err := j.look(ctx)
	if err == nil {
		err = j.converge(ctx, unit)
	}
	if err != nil {
		return result.Outcome{Warnings: j.Warnings}, nil, err
	}
	return j.Outcome(s.Name, nil), unit.Properties, nil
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

// apply takes the planned steps, and then describes the named unit, if any.
func (j *systemdJob) apply(ctx context.Context, describe string) (ability.UnitState, error) {
	state, err := j.services.ControlUnits(ctx, ability.UnitRequest{
		Scope: j.Scope, NoBlock: j.NoBlock, Steps: j.steps, Describe: describe, AskInstall: j.Enabled != nil || j.Masked != nil,
	})
	j.steps = nil
	rejection, rejected := errors.AsType[*ability.Rejection](err)
	switch {
	case !rejected:
		return state, err
	case strings.HasPrefix(rejection.Step, "daemon-"):
		return state, fmt.Errorf("failure during %s: %w", rejection.Step, err)
	}
	return state, fmt.Errorf("Unable to %s service %s: %w", rejection.Step, j.Name, err)
}

// look carries out what is planned so far, and then describes the unit.
func (j *systemdJob) look(ctx context.Context) (*unitState, error) {
	state, err := j.apply(ctx, j.Name)
	unit := &unitState{UnitState: state, name: j.Name}
	if unit.Install == "alias" && unit.Properties["Id"] != "" {
		unit.name = unit.Properties["Id"]
		unit.Install = unit.Properties["UnitFileState"]
	}
	return unit, err
}

func (u *unitState) complaint() string { return strings.TrimSpace(u.Remarks) }

func (u *unitState) exists() bool {
	if state, known := u.Properties["LoadState"]; known {
		return state != "not-found" || u.HasScript
	}
	return u.Install != "" && u.Install != "not-found" || u.HasScript
}

// enabled goes by the init script where a mask hides the unit's own state.
func (u *unitState) enabled() bool {
	return u.Install == "enabled" || u.Install == "masked" && u.HasScript && u.ScriptStarts
}

func (u *unitState) loadError() string {
	if state := u.Properties["LoadState"]; state == "not-found" || state == "masked" {
		return ""
	}
	return u.Properties["LoadError"]
}

func (j *systemdJob) converge(ctx context.Context, unit *unitState) (err error) {
	if cause := unit.loadError(); cause != "" {
		return fmt.Errorf("Error loading unit file '%s': %s", j.Name, cause)
	}
	exists := unit.exists()
	if j.planMask(unit) && !j.predicts {
		if unit, err = j.look(ctx); err != nil { // Whether it is enabled shows only now.
			return err
		}
	}
	if !exists && (j.Enabled != nil || j.State != "") {
		if unit.Properties["LoadState"] == "" && j.State != "" && unit.complaint() != "" {
			return fmt.Errorf("Could not find the requested service %s: %s", j.Name, unit.complaint())
		}
		return serviceMissing(j.Name)
	}
	before := j.Changed
	j.planInstall(unit)
	installs := len(j.steps)
	if err := j.planState(unit); err != nil || j.predicts || len(j.steps) == 0 {
		return err
	}
	onlyInstalls := len(j.steps) == installs
	after, err := j.apply(ctx, "")
	if unit.Install == "indirect" && onlyInstalls { // Such a unit looks the same once it is enabled.
		j.Changed = before || strings.Contains(after.Remarks, "Created symlink")
	}
	return err
}

func (j *systemdJob) ctl(verb, unit string, forceable bool) {
	j.steps = append(j.steps, ability.UnitStep{Verb: verb, Unit: unit, Force: j.Force && forceable})
}

func (j *systemdJob) planMask(unit *unitState) bool {
	if masked := unit.Install == "masked"; j.Masked == nil || *j.Masked == masked {
		return false
	}
	j.Note("masked", !*j.Masked, *j.Masked)
	j.ctl(map[bool]string{true: "mask", false: "unmask"}[*j.Masked], unit.name, true)
	return true
}

func (j *systemdJob) planInstall(unit *unitState) {
	switch {
	case j.Enabled == nil || *j.Enabled == unit.enabled():
	case slices.Contains([]string{"static", "generated", "transient"}, unit.Install):
		// It has no [Install] section, so there is nothing to do either way.
	default:
		j.Note("enabled", !*j.Enabled, *j.Enabled)
		j.ctl(map[bool]string{true: "enable", false: "disable"}[*j.Enabled], unit.name, true)
	}
}

func (j *systemdJob) planState(unit *unitState) error {
	active := unit.Properties["ActiveState"]
	switch {
	case j.State == "":
		return nil
	case active == "" && strings.Contains(unit.complaint(), "Running in chroot"):
		j.Warn("state is not applied: %s", unit.complaint())
		return nil
	case active == "":
		return fmt.Errorf("Service is in unknown state: %s", cmp.Or(unit.complaint(), "systemctl printed nothing"))
	}
	running := active == "active" || active == "activating" || active == "reloading" || active == "deactivating" && j.State == option.Stopped
	if verb := serviceVerb(j.State, running); verb != "" {
		j.Note("state", active, j.State)
		j.ctl(verb, j.Name, false)
	}
	return nil
}
