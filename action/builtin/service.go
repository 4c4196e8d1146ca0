package builtin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system/services"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/result"
)

// The states of services. Restarted and Reloaded start a service that is not running.
const (
	Started   State = "started"
	Stopped   State = "stopped"
	Restarted State = "restarted"
	Reloaded  State = "reloaded"
)

// Service manages a service with whatever the target has: systemd, init scripts,
// or a manager that has an action of its name. Its result is a [ServiceResult].
type Service struct {
	Name string
	// State is [Started], [Stopped], [Restarted] or [Reloaded]. Empty leaves it as it is.
	State State `arg:"state,choices=reloaded|restarted|started|stopped"`
	// Enabled starts the service at boot. Nil leaves that as it is.
	Enabled *bool
	// Arguments are words to add to an init script's command.
	Arguments string `arg:"arguments,alias=args"`
	// Pattern, if a process's command line holds it, shows that the service runs.
	// It takes the place of an init script's status command.
	Pattern string
	// Sleep is the pause between stopping and starting, in a restart by an init script.
	Sleep time.Duration
	// Use names the back end, such as "systemd" or "sysvinit". The default, "auto", is the fact service_mgr.
	Use string
	// Options go to the back end as they are.
	Options map[string]any `arg:"options,rest"`
}

// ServiceResult is what [Service] and [SystemdService] register.
type ServiceResult struct {
	result.Verdict
	Name string `json:"name"`
	// State is [Started] or [Stopped]. It and Enabled are set if the task asked for them and did not fail.
	State   State `json:"state,omitempty"`
	Enabled *bool `json:"enabled,omitempty"`
	// Status is what "systemctl show" said before any change.
	Status map[string]string `json:"status,omitempty"`
}

func serviceResult(name string, state State, enabled *bool) ServiceResult {
	if state == Restarted || state == Reloaded {
		state = Started
	}
	return ServiceResult{Name: name, State: state, Enabled: enabled}
}

// Info implements [action.ActionPlugin].
func (Service) Info() action.Info { return action.Info{Name: "service", Check: true} }

// Returns implements [action.Typed].
func (Service) Returns() ServiceResult { return ServiceResult{} }

// Run implements [action.ActionPlugin].
func (s Service) Run(ctx context.Context, req *action.Request) (_ result.Outcome, err error) {
	manager := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(s.Use), "ansible.builtin."), "ansible.legacy.")
	if manager == "" || manager == "auto" {
		if manager, err = factsLookUp(ctx, req, "service_mgr"); err != nil {
			return result.Outcome{}, err
		}
		// The fact is the name of the host's first process, which must not pick just any action.
		if !slices.Contains([]string{"systemd", "sysvinit", "openwrt_init", "runit", "svc", "launchd", "nosh"}, manager) {
			manager = "service"
		}
	}
	if manager != "service" && manager != "sysvinit" {
		if backEnd, ok := findBackEnd(req, manager); ok {
			return s.handOver(ctx, req, backEnd)
		}
	}
	out, moves, err := s.options().Converge(ctx, req, manager == "sysvinit")
	switch {
	case errors.Is(err, services.ErrSystemdRuns):
		return s.handOver(ctx, req, SystemdService{})
	case err != nil:
		out.Data = typed.WithUnregistered(out.Data, map[string]any{"name": s.Name})
	case moves && req.Check:
		out.Msg = "service state changed"
		out.Data = typed.WithUnregistered(out.Data, typed.Members(serviceResult(s.Name, s.State, s.Enabled)))
	default:
		out.Data = serviceResult(s.Name, s.State, s.Enabled)
	}
	return out, err
}

func (s Service) options() services.Script {
	return services.Script{
		Name:      s.Name,
		State:     option.State(s.State),
		Enabled:   s.Enabled,
		Arguments: s.Arguments,
		Pattern:   s.Pattern,
		Sleep:     s.Sleep,
		Options:   s.Options,
	}
}

func (s Service) handOver(ctx context.Context, req *action.Request, backEnd action.ActionPlugin) (result.Outcome, error) {
	args := map[string]any{}
	maps.Copy(args, s.Options)
	for name, text := range map[string]string{"name": s.Name, "state": string(s.State), "arguments": s.Arguments, "pattern": s.Pattern} {
		if text != "" {
			args[name] = text
		}
	}
	if s.Enabled != nil {
		args["enabled"] = *s.Enabled
	}
	if s.Sleep != 0 {
		args["sleep"] = int(s.Sleep.Seconds())
	}
	var warnings []string
	for _, name := range []string{"arguments", "pattern", "runlevel", "sleep"} {
		if _, given := args[name]; given && strings.HasPrefix(backEnd.Info().Name, "systemd") {
			delete(args, name)
			warnings = append(warnings, fmt.Sprintf("systemd has no use for %q", name))
		}
	}
	out, err := runBackEnd(ctx, req, backEnd, args)
	out.Warnings = append(warnings, out.Warnings...)
	return out, err
}
