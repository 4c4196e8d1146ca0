package services

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
)

// A Fact describes one service. Its fields are those of builtin.ServiceFact.
type Fact struct{ Name, State, Status, Source string }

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

// List describes systemd's services and the init scripts, by name.
func List(ctx context.Context, conn connection.Connection) (map[string]Fact, error) {
	said, err := probe.Run(ctx, conn, serviceFactsScript)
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

func serviceFactsOf(said probe.Answers) map[string]Fact {
	services := map[string]Fact{}
	state := map[bool]string{true: "running", false: "stopped"}
	// Debian lists a script with no status on standard error.
	for _, line := range slices.Concat(said.Lines("scripts"), said.Lines("stderr")) {
		if m := serviceListed.FindStringSubmatch(line); m != nil {
			services[m[2]+m[3]] = Fact{Name: m[2] + m[3], State: state[m[1] == "+" || m[4] == "running"], Source: "sysv"}
		}
	}
	aliases := map[string]string{}
	for _, line := range said.Lines("aliases") {
		name, active, _ := strings.Cut(line, " ")
		aliases[name] = active
	}
	for _, line := range said.Lines("files") {
		if words := strings.Fields(line); len(words) > 1 {
			fact := Fact{words[0], cmp.Or(aliases[words[0]], "inactive"), words[1], "systemd"}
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
			services[name] = Fact{name, state[words[3] == "running"], status, "systemd"}
		}
	}
	return services
}
