package services

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/run/ability"
)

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

// ListServices implements [ability.Services]. It lists init scripts too.
func (p posix) ListServices(ctx context.Context) (map[string]ability.ServiceState, error) {
	said, err := probe.Run(ctx, p.conn, serviceFactsScript)
	switch {
	case err != nil:
		return nil, err
	case said.Has("stopped"):
		return nil, option.Refuse("service_facts", "service_mgr", "the target has neither systemd nor System V init scripts")
	}
	return serviceFactsOf(said), nil
}

// serviceListed matches a line of "service --status-all", in Debian's form or Red Hat's.
var serviceListed = regexp.MustCompile(`^ *\[ (.) \] +(\S+)|^(\S+) (?:\(pid [\d ]+\) )?is (running|stopped)`)

func serviceFactsOf(said probe.Answers) map[string]ability.ServiceState {
	services := map[string]ability.ServiceState{}
	state := map[bool]string{true: "running", false: "stopped"}
	// Debian lists a script with no status on standard error.
	for _, line := range slices.Concat(said.Lines("scripts"), said.Lines("stderr")) {
		if m := serviceListed.FindStringSubmatch(line); m != nil {
			services[m[2]+m[3]] = ability.ServiceState{Name: m[2] + m[3], State: state[m[1] == "+" || m[4] == "running"], Source: "sysv"}
		}
	}
	aliases := map[string]string{}
	for _, line := range said.Lines("aliases") {
		name, active, _ := strings.Cut(line, " ")
		aliases[name] = active
	}
	for _, line := range said.Lines("files") {
		if words := strings.Fields(line); len(words) > 1 {
			fact := ability.ServiceState{Name: words[0], State: cmp.Or(aliases[words[0]], "inactive"), Status: words[1], Source: "systemd"}
			if strings.HasSuffix(fact.Name, "@.service") {
				fact.State = "unknown"
			}
			services[fact.Name] = fact
		}
	}
	for _, line := range said.Lines("units") {
		if words := strings.Fields(strings.TrimLeft(line, "*● ")); len(words) > 3 {
			name := words[0]
			load := words[1]
			active := words[2]
			status := cmp.Or(services[name].Status, active)
			if load == "not-found" || load == "masked" {
				status = load
			} else if active == "failed" {
				status = active
			}
			services[name] = ability.ServiceState{Name: name, State: state[words[3] == "running"], Status: status, Source: "systemd"}
		}
	}
	return services
}
