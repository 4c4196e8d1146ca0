package ability

import "context"

// Services are the units of a target that runs systemd.
type Services interface {
	// ControlUnits takes the request's steps, in order, and then describes its unit. If a step
	// fails, the rest is not done, and the error is a *[Rejection] whose Step is the verb.
	ControlUnits(ctx context.Context, req UnitRequest) (UnitState, error)
	// ListServices describes the system's services, by name.
	ListServices(ctx context.Context) (map[string]ServiceState, error)
}

// A UnitRequest is some calls of systemctl.
type UnitRequest struct {
	// Scope is "user", "global", or else stands for the system.
	Scope string
	// NoBlock does not wait for a unit to start or stop.
	NoBlock bool
	Steps   []UnitStep
	// Describe is the unit to describe, or empty. AskInstall needs its [UnitState.Install] too, which is slow.
	Describe   string
	AskInstall bool
}

// A UnitStep is one of systemctl's verbs: start, stop, restart, reload, enable,
// disable, mask or unmask or, with no Unit, daemon-reload or daemon-reexec.
type UnitStep struct {
	Verb, Unit string
	// Force replaces links that are in the way.
	Force bool
}

// UnitState is what systemctl says of a unit.
type UnitState struct {
	// Properties are those of "systemctl show". There are none if no manager runs.
	Properties map[string]string
	// Install is the answer of "systemctl is-enabled", if that was asked for or there are no Properties.
	Install string
	// HasScript reports an init script of that name, and ScriptStarts that a runlevel starts it.
	// A target that runs no init scripts has neither.
	HasScript, ScriptStarts bool
	// Remarks is what systemctl wrote to standard error, such as the links that it made.
	Remarks string
}

// ServiceState describes one service. Its fields are those of builtin.ServiceFact.
type ServiceState struct{ Name, State, Status, Source string }
