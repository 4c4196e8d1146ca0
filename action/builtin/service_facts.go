package builtin

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/result"
)

// ServiceFacts sets the fact services, which maps the names of systemd's services
// and of init scripts to a [ServiceFact]. Its result is a [FactsResult].
type ServiceFacts struct{}

// ServiceFact describes one service.
type ServiceFact struct {
	Name string `json:"name"`
	// State is "running" or "stopped", or systemd's word for a unit that is not loaded.
	State string `json:"state"`
	// Status is systemd's: "enabled", "disabled", "static", "masked", "failed", "not-found" and so on.
	Status string `json:"status,omitempty"`
	// Source is "systemd" or "sysv".
	Source string `json:"source"`
}

// Info implements [action.ActionPlugin].
func (ServiceFacts) Info() action.Info { return action.Info{Name: "service_facts", Check: true} }

const serviceFactsScript = `set -f
if [ -d /run/openrc ] || ! is_linux; then stop; fi
if has service; then
ask plain service --status-all || [ "$_found" ] || give_up "service --status-all failed with status $_status"
say scripts; printf %s "$_found"
fi
if [ -d /run/systemd/system ]; then
list() { plain systemctl "$1" --type=service --all --plain --no-legend --no-pager --full; }
say units; need list list-units
say files; need list list-unit-files
_files=$_found
say aliases
printf '%s\n' "$_files" | while read -r _u _state _; do
[ "$_state" != alias ] || [ "${_u%@.service}" != "$_u" ] || printf '%s %s\n' "$_u" "$(plain systemctl is-active -- "$_u")"
done
fi`

// Run implements [action.ActionPlugin].
func (s ServiceFacts) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	said, err := probe.Run(ctx, req.Conn, serviceFactsScript)
	switch {
	case err != nil:
		return result.Outcome{}, err
	case said.Has("stopped"):
		return result.Outcome{}, unsupported(s, "service_mgr", "the target has neither systemd nor System V init scripts")
	}
	services := serviceFactsOf(said)
	if len(services) == 0 {
		return result.Outcome{Skipped: true, Msg: "no services were found"}, nil
	}
	return factsOutcome(map[string]any{"services": services}), nil
}

// serviceListed matches a line of "service --status-all", in Debian's form or Red Hat's.
var serviceListed = regexp.MustCompile(`^ *\[ (.) \] +(\S+)|^(\S+) (?:\(pid [\d ]+\) )?is (running|stopped)`)

func serviceFactsOf(said probe.Answers) map[string]ServiceFact {
	services := map[string]ServiceFact{}
	state := map[bool]string{true: "running", false: "stopped"}
	// Debian lists a script with no status on standard error.
	for _, line := range slices.Concat(said.Lines("scripts"), said.Lines("stderr")) {
		if m := serviceListed.FindStringSubmatch(line); m != nil {
			services[m[2]+m[3]] = ServiceFact{Name: m[2] + m[3], State: state[m[1] == "+" || m[4] == "running"], Source: "sysv"}
		}
	}
	aliases := map[string]string{}
	for _, line := range said.Lines("aliases") {
		name, active, _ := strings.Cut(line, " ")
		aliases[name] = active
	}
	for _, line := range said.Lines("files") {
		if words := strings.Fields(line); len(words) > 1 {
			fact := ServiceFact{words[0], cmp.Or(aliases[words[0]], "inactive"), words[1], "systemd"}
			if strings.HasSuffix(fact.Name, "@.service") {
				fact.State = "unknown"
			}
			services[fact.Name] = fact
		}
	}
	for _, line := range said.Lines("units") {
		if words := strings.Fields(strings.TrimLeft(line, "*● ")); len(words) > 3 {
			name, load, active := words[0], words[1], words[2]
			status := cmp.Or(services[name].Status, active)
			if load == "not-found" || load == "masked" {
				status = load
			} else if active == "failed" {
				status = active
			}
			services[name] = ServiceFact{name, state[words[3] == "running"], status, "systemd"}
		}
	}
	return services
}
