package machine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// State describes all that the machine has outside its files, by names such as "package nginx".
func (m *Machine) State() map[string]string {
	t := m.inspect()
	defer t.end()
	state := map[string]string{"boots": fmt.Sprintln(t.boots)}
	for name, have := range t.packages.installed {
		state["package "+name] = fmt.Sprintf("version: %s\nremoved: %t\n", have.Version, have.removed)
	}
	for key, run := range t.units {
		if run.starts == 0 {
			continue
		}
		active, _ := run.activity()
		name := strings.TrimSpace("unit " + key.id + " " + key.user)
		state[name] = fmt.Sprintf("state: %s\nstarts: %d\nreloads: %d\n", active, run.starts, run.reloads)
	}
	return state
}

// NewlyFailed compares two results of [Machine.State], and returns the units that have failed in between, named as in the log.
func NewlyFailed(before, after map[string]string) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(after)) {
		words := strings.Fields(key)
		if words[0] == "unit" && after[key] != before[key] && strings.HasPrefix(after[key], "state: failed") {
			names = append(names, strings.TrimSuffix(words[1], ".service"))
		}
	}
	return names
}
