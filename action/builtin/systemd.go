package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system/services"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// SystemdService manages a systemd unit. Its result is a [ServiceResult].
type SystemdService struct {
	// Name is one unit. Without a suffix, it is a service.
	Name string `arg:"name,alias=service|unit"`
	// State is [Started], [Stopped], [Restarted] or [Reloaded]. Empty leaves it as it is.
	State State `arg:"state,choices=reloaded|restarted|started|stopped"`
	// Enabled and Masked are left as they are if nil.
	Enabled, Masked *bool
	// DaemonReload and DaemonReexec come before all else, and do not count as changes.
	DaemonReload bool `arg:"daemon_reload,alias=daemon-reload"`
	DaemonReexec bool `arg:"daemon_reexec,alias=daemon-reexec"`
	// Scope is "system", the default, "user" or "global".
	Scope string `arg:"scope,choices=system|user|global"`
	// Force replaces links that are in the way.
	Force bool
	// NoBlock does not wait for the unit to start or stop.
	NoBlock bool
}

// Info implements [action.ActionPlugin].
func (SystemdService) Info() action.Info { return action.Info{Name: "systemd_service", Check: true} }

// Returns implements [action.Typed].
func (SystemdService) Returns() ServiceResult { return ServiceResult{} }

// Run implements [action.ActionPlugin].
func (s SystemdService) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	out, status, err := s.options().Converge(ctx, req)
	if err != nil {
		out.Data = typed.WithUnregistered(out.Data, map[string]any{"name": s.Name})
		return out, err
	}
	data := value.Of(serviceResult(s.Name, s.State, s.Enabled)).(*value.Dict)
	data.Set("status", value.Of(status))
	if s.Name == "" {
		data.Set("name", nil)
	}
	out.Data = data
	return out, nil
}

func (s SystemdService) options() services.Unit {
	return services.Unit{
		Name:         s.Name,
		State:        option.State(s.State),
		Enabled:      s.Enabled,
		Masked:       s.Masked,
		DaemonReload: s.DaemonReload,
		DaemonReexec: s.DaemonReexec,
		Scope:        s.Scope,
		Force:        s.Force,
		NoBlock:      s.NoBlock,
	}
}
