package services

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/ability"
)

// posix is the [ability.Services] of a target with a shell. Each method takes one round trip.
type posix struct{ conn connection.Connection }

// ControlUnits implements [ability.Services].
func (p posix) ControlUnits(ctx context.Context, req ability.UnitRequest) (ability.UnitState, error) {
	var script system.Script
	for _, step := range req.Steps {
		argv := system.Flags{"ctl", step.Verb}
		argv.When(step.Force, "--force")
		argv.Text("--", step.Unit)
		script.RunText(quote.Words(argv...), step.Verb)
	}
	said, err := script.Apply(ctx, p.conn, unitPrelude(req), observeUnit(req))
	state := ability.UnitState{
		Properties: systemdProperties(said.Lines("show")),
		HasScript:  said.Has("script"), ScriptStarts: said.Has("starts"), Remarks: said["stderr"],
	}
	if said.Has("install") {
		state.Install = cmp.Or(said.Text("install"), state.Properties["UnitFileState"])
	}
	return state, err
}

// unitPrelude defines ctl, which is systemctl with the request's flags.
func unitPrelude(req ability.UnitRequest) string {
	var text string
	argv := system.Flags{"systemctl", "--no-pager", "--no-ask-password"}
	argv.When(req.Scope == "user" || req.Scope == "global", "--"+req.Scope)
	argv.When(req.NoBlock, "--no-block")
	if req.Scope == "user" {
		// The task's own setting wins, when systemctl is given its environment.
		text += `_whole id -u || exit; export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/run/user/$_answer}"` + "\n"
	}
	return text + "has systemctl || give_up 'the target has no systemctl'\nctl() { plain " + quote.Words(argv...) + ` "$@"; }` + "\n"
}

func observeUnit(req ability.UnitRequest) string {
	if req.Describe == "" {
		return ""
	}
	text := "_u=" + quote.Word(req.Describe) + `
is_enabled() { ctl is-enabled -- "$_u" 2>/dev/null; }
ask ctl show -- "$_u"; _show=$_found; say show; printf %s "$_show"
[ ! -f "/etc/init.d/${_u%.service}" ] || say script
for _l in /etc/rc?.d/S[0-9][0-9]"${_u%.service}"; do [ ! -L "$_l" ] || say starts; done` + "\n"
	if !req.AskInstall {
		text += `[ -n "$_show" ] || `
	}
	return text + `{ ask is_enabled; say install; printf %s "$_found"; }
[ "$_show$_found" ] || { say version; need plain systemctl --version; }`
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
